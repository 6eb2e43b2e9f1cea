"""The accurate, slower features: the patch tokens of DINOv2-small."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from tensor_detector.features.dinov2_graph import DINOV2_WEIGHTS, PATCH, Dinov2
from tensor_detector.features.grid import RINGED_EDGES, Grid
from tensor_detector.features.maps import Features

_GRID = Grid(
    RINGED_EDGES,
    RINGED_EDGES,
    native_size=6.0,
    smallest_size=1.25,
    largest_size=25.0,
    levels=2,
    sizes_a_level=2,
)


class Dinov2Features(Features):
    name = "dinov2"
    weights_hash = DINOV2_WEIGHTS.sha256
    stride = PATCH
    cell_centre = PATCH / 2
    working_size = (36 * PATCH, 27 * PATCH)
    level_ratio = 2.0
    pretrained = True
    ridge = 0.6
    likeness_weight = 1.0
    threshold = 0.66
    mosaics = 10

    def __init__(self, threads: int, weights: str | Path | None) -> None:
        super().__init__(threads)
        self._network = Dinov2(threads, weights, eight_bit=True)

    def grid(self, width: float, height: float) -> Grid:
        return _GRID

    def _parts(self, image: np.ndarray) -> list[np.ndarray]:
        cells = self._network.tokens(image)[1]
        return [cells / np.sqrt((cells**2).sum(axis=2, keepdims=True) + np.float32(1e-6))]
