"""Competition between objects, settled at detection, so that teaching one never changes another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tensor_detector.detection.likeness import Likeness
from tensor_detector.detection.windows import areas, ious, shared_areas

_RIVALS = 9  # the most alike; bounds the work however many objects there are
_RIVAL_PROTOTYPES = 48  # the most typical, of each
_RIDGE = 0.03  # small: look-alikes differ in little
_DUEL_WEIGHT = 0.7  # a vote wholly for a rival sinks even the clearest view
_SAME_BOX = 0.5  # IoU
_SAME_BOX_WEIGHT = 3.0  # a clear loser falls below the threshold, and a tie keeps both
_PART = 0.8  # the share of a box that lies within a better one
_MAX_PART_PENALTY = 0.1  # small, since one object can stand in front of another


class Rivals:
    """Tells each object from those that look most like it, by regression on their prototypes."""

    def __init__(self, objects: Sequence[Likeness] = (), earlier: Rivals | None = None) -> None:
        self._objects = list(objects)
        self._centres = np.array([each.prototypes.mean(axis=0) for each in objects])
        # By object: its contestants, and the slopes and intercepts of their votes.
        self._duels: dict[Likeness, tuple[list[Likeness], np.ndarray, np.ndarray]] = {}
        self._earlier = earlier._duels if earlier else {}

    def penalties(self, own: Likeness, descriptors: np.ndarray) -> np.ndarray:
        """Zero where the descriptors are more like `own` than like any rival."""
        if len(self._objects) < 2:
            return np.zeros(len(descriptors))
        if own not in self._duels:
            contestants = self._contestants(own)
            duel = self._earlier.get(own)
            self._duels[own] = (
                duel if duel and duel[0] == contestants else (contestants, *_duel(contestants))
            )
        _, slopes, intercepts = self._duels[own]
        votes = descriptors @ slopes + intercepts
        return _DUEL_WEIGHT * (votes.max(axis=1) - votes[:, 0])

    def _contestants(self, own: Likeness) -> list[Likeness]:
        index = self._objects.index(own)
        distances = np.linalg.norm(self._centres - self._centres[index], axis=1)
        distances[index] = -1
        return [self._objects[i] for i in np.argsort(distances, kind="stable")[: 1 + _RIVALS]]


def box_penalties(windows: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """What each window loses to a better one, of another object, that claims the same place."""
    gaps = np.maximum(margins - margins[:, None], 0)
    same = _SAME_BOX_WEIGHT * gaps * (ious(windows, windows) > _SAME_BOX)
    within = shared_areas(windows[:, None], windows) > _PART * areas(windows)[:, None]
    part = np.minimum(gaps, _MAX_PART_PENALTY) * within
    return np.maximum(same, part).max(axis=1)


def _duel(contestants: Sequence[Likeness]) -> tuple[np.ndarray, np.ndarray]:
    own, *rivals = contestants
    groups = [
        np.vstack([own.prototypes, own.pins[own.pulls > 0]]),
        *(rival.prototypes[:_RIVAL_PROTOTYPES] for rival in rivals),
    ]
    labels = np.repeat(np.eye(len(groups), dtype=np.float32), list(map(len, groups)), axis=0)
    points = np.concatenate(groups)
    mean = points.mean(axis=0)
    points -= mean
    gram = points @ points.T
    gram.flat[:: len(gram) + 1] += _RIDGE
    slopes = points.T @ np.linalg.solve(gram, labels - labels.mean(axis=0))
    return slopes, -mean @ slopes
