"""A lesson's frame, as a finished ensemble is judged on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.lessons import Lesson, content_seed
from tensor_detector.detection.peaks import distinct
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.rating import Candidates, rate
from tensor_detector.detection.scanner import Scanner
from tensor_detector.detection.views import View
from tensor_detector.detection.windows import best_iou

HIT = 0.5  # IoU
HARMLESS_MARGIN = -0.3  # candidates below this are no danger, unless they are the object


@dataclass(frozen=True, eq=False)
class Frame:
    """Its windows are in pixels."""

    lesson: Lesson
    views: Sequence[View]

    @property
    def pyramid(self) -> Pyramid:
        return Pyramid({view.level: view.map for view in self.views})

    @property
    def boxes(self) -> np.ndarray:
        return self.views[0].map.to_pixels(self.views[0].boxes)

    @property
    def negatives(self) -> np.ndarray:
        return self.views[0].map.to_pixels(self.views[0].negatives)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(content_seed(self.lesson.digest))

    def scan(self, scanner: Scanner, least: float, *, thorough: bool = False) -> Candidates:
        pyramid = self.pyramid
        return rate(pyramid, [scanner.peaks(pyramid, least)], least, thorough=thorough)[0]

    def are_false(self, windows: np.ndarray) -> np.ndarray:
        known = ~np.isnan(self.views[0].targets(self.views[0].map.to_cells(windows)))
        return known & (best_iou(windows, self.boxes) < HIT)

    def comes_out_right(self, scanner: Scanner) -> bool:
        """At the default threshold, every box is found and nothing false."""
        found = self.scan(scanner, 0)
        kept = distinct(found.windows, found.margins)
        windows = found.windows[kept[found.margins[kept] >= 0]]
        all_found = (best_iou(self.boxes, windows) >= HIT).all()
        return bool(all_found and not self.are_false(windows).any())
