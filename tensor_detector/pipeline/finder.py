"""Frame in, tracked detections out, with the ensembles of a store."""

import numpy as np

from tensor_detector.boxes import Detection
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.search import Search
from tensor_detector.features.registry import load_features
from tensor_detector.formats.frames import Frame
from tensor_detector.names import known_name
from tensor_detector.pipeline.settings import FinderSettings
from tensor_detector.recognition.tracks import Tracker
from tensor_detector.stamps import is_jump
from tensor_detector.store import catalogue, derived
from tensor_detector.store.database import Store


class Finder:
    """Synchronous and deterministic: it changes only in `sync` and `step`."""

    def __init__(self, store: Store, settings: FinderSettings) -> None:
        self.features = load_features(settings.features, settings.threads, settings.weights_folder)
        self.min_score = settings.min_score
        self.revision = -1  # of the store, when the ensembles last agreed with its samples
        self.ids: dict[str, int] = {}  # of the objects that are searched for
        self._store = store
        self._reader = derived.ModelReader(store, self.features.fingerprint, Ensemble.from_arrays)
        self.ensembles: dict[int, Ensemble] = {}
        self._state = (-1, False)
        self._search = Search(self.features)
        self._tracker = Tracker()
        self._stamp = 0

    @property
    def learnt(self) -> bool:
        """False while the store's models lag behind its samples, for our features."""
        return self._state[1]

    def sync(self) -> bool:
        """Swap in the store's ensembles, whole. True if anything had changed."""
        with self._store.reading() as db:
            state = catalogue.revision(db), derived.is_learnt(db, self.features.fingerprint)
            if state == self._state:
                return False
            ids, stored = catalogue.object_ids(db), self._reader.read(db)
        self._state = revision, learnt = state
        if learnt:
            self.revision = revision
        else:
            stored = {**self.ensembles, **stored}  # better the old ensemble than none meanwhile
        self.ids = {name: id_ for name, id_ in ids.items() if id_ in stored}
        self.ensembles = {id_: stored[id_] for id_ in self.ids.values()}
        self._search.set_ensembles({name: stored[id_] for name, id_ in self.ids.items()})
        return True

    def detect(self, image: np.ndarray) -> list[Detection]:
        """For a still: nothing is tracked."""
        return self._search.detect(image, self.min_score)

    def step(self, frame: Frame) -> list[Detection]:
        if is_jump(self._stamp, frame.stamp):
            self.end_tracks()
        self._stamp = frame.stamp
        return self._tracker.step(frame.image, self.detect(frame.image))

    def end_tracks(self) -> None:
        self._tracker.reset()

    def response_map(self, image: np.ndarray, name: str) -> np.ndarray:
        return self._search.response_map(image, known_name(name, self.ids))
