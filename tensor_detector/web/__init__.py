"""The teaching page and its server."""
