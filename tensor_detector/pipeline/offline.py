"""The whole pipeline in one thread: step a frame, apply an operation."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from tensor_detector.boxes import Detection
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.formats.frames import Frame, Source
from tensor_detector.pipeline.finder import Finder
from tensor_detector.pipeline.settings import PipelineSettings
from tensor_detector.store.database import Store
from tensor_detector.store.records import Operation

if TYPE_CHECKING:
    from tensor_detector.pipeline.teacher import Teacher
    from tensor_detector.recognition.confirmation import Confirmed

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    frame: Frame
    detections: Sequence[Detection]
    confirmed: "Sequence[Confirmed] | None" = None  # None: not asked for, or a still


class Pipeline:
    """Deterministic. It sees the store as it was at the start, plus its own operations."""

    def __init__(self, store: Store, settings: PipelineSettings, confirm: bool = False) -> None:
        self._store, self._settings = store, settings
        self.finder = Finder(store, settings)
        self._recogniser = None
        if confirm:
            from tensor_detector.pipeline.recogniser import Recogniser

            self._recogniser = Recogniser(store, settings)
        self._sync()
        if not self.finder.learnt:
            logger.info("Learning the stored samples with %s features.", settings.features)
            self.apply([])

    def require_objects(self) -> None:
        if not self.finder.ids:
            raise UserError(
                ErrorCode.NOTHING_TO_DO, "The store has no objects to detect; teach one."
            )

    def apply(self, operations: Sequence[Operation]) -> None:
        self._teacher.apply(operations)
        self._sync()

    def step(self, frame: Frame) -> Result:
        detections = self.finder.step(frame)
        confirmed = self._recogniser.step(frame, detections) if self._recogniser else None
        return Result(frame, detections, confirmed)

    def run(self, source: Source) -> Iterator[Result]:
        self.finder.end_tracks()
        if self._recogniser:
            self._recogniser.end_tracks()
        for frame in source:
            if source.is_sequence:
                yield self.step(frame)
            else:
                yield Result(frame, self.finder.detect(frame.image))

    @cached_property
    def _teacher(self) -> "Teacher":
        from tensor_detector.pipeline.teacher import Teacher

        return Teacher(self._store, self._settings)

    def _sync(self) -> None:
        self.finder.sync()
        if self._recogniser:
            self._recogniser.sync()
