"""From the responses of many windows to a few boxes."""

from __future__ import annotations

import numpy as np

from tensor_detector.detection.windows import shared_areas

MAX_PEAKS = 12
_SAME = 0.3
_NESTED = 0.7
_VOTERS = 0.45
_VOTE_SHARPNESS = 6.0


def find_peaks(
    windows: np.ndarray, responses: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best windows that respond above `floor`, each averaged with those that overlap it."""
    areas = windows[:, 2] * windows[:, 3]
    open_responses = responses.copy()
    peaks, heights = [], []
    while len(peaks) < MAX_PEAKS:
        best = int(open_responses.argmax())
        if not open_responses[best] > floor:
            break
        shared = shared_areas(windows[best, None], windows)[0]
        overlap = shared / (areas + areas[best] - shared)
        votes = np.exp(_VOTE_SHARPNESS * np.minimum(responses - responses[best], 0)) * (
            overlap > _VOTERS
        )
        peaks.append(votes @ windows / votes.sum())
        heights.append(responses[best])
        open_responses[
            (overlap > _SAME) | (shared > _NESTED * np.minimum(areas, areas[best]))
        ] = -np.inf
    return np.array(peaks).reshape(-1, 4), np.array(heights)
