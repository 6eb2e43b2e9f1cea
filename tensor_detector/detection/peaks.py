"""From the responses of many windows to a few boxes."""

from __future__ import annotations

import cv2
import numpy as np

from tensor_detector.detection.windows import ious, nested_shares

MAX_PEAKS = 24
VOTING_DEPTH = 0.4  # windows that respond this much less than their peak have no vote
_VOTE_SHARPNESS = 6.0
_SAME_PEAK = 0.45  # IoU; loose, so that the second look can choose between a part and the whole
_SAME_OBJECT = 0.3  # IoU
_NESTED = 0.7


def find_peaks(
    windows: np.ndarray, responses: np.ndarray, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best windows that respond above `floor`, each averaged with those that it suppresses.

    The windows come best first.
    """
    above = np.count_nonzero(responses > floor)
    corners = windows[:above].copy()
    corners[:, :2] -= corners[:, 2:] / 2
    ranks = list(range(above, 0, -1))  # OpenCV takes no negative scores
    peaks = np.array(cv2.dnn.NMSBoxes(corners.tolist(), ranks, 0, _SAME_PEAK), int).ravel()[
        :MAX_PEAKS
    ]
    near = ious(windows[peaks], windows) > _SAME_PEAK
    depth = responses[peaks, None] - responses
    voters = near & (near.cumsum(axis=0) == 1) & (depth < VOTING_DEPTH)
    voters[np.arange(len(peaks)), peaks] = True
    votes = np.exp(-_VOTE_SHARPNESS * np.abs(depth)) * voters
    return votes @ windows / votes.sum(axis=1, keepdims=True), responses[peaks]


def distinct(windows: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The numbers of the windows that neither overlap nor nest with a better one, best first."""
    if len(windows) < 2:
        return np.arange(len(windows))
    nested = nested_shares(windows, windows) > _NESTED
    clashes = (nested | nested.T | (ious(windows, windows) > _SAME_OBJECT)).tolist()
    kept: list[int] = []
    for index in np.argsort(-margins, kind="stable").tolist():
        if not any(clashes[index][other] for other in kept):
            kept.append(index)
    return np.array(kept)
