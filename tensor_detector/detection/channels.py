"""The few directions in channel space that tell an object from its background."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from tensor_detector.detection.views import View
from tensor_detector.features.grid import Grid

_DIRECTIONS = 48
_CELLS = 4000
_EXAMPLES = 64
_GENERIC_SHARE = 0.5
_SHRINKAGE = 0.3


@dataclass(frozen=True, eq=False)
class Background:
    """The mean and covariance of cells."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, views: Sequence[View], random: np.random.Generator) -> Background:
        share = _CELLS / sum(np.prod(view.map.shape) for view in views)
        drawn = []
        for view in views:
            height, width = view.map.shape
            spots = random.permutation(height * width)[: int(share * height * width) + 1]
            drawn.append(view.map.cells(spots // width, spots % width))
        cells = np.concatenate(drawn)
        mean = cells.mean(axis=0)
        cells -= mean
        return cls(mean, cells.T @ cells / np.float32(len(cells)))


def channel_directions(
    grid: Grid,
    views: Sequence[View],
    own: Background,
    generic: Background,
    random: np.random.Generator,
) -> np.ndarray:
    """(K, channels): solutions of a generalised eigenproblem, object against background."""
    covariance = (1 - _GENERIC_SHARE) * own.covariance + _GENERIC_SHARE * generic.covariance
    channels = len(covariance)
    if channels <= _DIRECTIONS:
        return np.eye(channels, dtype=np.float32)
    covariance.flat[:: channels + 1] += _SHRINKAGE * covariance.trace() / channels
    root = cholesky(covariance, lower=True, check_finite=False)
    tensors = np.concatenate(
        [
            view.map.pool(*grid.weights(view.boxes, view.map.shape))
            for view in views
            if (len(view.boxes) and view.level == 0) or len(view.boxes)
        ]
    )
    mean = tensors.mean(axis=0).reshape(-1, channels) - own.mean
    inner = tensors[:, 1:-1, 1:-1].reshape(-1, channels)
    some = inner[random.permutation(len(inner))[:400]] - own.mean
    vectors = np.concatenate([mean / len(mean) ** 0.5, 0.5 * some / len(some) ** 0.5])
    white = solve_triangular(root, vectors.T, lower=True, check_finite=False)
    count = len(vectors)
    _, mixes = eigh(
        white.T @ white,
        subset_by_index=(max(count - _DIRECTIONS, 0), count - 1),
        check_finite=False,
    )
    leading = white @ mixes
    leading /= np.linalg.norm(leading, axis=0) + 1e-12
    return np.ascontiguousarray(
        solve_triangular(root, leading, lower=True, trans="T", check_finite=False).T
    )
