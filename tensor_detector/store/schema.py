"""The store's format. Samples and operations are the truth; models and views are derived."""

import sqlite3
from contextlib import closing

APPLICATION_ID = 0x54445354  # "TDST"
VERSION = 1

_TABLES = """
CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE
);
CREATE TABLE operations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,
    request INTEGER NOT NULL,
    kind TEXT NOT NULL,
    object_id INTEGER REFERENCES objects ON DELETE SET NULL,
    name TEXT NOT NULL,
    context TEXT NOT NULL,
    argument TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX operations_by_uid ON operations (uid);
CREATE INDEX operations_by_object ON operations (object_id, kind);
CREATE TABLE pictures (digest TEXT PRIMARY KEY, png BLOB NOT NULL);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    operation_id INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    expert TEXT NOT NULL,
    digest TEXT NOT NULL,
    picture TEXT NOT NULL,
    boxes TEXT NOT NULL,
    negatives TEXT NOT NULL,
    partial INTEGER NOT NULL,
    thumbnail BLOB NOT NULL
);
CREATE INDEX samples_by_operation ON samples (operation_id);
CREATE TABLE models (
    object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    features TEXT NOT NULL,
    digest TEXT NOT NULL,
    arrays BLOB NOT NULL,
    PRIMARY KEY (object_id, features)
);
CREATE TABLE learnt (features TEXT PRIMARY KEY, name TEXT NOT NULL, revision INTEGER NOT NULL);
CREATE TABLE views (
    sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    embedder TEXT NOT NULL,
    arrays BLOB NOT NULL,
    PRIMARY KEY (sample_id, embedder)
);
CREATE TABLE sightings (
    object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    context TEXT NOT NULL,
    seen_at REAL NOT NULL,
    stamp INTEGER NOT NULL,
    frame_id TEXT NOT NULL,
    box TEXT NOT NULL,
    position TEXT NOT NULL,
    snapshot BLOB NOT NULL,
    PRIMARY KEY (object_id, context)
);
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


def create(db: sqlite3.Connection) -> None:
    db.executescript(
        f"BEGIN; {_TABLES} PRAGMA application_id = {APPLICATION_ID};"
        f"PRAGMA user_version = {VERSION}; COMMIT;"
    )


def is_intact(db: sqlite3.Connection) -> bool:
    """Exactly our tables: a view or trigger in a foreign file could run without end."""
    with closing(sqlite3.connect(":memory:")) as reference:
        create(reference)
        return _definitions(db) == _definitions(reference)


def _definitions(db: sqlite3.Connection) -> set[str]:
    query = "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_stat_' OR type != 'table'"
    return {row[0] for row in db.execute(query)}
