"""An object's experts, collapsed into one tensor (Bauckhage, Käster & Tsotsos, section 3.2)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tensor_detector.detection.als import Discriminant
from tensor_detector.features.grid import Grid

COMPONENTS = 8
_PICTURE_SIDE = 240


def collapse(experts: Sequence[Discriminant], weights: np.ndarray) -> Discriminant:
    """The weighted sum of the experts as one discriminant, exactly (eqs. 14 and 15)."""
    return Discriminant(
        np.concatenate([expert.u for expert in experts]),
        np.concatenate([expert.v for expert in experts]),
        np.concatenate(
            [expert.w * float(weight) for expert, weight in zip(experts, weights, strict=True)]
        ),
        float(weights @ [expert.bias for expert in experts]),
    )


def leading_components(tensor: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest Σ spatial ⊗ direction of `count` terms: (K, rows, columns) and (K, channels)."""
    left, values, right = np.linalg.svd(tensor.reshape(-1, tensor.shape[2]), full_matrices=False)
    return left.T[:count].reshape(-1, *tensor.shape[:2]), values[:count, None] * right[:count]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """All that detection needs of one object. Its size does not grow with the experts."""

    grid: Grid
    spatial: np.ndarray
    directions: np.ndarray
    bias: float
    taught: np.ndarray

    def to_arrays(self) -> dict[str, np.ndarray]:
        grid = self.grid
        return {
            "row_edges": np.array(grid.row_edges),
            "column_edges": np.array(grid.column_edges),
            "window_sizes": np.array([grid.native_size, grid.smallest_size]),
            "pyramid": np.array([grid.levels, grid.sizes_a_level]),
            "spatial": self.spatial,
            "directions": self.directions,
            "bias": np.array(self.bias),
            "taught": self.taught,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Ensemble:
        grid = Grid(
            tuple(arrays["row_edges"].tolist()),
            tuple(arrays["column_edges"].tolist()),
            *arrays["window_sizes"].tolist(),
            *arrays["pyramid"].tolist(),
        )
        return cls(
            grid, arrays["spatial"], arrays["directions"], float(arrays["bias"]), arrays["taught"]
        )

    def picture(self) -> np.ndarray:
        """The filter in uint8 BGR: its own colours for `rgb`, else its three main components."""
        if self.directions.shape[1] == 3:
            planes = np.tensordot(self.spatial, self.directions, (0, 0))
        else:
            planes = self.spatial[:3].transpose(1, 2, 0)
        pixels = np.clip(128 + 127 * planes / (np.percentile(np.abs(planes), 99) + 1e-20), 0, 255)
        extent = self.taught.mean(axis=0)
        width, height = np.maximum(_PICTURE_SIDE * extent / extent.max(), 1).astype(int).tolist()
        return cv2.resize(pixels.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
