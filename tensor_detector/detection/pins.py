"""Pins mend what no weighting of the experts can: each acts only on windows that look like it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tensor_detector.detection.frames import HARMLESS_MARGIN, HIT, Frame
from tensor_detector.detection.likeness import Likeness, pin_kernel
from tensor_detector.detection.peaks import distinct
from tensor_detector.detection.scanner import Scanner
from tensor_detector.detection.windows import ious

_CORRECTED_MARGIN = 0.3  # wide, so that the neighbouring frames come out right too
_KEPT_MARGIN = 0.05  # earlier lessons need only stay right
_MAX_PULL = 3.0  # beyond this two lessons contradict each other
_ROUNDS = 4
_SWEEPS = 60


def pinned(scanner: Scanner, likeness: Likeness, frames: Sequence[Frame]) -> Likeness:
    """Adds the candidates that are wrong as constraints, until none is left."""
    floors = [-np.inf if frame.lesson.correction else HARMLESS_MARGIN for frame in frames]
    scans = [f.scan(scanner, floor, thorough=True) for f, floor in zip(frames, floors, strict=True)]
    demands: dict[tuple[int, int], float] = {}
    for _ in range(_ROUNDS):
        before = len(demands)
        for number, (frame, found) in enumerate(zip(frames, scans, strict=True)):
            margins = found.margins + likeness.pull(found.descriptors)
            for index, demand in _unmet(frame, found.windows, margins):
                demands.setdefault((number, index), demand)
        if len(demands) == before:
            break
        pins = np.stack([scans[number].descriptors[index] for number, index in demands])
        margins = np.array([scans[number].margins[index] for number, index in demands])
        pulls = _pulls(pin_kernel(pins, pins), np.array([*demands.values()]), margins)
        likeness = replace(likeness, pins=pins[pulls != 0], pulls=pulls[pulls != 0])
    return likeness


def _unmet(frame: Frame, windows: np.ndarray, margins: np.ndarray) -> Iterator[tuple[int, float]]:
    """Candidates on the wrong side of their margin, each with the margin that it should have."""
    wanted = _CORRECTED_MARGIN if frame.lesson.correction else _KEPT_MARGIN
    ranking = margins.copy()
    for overlaps in ious(frame.boxes, windows):
        if (overlaps >= HIT).any():
            best = int(np.argmax(np.where(overlaps >= HIT, margins + overlaps, -np.inf)))
            ranking[best] = max(margins[best], wanted)
            if margins[best] < wanted:
                yield best, wanted
    shown = distinct(windows, ranking)
    for index in shown[frame.are_false(windows[shown]) & (margins[shown] > -wanted)]:
        yield int(index), -wanted


def _pulls(kernel: np.ndarray, demands: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The gentlest pulls that meet the demands: a kernel machine's dual, by coordinate ascent."""
    pulls = np.zeros(len(demands))
    limits = [(0, _MAX_PULL) if demand > 0 else (-_MAX_PULL, 0) for demand in demands]
    for _ in range(_SWEEPS):
        for index, (low, high) in enumerate(limits):
            shortfall = demands[index] - margins[index] - kernel[index] @ pulls
            pulls[index] = min(max(pulls[index] + shortfall, low), high)
    return pulls
