"""The default features: frozen maps of MobileNetV3-small."""

from __future__ import annotations

import zlib
from pathlib import Path

import numpy as np

from tensor_detector.features.grid import RINGED_EDGES, Grid
from tensor_detector.features.maps import Features, unit_cells
from tensor_detector.features.mobilenet_graph import (
    MOBILENET_WEIGHTS,
    mobilenet_graph,
    network_input,
)
from tensor_detector.features.weights import onnx_session

# Strides 8, 16 and 32. The layers after these know more of ImageNet's classes than of one
# object's looks: leaving them out is both faster and more accurate.
_LAYERS = ("blocks.1.0.conv_dw", "blocks.4.0.conv_pw", "blocks.4.1.conv_pw")
_GRID = Grid(
    RINGED_EDGES,
    RINGED_EDGES,
    native_size=4.3,
    smallest_size=1.5,
    largest_size=25.0,
    levels=2,
    sizes_a_level=2,
)


class MobilenetFeatures(Features):
    name = "mobilenet"
    weights_hash = MOBILENET_WEIGHTS.sha256
    stride = 16
    cell_centre = 0.5
    working_size = (576, 432)  # costs a fifth less than 640×480, for no measurable AP
    level_ratio = 2.0
    pretrained = True
    ridge = 0.6
    likeness_weight = 1.9
    threshold = 1.13
    mosaics = 24

    def __init__(self, threads: int, weights: str | Path | None) -> None:
        super().__init__(threads)
        self._session = onnx_session(
            MOBILENET_WEIGHTS,
            lambda tensors: mobilenet_graph(tensors, _LAYERS),
            f"mobilenet-{zlib.crc32(str(_LAYERS).encode())}-v2",
            threads,
            weights,
        )

    def grid(self, width: float, height: float) -> Grid:
        return _GRID

    def _parts(self, image: np.ndarray) -> list[np.ndarray]:
        fine, middle, coarse = self._session.run(None, {"image": network_input(image)})
        return [unit_cells(fine[0], middle[0]), unit_cells(coarse[0])]
