"""Frame and detections in, confirmed objects out, with the views of a store."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tensor_detector.boxes import Detection
from tensor_detector.formats.frames import Frame
from tensor_detector.pipeline.packing import unpack
from tensor_detector.pipeline.settings import RecogniserSettings
from tensor_detector.recognition.classifier import ViewClassifier
from tensor_detector.recognition.confirmation import Confirmed, Confirmer
from tensor_detector.recognition.views import negative_views, taught_views
from tensor_detector.stamps import is_jump
from tensor_detector.store import catalogue, derived
from tensor_detector.store.database import Store


class Recogniser:
    """Synchronous and deterministic. Whatever the store was taught becomes its views."""

    def __init__(self, store: Store, settings: RecogniserSettings) -> None:
        self.classifier = ViewClassifier(
            settings.view_features, settings.threads, settings.weights_folder
        )
        self.ids: dict[str, int] = {}
        self._store = store
        self._confirmer = Confirmer(self.classifier)
        self._revision = -1
        self._learnt: dict[str, list[int]] = {}  # the ids of each class's samples
        self._stamp = 0

    def sync(self) -> None:
        """Learn again those classes whose samples changed."""
        with self._store.reading() as db:
            revision = catalogue.revision(db)
            if revision == self._revision:
                return
            ids, entries = catalogue.object_ids(db), catalogue.entries(self._store, db)
        by_name = defaultdict(list)
        for entry in entries:
            by_name[entry.name].append(entry)
        for name in self._learnt.keys() - by_name.keys():
            self.classifier.forget(name)
            del self._learnt[name]
        for name, own in by_name.items():
            if (sample_ids := [entry.id for entry in own]) != self._learnt.get(name):
                self._learn(name, own)
                self._learnt[name] = sample_ids
        self.ids, self._revision = ids, revision

    def step(self, frame: Frame, detections: Sequence[Detection]) -> list[Confirmed]:
        if is_jump(self._stamp, frame.stamp):
            self.end_tracks()
        self._stamp = frame.stamp
        return self._confirmer.step(frame.image, detections)

    def end_tracks(self) -> None:
        self._confirmer.reset()

    def _learn(self, name: str, entries: Sequence[catalogue.Entry]) -> None:
        vectors = [self._vectors(entry) for entry in entries]
        views, negatives = (
            [row for arrays in vectors for row in arrays[part]] for part in ("views", "negatives")
        )
        self.classifier.set_vectors(name, np.array(views))
        self.classifier.set_negatives(name, np.array(negatives))

    def _vectors(self, entry: catalogue.Entry) -> derived.Arrays:
        """Embedded once, and kept in the store."""
        embedder = self.classifier.embedder
        with self._store.reading() as db:
            arrays = derived.load_views(db, entry.id, embedder.fingerprint)
        if arrays is None:
            sample = unpack(entry.sample)
            views = taught_views(sample)
            negatives = negative_views(sample)
            arrays = {"views": embedder.embed(views), "negatives": embedder.embed(negatives)}
            with self._store.writing() as db:
                derived.save_views(db, entry.id, embedder.fingerprint, arrays)
        return arrays
