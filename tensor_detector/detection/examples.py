"""The windows that a discriminant is fitted to: drawn around boxes, at random, and mined."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tensor_detector.detection.als import Discriminant
from tensor_detector.detection.correlation import FilterBank, Transforms
from tensor_detector.detection.views import View
from tensor_detector.detection.windows import filter_bank, ious, sizes, windows_at
from tensor_detector.features.grid import Grid

_TIGHT, _LOOSE = 4, 8
_TIGHT_JITTER, _LOOSE_JITTER = 0.06, 0.28
_FRAME_BOOST = 3
_RANDOM = 20
_MINED = 24
_MINING_FLOOR = -0.9


class Examples:
    """Sample tensors from views, in the reduced channel space, with their targets."""

    def __init__(
        self,
        views: Sequence[View],
        directions: np.ndarray,
        grid: Grid,
        shapes: Mapping[int, np.ndarray],
    ) -> None:
        self.grid, self.shapes = grid, shapes
        self.full_views = [view for view in views if view.level in shapes]
        self.views = [_reduced(view, directions) for view in self.full_views]
        self.tensors = np.empty((0, *grid.shape, len(directions)), np.float32)
        self.targets = np.empty(0)
        self.windows = np.empty((0, 4))
        self.sources = np.empty(0, int)

    def draw(self, random: np.random.Generator) -> None:
        self.add([self._drawn(view, random) for view in self.views])

    def mine(self, discriminant: Discriminant, transforms: Transforms) -> None:
        """Add the windows that the discriminant overrates most."""
        banks: dict[tuple[int, tuple[int, int]], FilterBank] = {}
        mined = []
        for view in self.views:
            shapes, key = self.shapes[view.level], (view.level, view.map.shape)
            if key not in banks:
                banks[key] = filter_bank(self.grid, discriminant.spatial, shapes, view.map.shape)
            responses = banks[key].correlate(view.map.project(discriminant.w), transforms).ravel()
            constant = discriminant.bias + discriminant.spatial.sum(axis=(1, 2)) @ (
                discriminant.w @ view.map.mean
            )
            high = np.flatnonzero(responses > _MINING_FLOOR - constant)
            if len(high) > 1500:
                high = high[np.argpartition(-responses[high], 1500)[:1500]]
            windows = windows_at(high, shapes, view.map.shape)
            errors = responses[high] + constant - view.targets(windows)
            order = np.argsort(-errors)[: min(np.count_nonzero(errors > 0.1), 4 * _MINED)]
            windows = windows[order]
            repeated = np.triu(ious(windows, windows) > 0.55, 1).any(axis=0)
            mined.append(windows[~repeated][:_MINED])
        self.add(mined)

    def add(self, windows_by_view: Sequence[np.ndarray]) -> None:
        columns = [[self.tensors], [self.targets], [self.windows], [self.sources]]
        for index, (view, windows) in enumerate(zip(self.views, windows_by_view, strict=True)):
            targets = view.targets(windows)
            known = ~np.isnan(targets)
            windows = windows[known]
            tensors = view.map.pool(*self.grid.weights(windows, view.map.shape))
            for column, values in zip(
                columns,
                (tensors, targets[known], windows, np.full(len(windows), index)),
                strict=True,
            ):
                column.append(values)
        self.tensors, self.targets, self.windows, self.sources = map(np.concatenate, columns)

    def _drawn(self, view: View, random: np.random.Generator) -> np.ndarray:
        shapes = self.shapes[view.level]
        height, width = view.map.shape
        count = _RANDOM if view.level == 0 else _RANDOM // 3
        centres = random.uniform(0, (width - 1, height - 1), (count, 2))
        drawn = [np.hstack([centres, random.choice(shapes, count)])]
        # The first and the last level also stand for whatever lies beyond the searched sizes.
        low = sizes(shapes).min() / 1.4 if view.level > min(self.shapes) else 0
        high = sizes(shapes).max() * 1.4 if view.level < max(self.shapes) else np.inf
        boost = _FRAME_BOOST if len(view.boxes) + len(view.negatives) < 4 else 1
        for boxes in (view.boxes, view.negatives):
            boxes = boxes[(sizes(boxes) > low) & (sizes(boxes) < high)]
            drawn.append(_jittered(boxes, _TIGHT * boost, _TIGHT_JITTER, random))
            drawn.append(_jittered(boxes, _LOOSE * boost, _LOOSE_JITTER, random))
        return np.concatenate(drawn)


def _reduced(view: View, directions: np.ndarray) -> View:
    planes = view.map.project(directions) + (directions @ view.map.mean)[:, None, None]
    return replace(
        view, map=replace(view.map, parts=[np.ascontiguousarray(planes.transpose(1, 2, 0))])
    )


def _jittered(
    boxes: np.ndarray, copies: int, spread: float, random: np.random.Generator
) -> np.ndarray:
    boxes = np.repeat(boxes, copies, axis=0)
    shift = random.normal(0, spread * 0.8, (len(boxes), 2)) * boxes[:, 2:]
    growth = random.normal(0, spread, (len(boxes), 1)) + random.normal(
        0, spread * 0.8, (len(boxes), 2)
    )
    return np.hstack([boxes[:, :2] + shift, boxes[:, 2:] * np.exp(growth)])
