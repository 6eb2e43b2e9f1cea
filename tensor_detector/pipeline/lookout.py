"""Confirmation on a live camera, and the questions that it can answer."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from tensor_detector import checks
from tensor_detector.boxes import Detection
from tensor_detector.errors import UserError
from tensor_detector.formats.frames import Frame
from tensor_detector.pipeline import sentences
from tensor_detector.pipeline.history import Moment
from tensor_detector.pipeline.latest import NewestWins
from tensor_detector.pipeline.meter import Meter
from tensor_detector.pipeline.recogniser import Recogniser
from tensor_detector.pipeline.requests import Reply
from tensor_detector.pipeline.settings import RecogniserSettings
from tensor_detector.pipeline.whereabouts import Whereabouts
from tensor_detector.recognition.confirmation import Confirmed
from tensor_detector.store import catalogue
from tensor_detector.store.database import Store
from tensor_detector.store.records import Position

_FOREIGN_TRACKS = 1 << 62  # ids that are not numbers become numbers from here on


@dataclass(frozen=True)
class Candidate:
    """A detection from any detector."""

    detection: Detection
    id: str = ""  # empty: it is tracked here
    position: Position | None = None


@dataclass(frozen=True)
class Sight:
    confirmed: Confirmed
    id: str
    position: Position | None


class Lookout:
    """The newest frame wins; `publish` gets each result on the lookout's thread."""

    def __init__(
        self,
        settings: RecogniserSettings,
        publish: Callable[[Frame, list[Sight]], None],
        meter: Meter,
    ) -> None:
        self._publish, self._meter = publish, meter
        self._thinking = threading.Lock()
        with ExitStack() as parts:
            # Two connections, so that a frame never waits for a sighting to reach the disk.
            self._store, diary = (parts.enter_context(Store(settings.store_path)) for _ in range(2))
            self.recogniser = Recogniser(self._store, settings)
            self._whereabouts = parts.enter_context(closing(Whereabouts(diary)))
            self._frames = parts.enter_context(closing(NewestWins(self._process, self._sync)))
            self._parts = parts.pop_all()

    def offer(self, moment: Moment, candidates: Sequence[Candidate]) -> None:
        self._meter.drops["overtaken"] += self._frames.offer((moment, candidates))

    def classify(self, crops: Sequence[np.ndarray]) -> Reply:
        checks.check_sample_count(len(crops))
        with self._thinking:
            self.recogniser.sync()
            result = self.recogniser.classifier.classify(crops)
        ranked = list(result.scores.items())
        return Reply(sentences.identified(result.name), name=result.name, hypotheses=ranked)

    def where_is(self, name: str) -> Reply:
        return self._whereabouts.where_is(name)

    def close(self) -> None:
        self._parts.close()

    def _sync(self) -> None:
        with self._thinking:
            self.recogniser.sync()

    def _process(self, pair: tuple[Moment, Sequence[Candidate]]) -> None:
        moment, candidates = pair
        started = time.perf_counter()
        try:
            frame = Frame(moment.pixels(), moment.stamp, moment.frame_id)
        except UserError as error:
            self._meter.undecodable(error.sentence)
            return
        detections = [replace(each.detection, track=_track(each.id)) for each in candidates]
        with self._thinking:
            self.recogniser.sync()
            ids, confirmed = self.recogniser.ids, self.recogniser.step(frame, detections)
        sights = [_sight(found, candidates) for found in confirmed]
        self._meter.processed.add(time.perf_counter() - started)
        if sights:
            with self._store.reading() as db:
                context = catalogue.current_context(db)
            seen = [(sight.confirmed, sight.position) for sight in sights]
            self._whereabouts.note(frame, context, seen, ids)
        self._publish(frame, sights)


def _sight(found: Confirmed, candidates: Sequence[Candidate]) -> Sight:
    """Under the id that it came with, unless it had to be tracked here."""
    there = [candidate for candidate in candidates if candidate.detection.box == found.box]
    ids = (candidate.id for candidate in there if _track(candidate.id) == found.track)
    return Sight(found, next(ids, str(found.track)), there[0].position)


def _track(id_: str) -> int | None:
    """Ours are numbers, and stay so, which makes a live run agree with its replay."""
    if not id_:
        return None
    if id_.isdecimal() and len(id_) < 18:
        return int(id_)
    return _FOREIGN_TRACKS + int.from_bytes(blake2b(id_.encode(), digest_size=7).digest(), "big")
