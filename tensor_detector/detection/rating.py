"""The second look, which refines and rates peaks.

An object has only a few, so NumPy's overhead would outweigh the arithmetic: the peaks of many
objects are rated together, with `owners` to tell whose each is.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tensor_detector.detection.colours import palettes
from tensor_detector.detection.ensemble import SecondLook
from tensor_detector.detection.likeness import MIDDLE_AND_RING
from tensor_detector.detection.peaks import overshadowed
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.refinement import stepped
from tensor_detector.detection.scanner import Peaks, Scanner
from tensor_detector.detection.windows import sizes

# The terms of a margin. Each helped on most of the benchmark's sets, and none is sharply tuned.
_RESPONSE = 0.33
_EXACT_SHARE = 0.85  # of that is the whole tensor's, at the refined box, and the rest the peak's
_SURROUNDINGS = -0.2  # of their likeness: a part of the object or of a texture has more around it
_COLOUR = 0.4  # the network sees a white mug as a black one; more would fail under other lamps
_BACKGROUND = -0.3  # the frame's mean response above its target of −1: it rises in strange rooms
_ODD_SIZE = -0.12  # the log of how many times larger or smaller than any taught box
# These skip hopeless work. They bind at any `least`, so that it never changes a result.
_LEAST_SURROUNDINGS = 0.5  # their likeness is taken to be this until a box is refined
_CLEAR_LEAD = 0.15  # a peak this far behind one that it overlaps is not worth refining


@dataclass(frozen=True, eq=False)
class Candidates:
    """A margin is a response, or its blend with likeness, less the threshold."""

    windows: np.ndarray  # (N, 4), in pixels
    margins: np.ndarray
    descriptors: np.ndarray  # of the peaks, on which pins act
    refined: np.ndarray  # descriptors of the windows


def rate(
    pyramid: Pyramid, peaks: Sequence[Peaks], least: float, *, thorough: bool = False
) -> list[Candidates]:
    """For each object, the peaks that can reach the margin `least`. All share their features.

    Unless `thorough`, those that lie on a much better peak of the same object are dropped.
    """
    scanners = [each.scanner for each in peaks]
    looks = [look for scanner in scanners if (look := scanner.ensemble.second_look)]
    if not looks:
        return [_as_they_are(each) for each in peaks]
    windows = np.concatenate([each.windows for each in peaks])
    responses = np.concatenate([each.responses for each in peaks])
    owners = np.arange(len(peaks)).repeat([len(each.windows) for each in peaks])
    # All objects describe alike, since that takes only the statistics of clutter.
    describe, features = looks[0].likeness.describe, scanners[0].features
    weight = features.likeness_weight

    descriptors = describe(pyramid.summaries(scanners[0].ensemble.grid, windows))
    priors, likeness = _priors(pyramid, scanners, windows, owners), np.empty(len(windows))
    for look, own in zip(looks, _shares(owners, len(looks)), strict=True):
        if own.start < own.stop:
            likeness[own] = look.likeness.of(descriptors[own])
            if len(look.likeness.pins):
                priors[own] += look.likeness.pull(descriptors[own])
    contrast = likeness + _SURROUNDINGS * _LEAST_SURROUNDINGS
    first_look = _RESPONSE * responses + weight * contrast + priors
    caps = np.minimum(first_look, responses - features.least_response)
    kept = (caps >= least).nonzero()[0]
    if len(kept) > 1 and not thorough:
        kept = kept[~overshadowed(windows[kept], caps[kept], owners[kept], _CLEAR_LEAD)]
    descriptors, shares = descriptors[kept], _shares(owners[kept], len(looks))
    if not len(kept):
        return [Candidates(windows[kept], caps[kept], descriptors, descriptors)] * len(peaks)

    windows, exact, summaries = _refined(pyramid, scanners, looks, windows[kept], owners[kept])
    both = describe(summaries)  # (N, 2, channels): each window, and its surroundings
    colours = palettes(pyramid.maps[0], windows)
    margins = _RESPONSE * (_EXACT_SHARE * exact + (1 - _EXACT_SHARE) * responses[kept])
    margins += priors[kept]
    for look, own in zip(looks, shares, strict=True):
        if own.start < own.stop:
            margins[own] += weight * (look.likeness.of(both[own]) @ (1, _SURROUNDINGS))
            margins[own] += _COLOUR * ((colours[own] @ look.likeness.palettes.T).max(axis=1) - 1)
    margins = np.minimum(margins, caps[kept])
    return [Candidates(windows[o], margins[o], descriptors[o], both[o, 0]) for o in shares]


def _as_they_are(peaks: Peaks) -> Candidates:
    nothing = np.empty((len(peaks.windows), 0), np.float32)
    return Candidates(peaks.windows, peaks.responses - peaks.scanner.threshold, nothing, nothing)


def _shares(owners: np.ndarray, count: int) -> list[slice]:
    """Where each object's rows lie."""
    return [slice(*ends) for ends in pairwise(owners.searchsorted(np.arange(count + 1)).tolist())]


def _priors(
    pyramid: Pyramid, scanners: Sequence[Scanner], windows: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """The terms of a margin that do not depend on what is in the window."""
    cells = pyramid.maps[0]
    by_object = [(*s.taught_sizes, s.mean_response(cells), s.threshold) for s in scanners]
    smallest, largest, background, threshold = np.array(by_object)[owners].T
    size = sizes(windows) / math.sqrt(math.prod(cells.step))
    oddness = np.log(np.maximum(np.maximum(smallest / size, size / largest), 1))
    return _ODD_SIZE * oddness + _BACKGROUND * (background + 1) - threshold


def _refined(
    pyramid: Pyramid,
    scanners: Sequence[Scanner],
    looks: Sequence[SecondLook],
    windows: np.ndarray,
    owners: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Better windows, their exact responses, and summaries of them and of their surroundings."""
    grid, channels = scanners[0].ensemble.grid, len(pyramid.maps[0].mean)
    steps, exact = np.empty((len(windows), 4)), np.empty(len(windows))
    summaries = np.empty((len(windows), 2, channels), np.float32)
    for number, tensor in pyramid.each_tensor(grid, windows):
        steps[number] = looks[owners[number]].refiner.steps(tensor)
    windows = stepped(windows, steps)
    for number, tensor in pyramid.each_tensor(grid, windows):
        ensemble = scanners[owners[number]].ensemble
        exact[number] = tensor.ravel() @ ensemble.tensor.ravel() + ensemble.bias
        summaries[number] = MIDDLE_AND_RING @ tensor.reshape(-1, channels)
    return windows, exact, summaries
