"""One object in one frame: correlation finds the peaks, and a second look rates them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.colours import palettes
from tensor_detector.detection.correlation import FilterBank, Transforms
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.likeness import summaries, surroundings
from tensor_detector.detection.peaks import find_peaks, overshadowed
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.windows import filter_bank, highest, sizes, window_shapes, windows_at
from tensor_detector.features.maps import FeatureMap, Features

_WINDOWS_A_LEVEL = 200  # the highest, among which peaks are sought
# The terms of a margin. Each helped on most of the benchmark's sets, and none is sharply tuned.
_RESPONSE = 0.33
_EXACT_SHARE = 0.85  # of that is the whole tensor's, at the refined box, and the rest the peak's
_SURROUNDINGS = -0.2  # of their likeness: a part of the object or of a texture has more around it
_COLOUR = 0.4  # the network sees a white mug as a black one; more would fail under other lamps
_BACKGROUND = -0.3  # the frame's mean response above its target of −1: it rises in strange rooms
_ODD_SIZE = -0.12  # the log of how many times larger or smaller than any taught box
# These skip hopeless work. They bind at any `least`, so that it never changes a result.
_LEAST_RESPONSE = -0.5  # a peak below this cannot reach the threshold
_LEAST_SURROUNDINGS = 0.5  # their likeness is taken to be this until the second look
_CLEAR_LEAD = 0.15  # a peak this far behind one that it overlaps is not worth a second look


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
        look = ensemble.second_look
        self.levels = ensemble.grid.levels if look else max(self.shapes) + 1
        self._threshold = features.threshold + (look.handicap if look else 0)
        self._likeness = features.likeness_weight
        self._transforms = transforms
        self._banks: dict[int, FilterBank] = {}
        self._taught_range = ensemble.taught[np.argsort(sizes(ensemble.taught))[[0, -1]]]
        self._mean_filter = ensemble.tensor.sum(axis=(0, 1))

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
        return bank.correlate(planes, self._transforms) + self._mean_response(cells)

    def peaks(
        self, pyramid: Pyramid, least: float, planes: Mapping[int, np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The windows and responses of the peaks that might reach the margin `least`."""
        floor = least + (_LEAST_RESPONSE if self.ensemble.second_look else self._threshold)
        windows, values = [np.empty((0, 4))], [np.empty(0)]
        for level, shapes in self.shapes.items():
            cells = pyramid.maps[level]
            responses = self.responses(level, cells, planes[level] if planes else None).ravel()
            high = highest(responses, floor, _WINDOWS_A_LEVEL)
            if len(high):
                windows.append(cells.to_pixels(windows_at(high, shapes, cells.shape)))
                values.append(responses[high])
        all_windows, responses = np.concatenate(windows), np.concatenate(values)
        peaks = find_peaks(all_windows, responses)
        return all_windows[peaks], responses[peaks]

    def rate(
        self,
        pyramid: Pyramid,
        windows: np.ndarray,
        responses: np.ndarray,
        least: float,
        peak_summaries: np.ndarray | None = None,
        *,
        thorough: bool = False,
    ) -> Candidates:
        """Refine and rate the peaks that can reach the margin `least`.

        Unless `thorough`, those that lie on a much better peak are dropped.
        """
        ensemble, look = self.ensemble, self.ensemble.second_look
        if look is None:
            nothing = np.empty((len(windows), 0), np.float32)
            return Candidates(windows, responses - self._threshold, nothing, nothing)
        if peak_summaries is None:
            peak_summaries = pyramid.summaries(ensemble.grid, windows)
        descriptors = look.likeness.describe(peak_summaries)
        pulls = look.likeness.pull(descriptors)
        priors = self._priors(pyramid, windows)
        contrast = look.likeness.of(descriptors) + _SURROUNDINGS * _LEAST_SURROUNDINGS
        first_look = _RESPONSE * responses + self._likeness * contrast + priors + pulls
        caps = np.minimum(first_look, responses - _LEAST_RESPONSE)
        hopeful = np.flatnonzero(caps >= least)
        if len(hopeful) > 1 and not thorough:
            hopeful = hopeful[~overshadowed(windows[hopeful], caps[hopeful], _CLEAR_LEAD)]
        windows, descriptors = windows[hopeful], descriptors[hopeful]
        if not len(hopeful):
            return Candidates(windows, np.empty(0), descriptors, descriptors)
        windows = look.refiner.refine(pyramid.tensors(ensemble.grid, windows), windows)
        tensors = pyramid.tensors(ensemble.grid, windows)
        exact = tensors.reshape(len(tensors), -1) @ ensemble.tensor.ravel() + ensemble.bias
        refined = look.likeness.describe(summaries(tensors))
        around = look.likeness.describe(surroundings(tensors))
        colours = palettes(pyramid.maps[0], windows) @ look.likeness.palettes.T
        contrast = look.likeness.of(refined) + _SURROUNDINGS * look.likeness.of(around)
        margins = (
            _RESPONSE * (_EXACT_SHARE * exact + (1 - _EXACT_SHARE) * responses[hopeful])
            + self._likeness * contrast
            + _COLOUR * (colours.max(axis=1) - 1)
            + (priors + pulls)[hopeful]
        )
        return Candidates(windows, np.minimum(margins, caps[hopeful]), descriptors, refined)

    def _priors(self, pyramid: Pyramid, windows: np.ndarray) -> np.ndarray:
        """The terms of a margin that do not depend on what is in the window."""
        cells = pyramid.maps[0]
        ratios = np.log(sizes(windows)[:, None] / sizes(self._taught_range * cells.step))
        oddness = np.maximum(np.maximum(-ratios[:, 0], ratios[:, 1]), 0)
        background = self._mean_response(cells) + 1
        return _ODD_SIZE * oddness + (_BACKGROUND * background - self._threshold)

    def _mean_response(self, cells: FeatureMap) -> float:
        """By eq. 8, what must be added to the correlation with centred planes."""
        return self.ensemble.bias + float(self._mean_filter @ cells.mean)
