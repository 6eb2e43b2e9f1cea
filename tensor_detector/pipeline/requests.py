"""What clients ask and are told, the same with ROS and without."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tensor_detector.errors import ErrorCode, UserError

if TYPE_CHECKING:
    import numpy as np

    from tensor_detector.boxes import Box, Point
    from tensor_detector.store.records import ObjectInfo, Sighting

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Shot:
    """A sample as a person gives it: perhaps a stamp for the pixels, and points for boxes."""

    image: np.ndarray | None = None
    stamp: int = 0  # nanoseconds; without an image: that frame of the camera, or 0 for the newest
    boxes: Sequence[Box] = ()
    points: Sequence[Point] = ()
    negatives: Sequence[Box] = ()


@dataclass(frozen=True)
class Progress:
    stage: str  # following, searching or training
    views: int
    box: Box


@dataclass(frozen=True, eq=False)
class Reply:
    """Every request's answer. A request fills those further fields that concern it."""

    message: str  # one sentence, fit to be spoken
    code: ErrorCode = ErrorCode.SUCCESS
    expert_id: str = ""
    boxes: Sequence[Box] = ()  # found for the request's points
    objects: Sequence[ObjectInfo] = ()
    context: str = ""
    in_view: bool = False
    sighting: Sighting | None = None
    response: np.ndarray | None = None  # uint8 scores, to be stretched over the frame
    name: str | None = None
    hypotheses: Sequence[tuple[str, float]] = ()

    @property
    def ok(self) -> bool:
        return self.code == ErrorCode.SUCCESS


def answer(request: Callable[[], Reply]) -> Reply:
    """Run a request; whatever goes wrong, the asker gets a code and a sentence."""
    try:
        return request()
    except UserError as error:
        return Reply(error.sentence, error.code)
    except Exception:
        logger.exception("A request failed")
        return Reply("Something went wrong inside me; my log has the details.", ErrorCode.INTERNAL)
