"""An object's experts, collapsed into one tensor (Bauckhage, Käster & Tsotsos, section 3.2)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from tensor_detector.detection.als import Discriminant
from tensor_detector.detection.inference.box_regression import BoxRegressor
from tensor_detector.detection.inference.prototypes import Prototypes
from tensor_detector.detection.serialisation import restore
from tensor_detector.features.grid import Grid

COMPONENTS = 4  # a fixed number makes the search's cost independent of the experts
_PICTURE_SIDE = 240


@dataclass(frozen=True, eq=False)
class Rescorer:
    """What is applied to the few peaks of the correlation, and not to the whole frame."""

    regressor: BoxRegressor
    prototypes: Prototypes


@dataclass(frozen=True, eq=False)
class Expert:
    key: str  # of all that it was learnt from
    discriminant: Discriminant  # in the full channel space
    classes: int  # semantic classes that were collapsed into it; 0 for a context expert
    frames: int
    taught: np.ndarray  # (N, 2) widths and heights of its boxes, in cells of the first level
    rescorer: Rescorer | None


def collapse(experts: Sequence[Discriminant], weights: np.ndarray) -> Discriminant:
    """The weighted sum of the experts as one discriminant, exactly (eqs. 14 and 15)."""
    shares = weights.tolist()
    return Discriminant(
        np.concatenate([expert.u for expert in experts]),
        np.concatenate([expert.v for expert in experts]),
        np.concatenate([expert.w * share for expert, share in zip(experts, shares, strict=True)]),
        float(weights @ [expert.bias for expert in experts]),
    )


def leading_components(
    tensor: np.ndarray, count: int, covariance: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest Σ spatial ⊗ direction of `count` terms: (K, rows, columns) and (K, channels).

    With the channels' `covariance`, nearness is that of the responses and not of the weights.
    """
    bins = tensor.reshape(-1, tensor.shape[2])
    spatial = np.linalg.svd(bins if covariance is None else bins @ covariance @ bins.T, False)[0]
    spatial = spatial.T[:count]
    return spatial.reshape(-1, *tensor.shape[:2]), spatial @ bins


@dataclass(frozen=True, eq=False)
class CollapsedEnsemble:
    """All that detection needs of one object. Its cost does not grow with the experts."""

    grid: Grid
    tensor: np.ndarray  # the exact collapse
    bias: float
    spatial: np.ndarray  # with `directions`, its leading components, which are correlated
    directions: np.ndarray
    taught: np.ndarray
    rescorer: Rescorer | None

    @classmethod
    def of(
        cls,
        grid: Grid,
        experts: Sequence[Expert],
        weights: np.ndarray,
        shift: float,
        rescorer: Rescorer | None = None,
        covariance: np.ndarray | None = None,
    ) -> CollapsedEnsemble:
        total = collapse([expert.discriminant for expert in experts], weights)
        tensor, taught = total.tensor, np.concatenate([expert.taught for expert in experts])
        spatial, directions = leading_components(tensor, COMPONENTS, covariance)
        return cls(grid, tensor, total.bias + shift, spatial, directions, taught, rescorer)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> CollapsedEnsemble:
        """From `ObjectModel.to_arrays`, without reading the experts."""
        return restore(cls, arrays, "model.ensemble")

    def picture(self) -> np.ndarray:
        """The filter in uint8 BGR: its own colours for `rgb`, else its three main components."""
        planes = self.tensor if self.tensor.shape[2] == 3 else self.spatial[:3].transpose(1, 2, 0)
        pixels = np.clip(128 + 127 * planes / (np.percentile(np.abs(planes), 99) + 1e-20), 0, 255)
        extent = self.taught.mean(axis=0)
        width, height = np.maximum(_PICTURE_SIDE * extent / extent.max(), 1).astype(int).tolist()
        return cv2.resize(pixels.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
