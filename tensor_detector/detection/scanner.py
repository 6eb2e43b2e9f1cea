"""One object in one frame: correlation finds the peaks, and a second look rates them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.correlation import FilterBank, Transforms
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.likeness import summaries
from tensor_detector.detection.peaks import VOTING_DEPTH, find_peaks
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.windows import filter_bank, highest, window_shapes, windows_at
from tensor_detector.features.maps import FeatureMap, Features

_WINDOWS_A_LEVEL = 300
_RESPONSE_SHARE, _LIKENESS_SHARE = 0.4, 1.2
# Two caps on a margin, which let hopeless work be skipped without changing any result:
_LEAST_RESPONSE = -0.5  # a peak below this cannot reach the threshold
_REFINING_GAIN = 0.15  # the most that refining a box can add


@dataclass(frozen=True, eq=False)
class Candidates:
    """A margin is a response, or its blend with likeness, less the threshold."""

    windows: np.ndarray  # (N, 4), in pixels
    margins: np.ndarray
    descriptors: np.ndarray  # of the peaks, on which pins act
    refined: np.ndarray  # descriptors of the windows


class Scanner:
    """Holds an ensemble's spectra, for the latest frame size only."""

    def __init__(self, features: Features, ensemble: Ensemble, transforms: Transforms) -> None:
        self.ensemble = ensemble
        self.shapes = window_shapes(features, ensemble.grid, ensemble.taught)
        # A second look may use any level, and must not depend on what other objects need.
        self.levels = ensemble.grid.levels if ensemble.second_look else max(self.shapes) + 1
        self._threshold = features.threshold
        self._transforms = transforms
        self._banks: dict[int, FilterBank] = {}
        self._mean_filter = ensemble.spatial.sum(axis=(1, 2)) @ ensemble.directions

    def responses(
        self, level: int, cells: FeatureMap, planes: np.ndarray | None = None
    ) -> np.ndarray:
        """(shapes, height, width). `planes` is `cells.project(directions)`, if that is at hand."""
        ensemble, bank = self.ensemble, self._banks.get(level)
        if bank is None or bank.shape != cells.shape:
            bank = filter_bank(ensemble.grid, ensemble.spatial, self.shapes[level], cells.shape)
            self._banks[level] = bank
        if planes is None:
            planes = cells.project(ensemble.directions)
        constant = ensemble.bias + float(self._mean_filter @ cells.mean)  # eq. 8
        return bank.correlate(planes, self._transforms) + constant

    def peaks(
        self, pyramid: Pyramid, least: float, planes: Mapping[int, np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The windows and responses of the peaks that might reach the margin `least`."""
        floor = least + (_LEAST_RESPONSE if self.ensemble.second_look else self._threshold)
        windows, values = [np.empty((0, 4))], [np.empty(0)]
        for level, shapes in self.shapes.items():
            cells = pyramid.maps[level]
            responses = self.responses(level, cells, planes[level] if planes else None).ravel()
            high = highest(responses, floor - VOTING_DEPTH, _WINDOWS_A_LEVEL)
            windows.append(cells.to_pixels(windows_at(high, shapes, cells.shape)))
            values.append(responses[high])
        responses = np.concatenate(values)
        order = np.argsort(-responses, kind="stable")
        return find_peaks(np.concatenate(windows)[order], responses[order], floor)

    def rate(
        self,
        pyramid: Pyramid,
        windows: np.ndarray,
        responses: np.ndarray,
        least: float,
        peak_summaries: np.ndarray | None = None,
    ) -> Candidates:
        """Refine and rate the peaks that can reach the margin `least`."""
        ensemble, look = self.ensemble, self.ensemble.second_look
        if look is None:
            nothing = np.empty((len(windows), 0), np.float32)
            return Candidates(windows, responses - self._threshold, nothing, nothing)
        if peak_summaries is None:
            peak_summaries = pyramid.summaries(ensemble.grid, windows)
        descriptors = look.likeness.describe(peak_summaries)
        pulls = look.likeness.pull(descriptors)
        first_look = self._blend(responses, look.likeness.of(descriptors))
        caps = np.minimum(first_look + _REFINING_GAIN + pulls, responses - _LEAST_RESPONSE)
        hopeful = np.flatnonzero(caps >= least)
        windows, descriptors = windows[hopeful], descriptors[hopeful]
        if not len(hopeful):
            return Candidates(windows, np.empty(0), descriptors, descriptors)
        windows = look.refiner.refine(pyramid.tensors(ensemble.grid, windows), windows)
        tensors = pyramid.tensors(ensemble.grid, windows)
        exact = tensors.reshape(len(tensors), -1) @ ensemble.tensor.ravel() + ensemble.bias
        refined = look.likeness.describe(summaries(tensors))
        margins = self._blend((responses[hopeful] + exact) / 2, look.likeness.of(refined))
        return Candidates(
            windows, np.minimum(margins + pulls[hopeful], caps[hopeful]), descriptors, refined
        )

    def _blend(self, responses: np.ndarray, likeness: np.ndarray) -> np.ndarray:
        return _RESPONSE_SHARE * responses + _LIKENESS_SHARE * likeness - self._threshold
