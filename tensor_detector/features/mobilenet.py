"""The default features: frozen maps of MobileNetV3-small."""

from __future__ import annotations

import zlib
from pathlib import Path

import numpy as np

from tensor_detector.features.grid import RINGED_EDGES, Grid
from tensor_detector.features.maps import Features, unit_cells
from tensor_detector.features.mobilenet_graph import (
    INPUT_DEVIATION,
    INPUT_MEAN,
    MOBILENET_WEIGHTS,
    mobilenet_graph,
)
from tensor_detector.features.weights import onnx_session

_LAYERS = {"blocks.1.1.conv_dw": 88, "blocks.3.1.conv_dw": 144, "blocks.5.0.conv": 576}
_GRID = Grid(
    RINGED_EDGES, RINGED_EDGES, native_size=4.0, smallest_size=1.5, levels=3, sizes_a_level=3
)


class MobilenetFeatures(Features):
    name = "mobilenet"
    weights_hash = MOBILENET_WEIGHTS.sha256
    channels = sum(_LAYERS.values())
    stride = 16
    cell_centre = 0.5
    working_size = (640, 480)
    level_ratio = 2.0

    def __init__(self, threads: int, weights: str | Path | None) -> None:
        super().__init__(threads)
        self._session = onnx_session(
            MOBILENET_WEIGHTS,
            lambda tensors: mobilenet_graph(tensors, list(_LAYERS)),
            f"mobilenet-maps-{zlib.crc32(str(_LAYERS).encode())}",
            threads,
            weights,
        )

    def grid(self, width: float, height: float) -> Grid:
        return _GRID

    def _parts(self, image: np.ndarray) -> list[np.ndarray]:
        planes = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
        planes -= INPUT_MEAN[:, None, None]
        planes *= 1 / INPUT_DEVIATION[:, None, None]
        return [unit_cells(maps[0]) for maps in self._session.run(None, {"image": planes[None]})]
