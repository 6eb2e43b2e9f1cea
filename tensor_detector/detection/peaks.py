"""From the responses of many windows to a few boxes."""

from __future__ import annotations

import cv2
import numpy as np

from tensor_detector.detection.windows import areas, shared_areas

_MAX_PEAKS = 24  # an object and frame, which also bounds the instances that are found
_SAME_PEAK = 0.45  # IoU; loose, so that the second look can choose between a part and the whole
_SAME_OBJECT = 0.3  # IoU
_NESTED = 0.7  # the share of a box within another at which it counts as a part


def find_peaks(windows: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The numbers of the best windows, less those that nearly coincide with a better one."""
    order = (-responses).argsort(kind="stable")
    boxes = windows[order]
    boxes[:, :2] -= boxes[:, 2:] / 2
    ranks = np.arange(len(order), 0, -1, dtype=np.float32)  # OpenCV takes no negative scores
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), ranks.tolist(), 0, _SAME_PEAK)
    return order[np.array(kept, int).ravel()[:_MAX_PEAKS]]


def distinct(windows: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The numbers of the windows that neither overlap nor nest with a better one, best first."""
    if len(windows) < 2:
        return np.arange(len(windows))
    clashes = _clash(windows[:, None], windows).tolist()
    kept: list[int] = []
    for index in np.argsort(-margins, kind="stable").tolist():
        if not any(clashes[index][other] for other in kept):
            kept.append(index)
    return np.array(kept)


def overshadowed(
    windows: np.ndarray, margins: np.ndarray, owners: np.ndarray, lead: float
) -> np.ndarray:
    """Whether each window overlaps or nests with one of its owner's that leads by over `lead`."""
    worse, better = ((owners == owners[:, None]) & (margins > margins[:, None] + lead)).nonzero()
    beaten = np.zeros(len(windows), bool)
    beaten[worse[_clash(windows[worse], windows[better])]] = True
    return beaten


def _clash(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared, a, b = shared_areas(first, second), areas(first), areas(second)
    return shared > np.minimum(_NESTED * np.minimum(a, b), _SAME_OBJECT * (a + b - shared))
