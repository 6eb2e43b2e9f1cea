"""The SQLite file that holds everything taught and seen."""
