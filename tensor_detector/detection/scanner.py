"""One object in one frame: correlation, and the peaks of its responses."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.correlation import FilterBank
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.fourier import Transforms
from tensor_detector.detection.peaks import find_peaks
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.windows import filter_bank, highest, sizes, window_shapes, windows_at
from tensor_detector.features.maps import FeatureMap, Features

_WINDOWS_A_LEVEL = 200  # the highest, among which peaks are sought


@dataclass(frozen=True, eq=False)
class Peaks:
    """Best first."""

    scanner: Scanner
    windows: np.ndarray  # (N, 4), in pixels
    responses: np.ndarray

    def best(self, count: int) -> Peaks:
        return Peaks(self.scanner, self.windows[:count], self.responses[:count])


class Scanner:
    """Holds an ensemble's spectra, for the latest frame size only."""

    def __init__(self, features: Features, ensemble: Ensemble, transforms: Transforms) -> None:
        self.features, self.ensemble = features, ensemble
        self.shapes = window_shapes(features, ensemble.grid, ensemble.taught)
        # A second look may use any level, and must not depend on what other objects need.
        look = ensemble.second_look
        self.levels = ensemble.grid.levels if look else max(self.shapes) + 1
        self.threshold = features.threshold + (look.handicap if look else 0)
        taught = sizes(ensemble.taught)
        self.taught_sizes = float(taught.min()), float(taught.max())  # in cells of the first level
        self._transforms = transforms
        self._banks: dict[int, FilterBank] = {}
        self._mean_filter = ensemble.tensor.sum(axis=(0, 1))

    def responses(self, level: int, cells: FeatureMap) -> np.ndarray:
        """(shapes, height, width)."""
        planes = cells.project(self.ensemble.directions)
        return self._correlate(level, planes) + self.mean_response(cells)

    def peaks(
        self, pyramid: Pyramid, least: float, planes: Mapping[int, np.ndarray] | None = None
    ) -> Peaks:
        """Those that might reach the margin `least`.

        `planes` are the levels' projections on the ensemble's directions, if they are at hand.
        """
        floor = least + (
            self.features.least_response if self.ensemble.second_look else self.threshold
        )
        windows, values = [np.empty((0, 4))], [np.empty(0)]
        for level, shapes in self.shapes.items():
            cells = pyramid.maps[level]
            own = planes[level] if planes else cells.project(self.ensemble.directions)
            responses, mean = self._correlate(level, own).ravel(), self.mean_response(cells)
            high = highest(responses, floor - mean, _WINDOWS_A_LEVEL)
            if len(high):
                windows.append(cells.to_pixels(windows_at(high, shapes, cells.shape)))
                values.append(responses[high] + mean)
        all_windows, responses = np.concatenate(windows), np.concatenate(values)
        peaks = find_peaks(all_windows, responses)
        return Peaks(self, all_windows[peaks], responses[peaks])

    def mean_response(self, cells: FeatureMap) -> float:
        """By eq. 8, what must be added to the correlation with centred planes."""
        return self.ensemble.bias + float(self._mean_filter @ cells.mean)

    def _correlate(self, level: int, planes: np.ndarray) -> np.ndarray:
        ensemble, bank, shape = self.ensemble, self._banks.get(level), planes.shape[1:]
        if bank is None or bank.shape != shape:
            bank = filter_bank(ensemble.grid, ensemble.spatial, self.shapes[level], shape)
            self._banks[level] = bank
        return bank.correlate(planes, self._transforms)
