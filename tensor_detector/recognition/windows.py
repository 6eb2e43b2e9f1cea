"""A track's bounded window of sharp, mutually different views."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from tensor_detector.features.embedders import square, unit_length

_SHARPNESS_SIDE = 48
_PATTERN_SIDE = 8  # coarse, so that a jittering box does not look like a new view
# Grey levels added to a pattern's length, so that the noise of two blank crops is no difference.
_BLANK = np.float32(20)
_SAME_VIEW = 0.95  # likeness of patterns; a box that jitters by 2% stays above it
_BLURRED = 0.6  # of the usual sharpness; turning a sharp object changes it less


@dataclass(frozen=True, eq=False)
class Glance:
    """What a crop shows for a hundredth of the cost of embedding it."""

    pattern: np.ndarray
    sharpness: float

    @classmethod
    def at(cls, crop: np.ndarray) -> Glance:
        small = square(crop, _SHARPNESS_SIDE)
        pattern = square(small, _PATTERN_SIDE).ravel().astype(np.float32)
        grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
        fine_detail = cv2.norm(cv2.Laplacian(grey, cv2.CV_16S)) / _SHARPNESS_SIDE
        contrast = cv2.meanStdDev(grey)[1].item() + 1
        return cls(unit_length(np.append(pattern - pattern.mean(), _BLANK)), fine_detail / contrast)

    def likeness(self, other: Glance) -> float:
        return float(self.pattern @ other.pattern)


class Window:
    """Embedded views, in the order seen."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._views: list[tuple[Glance, np.ndarray]] = []

    def __len__(self) -> int:
        return len(self._views)

    @property
    def vectors(self) -> np.ndarray:
        return np.stack([vector for _, vector in self._views])

    def likeness(self, glance: Glance) -> float:
        return max(held.likeness(glance) for held, _ in self._views)

    def is_blurred(self, glance: Glance) -> bool:
        return glance.sharpness < _BLURRED * median(held.sharpness for held, _ in self._views)

    def is_outdone(self, glance: Glance) -> bool:
        """Whether the newest view held is blurred beside this one."""
        return self._views[-1][0].sharpness < _BLURRED * glance.sharpness

    def is_new(self, glance: Glance) -> bool:
        """Unlike every view held, or much sharper than those like it."""
        return all(
            held.likeness(glance) < _SAME_VIEW or held.sharpness < _BLURRED * glance.sharpness
            for held, _ in self._views
        )

    def add(self, glance: Glance, vector: np.ndarray) -> None:
        """It replaces those like it or much less sharp, else the oldest if the window is full."""
        others = [
            (held, held_vector)
            for held, held_vector in self._views
            if held.likeness(glance) < _SAME_VIEW and held.sharpness >= _BLURRED * glance.sharpness
        ]
        self._views = [*others, (glance, vector)][-self._capacity :]

    def drop_oldest(self) -> None:
        del self._views[:1]

    def keep_like(self, vector: np.ndarray, least_cosine: float) -> None:
        self._views = [view for view in self._views if view[1] @ vector >= least_cosine]
