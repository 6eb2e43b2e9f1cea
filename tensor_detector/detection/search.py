"""Finds every taught object in a frame."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from tensor_detector.boxes import Box, Detection
from tensor_detector.detection.correlation import FilterBank, Transforms
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.peaks import find_peaks
from tensor_detector.detection.threads import limited_threads
from tensor_detector.detection.windows import filter_bank, ious, window_shapes, windows_at
from tensor_detector.features.maps import FeatureMap, Features

DEFAULT_THRESHOLD = 0.5
_WINDOWS = 400
_RIVAL = 0.3


class Scanner:
    def __init__(self, features: Features, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        self.shapes = window_shapes(features, ensemble.grid, ensemble.taught)
        self._banks: dict[int, tuple[tuple[int, int], FilterBank]] = {}

    def responses(self, level: int, cells: FeatureMap, transforms: Transforms) -> np.ndarray:
        e = self.ensemble
        if level not in self._banks or self._banks[level][0] != cells.shape:
            self._banks[level] = (
                cells.shape,
                filter_bank(e.grid, e.spatial, self.shapes[level], cells.shape),
            )
        constant = e.bias + e.spatial.sum(axis=(1, 2)) @ (e.directions @ cells.mean)
        return self._banks[level][1].correlate(cells.project(e.directions), transforms) + constant

    def peaks(
        self, maps: Mapping[int, FeatureMap], transforms: Transforms, floor: float
    ) -> tuple[np.ndarray, np.ndarray]:
        windows, values = [], []
        for level, shapes in self.shapes.items():
            responses = self.responses(level, maps[level], transforms).ravel()
            count = min(_WINDOWS, len(responses))
            best = np.argpartition(responses, -count)[-count:]
            windows.append(maps[level].to_pixels(windows_at(best, shapes, maps[level].shape)))
            values.append(responses[best])
        return find_peaks(np.concatenate(windows), np.concatenate(values), floor)


def _score(response: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-4 * (response - 0.1)))


class Search:
    """Not thread-safe: one thread sets the ensembles and detects."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._transforms = Transforms()
        self._scanners: dict[str, Scanner] = {}

    def set_ensembles(self, ensembles: Mapping[str, Ensemble]) -> None:
        kept = {scanner.ensemble: scanner for scanner in self._scanners.values()}
        self._scanners = {
            name: kept.get(e) or Scanner(self._features, e) for name, e in ensembles.items()
        }

    def detect(self, frame: np.ndarray, min_score: float = DEFAULT_THRESHOLD) -> list[Detection]:
        if not self._scanners:
            return []
        with limited_threads(self._features.threads):
            maps = self._features.pyramid(
                frame, list({level for s in self._scanners.values() for level in s.shapes})
            )
            peaks = {
                name: s.peaks(maps, self._transforms, -np.inf if min_score < 0.3 else -0.2)
                for name, s in self._scanners.items()
            }
        names = [name for name, (windows, _) in peaks.items() for _ in windows]
        windows, responses = (
            np.concatenate(column) for column in zip(*peaks.values(), strict=True)
        )
        beaten = ((ious(windows, windows) > 0.5) & (responses > responses[:, None])).any(axis=1)
        scores = _score(responses - _RIVAL * beaten)
        found = [
            Detection(name, Box(*map(float, Box(x - w / 2, y - h / 2, w, h).inside(frame))), score)
            for name, (x, y, w, h), score in zip(
                names, windows.tolist(), scores.tolist(), strict=True
            )
            if score >= min_score
        ]
        return sorted(found, key=lambda detection: -detection.score)

    def response_map(self, frame: np.ndarray, name: str) -> np.ndarray:
        scanner = self._scanners[name]
        maps = self._features.pyramid(frame, list(scanner.shapes))
        best = [
            scanner.responses(level, cells, self._transforms).max(axis=0)
            for level, cells in maps.items()
        ]
        return _score(np.max([cv2.resize(b, best[0].shape[::-1]) for b in best], axis=0)).astype(
            np.float32
        )
