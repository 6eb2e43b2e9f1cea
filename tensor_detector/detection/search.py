"""Finds every taught object in a frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from tensor_detector.boxes import Box, Detection, Point
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.fourier import Transforms
from tensor_detector.detection.peaks import distinct
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.rating import rate
from tensor_detector.detection.rivals import Rivals, box_penalties
from tensor_detector.detection.scanner import Scanner
from tensor_detector.detection.threads import limited_threads
from tensor_detector.features.maps import Features

DEFAULT_THRESHOLD = 0.5
_STEEPNESS = 5.0  # of the score over the margin: a clear view of a taught object gets about .8
_BATCH = 64  # objects that share their matrix products, whose results still fit the cache


class Search:
    """Not thread-safe: one thread at a time sets the ensembles and detects."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._transforms = Transforms()
        self._scanners: dict[str, Scanner] = {}
        self._batches: list[tuple[list[str], np.ndarray]] = []
        self._levels = range(0)
        self._rivals = Rivals()

    def set_ensembles(self, ensembles: Mapping[str, Ensemble]) -> None:
        """Replace all objects. The spectra of instances that were there before are kept."""
        kept = {scanner.ensemble: scanner for scanner in self._scanners.values()}
        self._scanners = {
            name: kept.get(ensemble) or Scanner(self._features, ensemble, self._transforms)
            for name, ensemble in ensembles.items()
        }
        names = list(ensembles)
        batches = [names[start : start + _BATCH] for start in range(0, len(names), _BATCH)]
        self._batches = [
            (batch, np.concatenate([ensembles[name].directions for name in batch]))
            for batch in batches
        ]
        self._levels = range(max((s.levels for s in self._scanners.values()), default=0))
        looks = [ensemble.second_look for ensemble in ensembles.values()]
        self._rivals = Rivals([look.likeness for look in looks if look], self._rivals)

    def detect(self, frame: np.ndarray, min_score: float = DEFAULT_THRESHOLD) -> list[Detection]:
        """Best first. A lower `min_score` adds detections, and changes none."""
        if not self._scanners:
            return []
        least = _margin(min_score)
        with limited_threads(self._features.threads):
            pyramid = Pyramid(self._features.pyramid(frame, self._levels))
            found = [each for batch in self._batches for each in self._scan(pyramid, *batch, least)]
        if not found:
            return []
        names, windows, margins = (np.array(column) for column in zip(*found, strict=True))
        if len(self._scanners) > 1:
            margins -= box_penalties(windows, margins)
        detections = []
        for name, (x, y, width, height), score in zip(
            names.tolist(), windows.tolist(), _scores(margins).tolist(), strict=True
        ):
            box = Box.around(Point(x, y), width, height).inside(frame)
            if score >= min_score and box.area:
                detections.append(Detection(name, Box(*map(float, box)), score))
        return sorted(detections, key=lambda detection: -detection.score)

    def response_map(self, frame: np.ndarray, name: str) -> np.ndarray:
        """float32 in 0..1, covering the frame: the best response of any window at each place."""
        scanner = self._scanners[name]
        with limited_threads(self._features.threads):
            maps = self._features.pyramid(frame, range(scanner.levels))
            height, width = maps[0].shape
            best = np.zeros((height, width), np.float32)
            for level in scanner.shapes:
                cells = maps[level]
                scores = _scores(scanner.responses(level, cells).max(axis=0))
                # From the middles of equal tiles of the frame to this level's cells.
                step = np.divide(frame.shape[1::-1], (width, height)) / cells.step
                start = step / 2 - np.divide(cells.origin, cells.step)
                warp = np.column_stack([np.diag(step), start])
                flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                tiles = cv2.warpAffine(
                    scores, warp, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
                )
                np.maximum(best, tiles, out=best)
        return best

    def _scan(
        self, pyramid: Pyramid, names: Sequence[str], directions: np.ndarray, least: float
    ) -> Iterator[tuple[str, np.ndarray, float]]:
        """The name, window and margin of what a batch of objects finds."""
        scanners = [self._scanners[name] for name in names]
        planes = {
            level: pyramid.maps[level].project(directions)
            for level in {level for scanner in scanners for level in scanner.shapes}
        }
        peaks, start = [], 0
        for scanner in scanners:
            own = slice(start, start := start + len(scanner.ensemble.directions))
            peaks.append(scanner.peaks(pyramid, least, {n: planes[n][own] for n in scanner.shapes}))
        for name, scanner, candidates in zip(
            names, scanners, rate(pyramid, peaks, least), strict=True
        ):
            margins, look = candidates.margins, scanner.ensemble.second_look
            if not any(margin >= least for margin in margins.tolist()):
                continue
            if look:
                margins = margins - self._rivals.penalties(look.likeness, candidates.refined)
            for index in distinct(candidates.windows, margins):
                if margins[index] >= least:
                    yield name, candidates.windows[index], float(margins[index])


def _scores(margins: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(_STEEPNESS / 2 * margins)) / 2  # the logistic function, without overflow


def _margin(score: float) -> float:
    if not 0 < score < 1:
        return -math.inf if score <= 0 else math.inf
    return math.log(score / (1 - score)) / _STEEPNESS
