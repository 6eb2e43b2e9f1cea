"""Feature maps with boxes on them: all that learning sees of a sample."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tensor_detector.boxes import Box, Sample
from tensor_detector.detection.clutter import clutter
from tensor_detector.detection.lessons import Lesson, content_seed
from tensor_detector.detection.mosaics import mosaic
from tensor_detector.detection.windows import as_windows, best_iou, smallest_size
from tensor_detector.features.grid import Grid
from tensor_detector.features.maps import FeatureMap, Features, shrink

_CACHE_BYTES = 224 * 2**20  # the frames that a correction checks, and one expert's mosaics
_MISS, _HIT = 0.25, 0.85  # the target rises from −1 to +1 between these IoUs
_TILES, _CLOSE_UP_TILES = (4, 3), (2, 2)  # columns and rows of a mosaic
_CLOSE_UP_SHARE = 0.25  # of the mosaics; without them, boxes land on parts of large objects
_LARGEST_SOURCE = 2.0  # times the working size; a phone photo is cut down to this, once


@dataclass(frozen=True, eq=False)
class View:
    """One pyramid level of a sample or of a mosaic. Its windows are in cells."""

    map: FeatureMap
    level: int
    boxes: np.ndarray
    negatives: np.ndarray
    unsure: np.ndarray
    partial: bool

    def targets(self, windows: np.ndarray) -> np.ndarray:
        """What a discriminant should answer for each window; NaN where the sample does not say."""
        overlap = best_iou(windows, self.boxes)
        targets = np.clip((overlap - _MISS) / (_HIT - _MISS), 0, 1) * 2 - 1
        unknown = best_iou(windows, self.unsure) > np.maximum(overlap, _MISS)
        if self.partial:
            unknown |= (overlap < 0.1) & (best_iou(windows, self.negatives) < 0.3)
        targets[unknown] = np.nan
        return targets


class Views:
    """Makes views, and keeps the most recent ones."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._cache: OrderedDict[Hashable, list[View]] = OrderedDict()
        self._loaded: tuple[str, Sample] | None = None

    def sample(self, lesson: Lesson) -> Sample:
        """The lesson's sample, with its boxes clipped, and no larger than learning can use."""
        if self._loaded is None or self._loaded[0] != lesson.digest:
            sample = lesson.load()
            image = sample.image
            while self._features.zoom(image) * _LARGEST_SOURCE <= 0.5 and min(image.shape[:2]) > 64:
                image = shrink(image, image.shape[1] // 2, image.shape[0] // 2)
            factor = image.shape[1] / sample.image.shape[1]
            boxes, negatives = (
                [box.inside(sample.image).scaled(factor) for box in kind]
                for kind in (sample.boxes, sample.negatives)
            )
            self._loaded = lesson.digest, Sample(image, boxes, negatives, sample.partial)
        return self._loaded[1]

    def of_frame(self, lesson: Lesson, grid: Grid) -> list[View]:
        """One view for each pyramid level."""
        key = lesson.digest, grid.levels
        return self._cached(key, lambda: self._make(self.sample(lesson), range(grid.levels)))

    def of_mosaic(self, lesson: Lesson, grid: Grid, number: int) -> list[View]:
        def make() -> list[View]:
            sample, features = self.sample(lesson), self._features
            subjects = as_windows([*sample.boxes, *sample.negatives])
            if not len(subjects):
                return []
            taught = subjects * features.zoom(sample.image) / features.stride
            smallest = smallest_size(grid, taught) * features.stride
            random = np.random.default_rng(content_seed(lesson.digest, number))
            if random.random() > _CLOSE_UP_SHARE:
                copies, unsure = mosaic(sample, features.working_size, _TILES, smallest, random)
                return self._make(copies, [0], unsure)
            # Large copies: on the first level only their parts fit a window, on the next the whole.
            native = grid.native_size * features.stride * 1.4
            copies, unsure = mosaic(sample, features.working_size, _CLOSE_UP_TILES, native, random)
            (view,) = self._make(copies, [0], unsure)
            return [view, replace(view, level=1)]

        return self._cached((lesson.digest, grid, number), make)

    def of_clutter(self, number: int, levels: int) -> list[View]:
        return self._make(Sample(clutter(number), []), range(levels))

    def _make(
        self, sample: Sample, levels: Sequence[int], unsure: Sequence[Box] = ()
    ) -> list[View]:
        boxes, negatives, cut = map(as_windows, (sample.boxes, sample.negatives, unsure))
        return [
            View(
                cells,
                level,
                cells.to_cells(boxes),
                cells.to_cells(negatives),
                cells.to_cells(cut),
                sample.partial,
            )
            for level, cells in self._features.pyramid(sample.image, levels).items()
        ]

    def _cached(self, key: Hashable, make: Callable[[], list[View]]) -> list[View]:
        if key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        views = self._cache[key] = make()
        while sum(map(_bytes, self._cache.values())) > _CACHE_BYTES:
            self._cache.popitem(last=False)
        return views


def _bytes(views: list[View]) -> int:
    overhead = 2**16  # so that empty entries are bounded too
    return overhead + sum(
        part.nbytes for view in views for part in (*view.map.parts, view.map.image)
    )
