"""Box regression: from the tensor of a window to the box that it should have been."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_DIRECTIONS = 24  # of the channels; keeps the regression under a thousand unknowns
_RIDGE = 0.1  # against inputs in which the background has unit variance
_ADJUSTING_RIDGE = 0.2  # times the mean variance of the inputs
_MAX_STEP = 0.7  # in window sizes and in log size: about the largest that is learnt from


@dataclass(frozen=True, eq=False)
class BoxRegressor:
    """Linear in the sample tensor, so the regressors of many experts collapse as the experts do."""

    directions: np.ndarray  # (K, channels)
    slopes: np.ndarray  # (4 · bins, K)
    intercepts: np.ndarray  # (4,)

    @classmethod
    def fit(
        cls, tensors: np.ndarray, directions: np.ndarray, windows: np.ndarray, boxes: np.ndarray
    ) -> BoxRegressor:
        """`tensors` hold the `windows` along `directions`, of which the first matter most."""
        directions = directions[:_DIRECTIONS]
        inputs = tensors[..., :_DIRECTIONS].reshape(len(tensors), -1)
        slopes, intercepts = _regression(inputs, _steps(windows, boxes), _RIDGE)
        return cls(directions, slopes.reshape(-1, len(directions)), intercepts)

    @classmethod
    def mean(cls, regressors: Sequence[BoxRegressor], shares: np.ndarray) -> BoxRegressor:
        pairs = zip(regressors, shares.tolist(), strict=True)
        total = np.hstack([regressor.slopes * share for regressor, share in pairs]) @ np.vstack(
            [regressor.directions for regressor in regressors]
        )
        slopes = np.linalg.eigh(total @ total.T)[1][:, -_DIRECTIONS:]
        return cls(
            slopes.T @ total, slopes.copy(), shares @ [each.intercepts for each in regressors]
        )

    def adjusted(self, tensors: np.ndarray, windows: np.ndarray, boxes: np.ndarray) -> BoxRegressor:
        """With its errors on these examples, which are along its own directions, fitted too."""
        inputs = tensors.reshape(len(tensors), -1)
        errors = _steps(windows, boxes) - self._predict(inputs)
        ridge = _ADJUSTING_RIDGE * float(inputs.var(axis=0).mean()) + 1e-9
        slopes, intercepts = _regression(inputs, errors, ridge)
        slopes = self.slopes + slopes.reshape(self.slopes.shape)
        return BoxRegressor(self.directions, slopes, self.intercepts + intercepts)

    def steps(self, tensor: np.ndarray) -> np.ndarray:
        """The way from the window of this tensor to its box, for `stepped`."""
        return self._predict((tensor.reshape(-1, tensor.shape[-1]) @ self.directions.T).ravel())

    def _predict(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.slopes.reshape(4, -1).T + self.intercepts


def stepped(windows: np.ndarray, steps: np.ndarray) -> np.ndarray:
    steps, extents = steps.clip(-_MAX_STEP, _MAX_STEP), windows[:, 2:]
    moved = windows[:, :2] + steps[:, :2] * extents, extents * np.exp(steps[:, 2:])
    return np.concatenate(moved, axis=1)


def _steps(windows: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    shifts = (boxes[:, :2] - windows[:, :2]) / windows[:, 2:]
    return np.hstack([shifts, np.log(boxes[:, 2:] / windows[:, 2:])]).astype(np.float32)


def _regression(
    inputs: np.ndarray, steps: np.ndarray, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    mean = inputs.mean(axis=0)
    inputs = inputs - mean
    gram = inputs.T @ inputs
    gram.flat[:: len(gram) + 1] += ridge * len(inputs)
    slopes = np.linalg.solve(gram, inputs.T @ steps).T
    return slopes, steps.mean(axis=0) - slopes @ mean
