"""Models and view vectors: learnt from the samples, kept for each kind of features."""

import hashlib
import io
import sqlite3
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tensor_detector.features.registry import DEFAULT_FEATURES, FEATURE_NAMES
from tensor_detector.store.database import Store

type Arrays = Mapping[str, np.ndarray]


class ModelReader[Model]:
    """Reads a store's models, parsing only those that changed since the last read."""

    def __init__(self, store: Store, features: str, parse: Callable[[Arrays], Model]) -> None:
        self._store, self._features, self._parse = store, features, parse
        self._by_digest: dict[str, Model] = {}

    def read(self, db: sqlite3.Connection) -> dict[int, Model]:
        """By object id."""
        query = "SELECT object_id, digest FROM models WHERE features = ? ORDER BY object_id"
        digests = dict(map(tuple, db.execute(query, (self._features,))))
        self._by_digest = {
            digest: model
            for object_id, digest in digests.items()
            if (model := self._by_digest.get(digest) or self.read_one(db, object_id))
        }
        return {object_id: self._by_digest[digest] for object_id, digest in digests.items()}

    def read_one(self, db: sqlite3.Connection, object_id: int) -> Model | None:
        query = "SELECT arrays FROM models WHERE object_id = ? AND features = ?"
        row = db.execute(query, (object_id, self._features)).fetchone()
        try:
            return self._parse(_unpack(row[0])) if row else None
        except (zipfile.BadZipFile, ValueError, KeyError) as error:
            raise self._store.damage("a model cannot be read") from error


def save_model(db: sqlite3.Connection, object_id: int, features: str, arrays: Arrays) -> None:
    blob = _pack(arrays)
    db.execute(
        "INSERT OR REPLACE INTO models VALUES (?, ?, ?, ?)",
        (object_id, features, hashlib.sha256(blob).hexdigest(), blob),
    )


def delete_model(db: sqlite3.Connection, object_id: int, features: str) -> None:
    db.execute("DELETE FROM models WHERE object_id = ? AND features = ?", (object_id, features))


def delete_other_models(db: sqlite3.Connection, features: str) -> None:
    db.execute("DELETE FROM models WHERE features != ?", (features,))
    db.execute("DELETE FROM learnt WHERE features != ?", (features,))


def mark_learnt(db: sqlite3.Connection, features: str, name: str) -> None:
    """Record that these features' models agree with the samples."""
    db.execute("INSERT OR REPLACE INTO learnt VALUES (?, ?, ?)", (features, name, _taught(db)))


def is_learnt(db: sqlite3.Connection, features: str) -> bool:
    row = db.execute("SELECT revision FROM learnt WHERE features = ?", (features,)).fetchone()
    return (row[0] if row else 0) == _taught(db)


def latest_features(db: sqlite3.Connection) -> str:
    """The name of the features that were last taught with, or the default if those are gone."""
    row = db.execute("SELECT name FROM learnt ORDER BY revision DESC LIMIT 1").fetchone()
    if row is None:
        return "rgb"  # a store of crops alone has no models to rebuild, and needs no download
    return row[0] if row[0] in FEATURE_NAMES else DEFAULT_FEATURES


def save_views(db: sqlite3.Connection, sample_id: int, embedder: str, arrays: Arrays) -> None:
    """Does nothing if the sample has been forgotten meanwhile."""
    db.execute(
        "INSERT OR REPLACE INTO views SELECT id, ?, ? FROM samples WHERE id = ?",
        (embedder, _pack(arrays), sample_id),
    )


def load_views(db: sqlite3.Connection, sample_id: int, embedder: str) -> Arrays | None:
    query = "SELECT arrays FROM views WHERE sample_id = ? AND embedder = ?"
    row = db.execute(query, (sample_id, embedder)).fetchone()
    return dict(_unpack(row[0])) if row else None


def _taught(db: sqlite3.Connection) -> int:
    """The last revision that could have changed a model."""
    query = "SELECT id FROM operations WHERE kind NOT IN ('rename', 'views') ORDER BY id DESC"
    row = db.execute(f"{query} LIMIT 1").fetchone()
    return row[0] if row else 0


def _pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def _unpack(blob: bytes) -> Arrays:
    return np.load(io.BytesIO(blob), allow_pickle=False)
