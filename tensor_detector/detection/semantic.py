"""Semantic ensembles (Bauckhage, Käster & Tsotsos, eqs. 11 to 13), an expert a background class."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from tensor_detector.detection.als import Discriminant
from tensor_detector.detection.clustering import cluster
from tensor_detector.detection.ensemble import collapse
from tensor_detector.detection.examples import Examples
from tensor_detector.features.maps import shrink

PATCHES_A_FRAME = 1000  # the paper drew 40,000 from 40 frames
CLASS_SIZE = 80  # the paper's: the mean size of a cluster, and the least that gets an expert
_HUES, _GREYS = 6, 4  # with three kinds of each hue, the paper's 22 bins
_HISTOGRAM_SIDE = 160  # pixels; colours need no more
_POSITIVES = 160
_HARD_NEGATIVES = 240
_RANK = 3
_WEIGHT_RIDGE = 0.1


class ColourHistograms:
    """Fuzzy HSI histograms of any windows of one image, from an integral image."""

    def __init__(self, image: np.ndarray) -> None:
        self._size = np.array(image.shape[1::-1])
        small = np.maximum(self._size * min(_HISTOGRAM_SIDE / self._size.max(), 1), 1).astype(int)
        self._scale = small / self._size
        shares = _memberships(shrink(image, *small.tolist()))
        self._integral = np.pad(shares.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0), (0, 0)))

    def of(self, windows: np.ndarray) -> np.ndarray:
        """(N, 4) windows, in pixels, to (N, 22) histograms that sum to 1."""
        limits = np.array(self._integral.shape[1::-1]) - 1
        centres, reach = windows[:, :2] * self._scale, windows[:, 2:] * self._scale / 2
        starts = np.clip(centres - reach, 0, limits - 1).astype(int)
        (left, top), (right, bottom) = (
            starts.T,
            np.clip((centres + reach).astype(int), starts + 1, limits).T,
        )
        sums = self._integral
        counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return counts / counts.sum(axis=1, keepdims=True)


def semantic_ensemble(
    examples: Examples,
    colours: Sequence[ColourHistograms],
    fit: Callable[..., Discriminant],
    random: np.random.Generator,
) -> tuple[Discriminant, int]:
    """The collapsed ensemble, and the number of its experts.

    `colours` belong to the first views of `examples`, which are those of the real frames.
    """
    windows, sources, histograms = _background_patches(examples, colours)
    clusters = cluster(histograms, max(len(histograms) // CLASS_SIZE, 1))  # eq. 12
    # With no background at all, as when every sample is partial, one expert has an empty class.
    classes = [members for members in clusters if len(members) >= CLASS_SIZE] or [np.empty(0, int)]
    is_positive = examples.targets > 0
    positives = random.permutation(np.flatnonzero(is_positive))[:_POSITIVES]
    experts = []
    for members in classes:
        drawn = random.permutation(members)[:CLASS_SIZE]
        # Beyond the paper: without near misses and mined windows, boxes land on parts.
        hard = random.permutation(np.flatnonzero(~is_positive))[:_HARD_NEGATIVES]
        shared = np.concatenate([positives, hard])
        tensors = np.concatenate(
            [examples.tensors[shared], examples.pool(windows[drawn], sources[drawn])]
        )
        targets = np.concatenate([examples.targets[shared], np.full(len(drawn), -1)])  # eq. 13
        experts.append(fit(tensors, targets, _RANK, rounds=2))
    return _weighted(experts, examples), len(experts)


def _background_patches(
    examples: Examples, colours: Sequence[ColourHistograms]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Windows that show no object, the numbers of their views, and their histograms (eq. 11)."""
    views = examples.views[: len(colours)]
    areas = np.array([math.prod(view.map.shape) for view in views])
    counts = areas / areas.sum() * PATCHES_A_FRAME * len(set(colours))
    patches = []
    for source, (view, histograms) in enumerate(zip(views, colours, strict=True)):
        count = round(counts[source])
        windows = examples.random_windows(view, 2 * count)
        windows = windows[view.targets(windows) == -1][:count]
        patches.append(
            (windows, np.full(len(windows), source), histograms.of(view.map.to_pixels(windows)))
        )
    all_windows, sources, all_histograms = map(np.concatenate, zip(*patches, strict=True))
    return all_windows, sources, all_histograms.astype(np.float32)


def _weighted(experts: Sequence[Discriminant], examples: Examples) -> Discriminant:
    """The α of eq. 9, by ridge regression on all examples, starting from equal votes."""
    filters = np.stack([expert.tensor.ravel() for expert in experts])
    votes = (examples.tensors.reshape(len(examples.tensors), -1) @ filters.T).astype(float)
    mean, count = votes.mean(axis=0), len(experts)
    votes -= mean
    errors = examples.targets - votes.mean(axis=1)
    gram = votes.T @ votes / len(votes) + _WEIGHT_RIDGE * np.eye(count)
    weights = 1 / count + np.linalg.solve(gram, votes.T @ errors / len(votes))
    return replace(collapse(experts, weights), bias=float(examples.targets.mean() - weights @ mean))


def _memberships(image: np.ndarray) -> np.ndarray:
    """(height, width, 22): each pixel's share in 4 greys, and in 6 hues as dark, pale and vivid."""
    pixels = image.astype(np.float32) / 255
    hue = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)[..., :1] / 360
    intensity = pixels.mean(axis=2, keepdims=True)
    saturation = 1 - pixels.min(axis=2, keepdims=True) / (intensity + 1e-6)
    # Hue means little near grey and near black.
    coloured = np.clip(saturation / 0.2, 0, 1) * np.clip(intensity / 0.1, 0, 1)
    greys = np.maximum(1 - np.abs(intensity * (_GREYS - 1) - np.arange(_GREYS)), 0)
    turns = (hue * _HUES - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2
    hues = coloured * np.maximum(1 - np.abs(turns), 0)
    light = np.clip(2 * intensity, 0, 1)
    kinds = 1 - light, light * (1 - saturation), light * saturation
    return np.concatenate(
        [(1 - coloured) * greys, *(hues * kind for kind in kinds)], axis=2, dtype=float
    )
