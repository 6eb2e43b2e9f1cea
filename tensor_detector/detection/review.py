"""Runs an ensemble on its own lessons, and adjusts it until they come out right.

As one more equal vote among twenty experts, a correction would change nothing. So the weights and
the bias are refitted first; what no weighting can mend is left to pins, which act only on windows
that look like the corrected one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tensor_detector.detection.ensemble import Ensemble, Expert, SecondLook
from tensor_detector.detection.examples import TIGHT_JITTER
from tensor_detector.detection.experts import ExpertTrainer
from tensor_detector.detection.lessons import Lesson, content_seed
from tensor_detector.detection.likeness import Likeness, pin_kernel
from tensor_detector.detection.peaks import distinct
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.refinement import Refiner
from tensor_detector.detection.scanner import Candidates, Scanner
from tensor_detector.detection.views import View
from tensor_detector.detection.windows import best_iou, ious, jittered
from tensor_detector.features.grid import Grid

_HIT = 0.5  # IoU
_HANDICAP_SHARE = 0.3  # about the slope of false alarms in photographs over those in clutter
_USUAL_MARGIN = 0.35  # of a taught view; the best of clutter is usually as far below zero
_DOUBT = 2  # frames
_LEAST_MARGIN = -0.3  # candidates below this are no danger, unless they are the object
_FALSE_PEAKS = 6  # a frame
_COPIES = 4  # of each box
_RESPONSE_MARGIN = 0.3  # responses to the object should exceed this, and others stay below minus it
_CORRECTION_WEIGHT = 10.0  # against an earlier lesson
_STIFFNESS = 2.0  # how firmly the weights keep to each expert's share of the frames
_WEIGHT_STEPS = 300
_CORRECTED_MARGIN = 0.3  # wide, so that the neighbouring frames come out right too
_KEPT_MARGIN = 0.05
_MAX_PULL = 3.0  # beyond this two lessons contradict each other
_PIN_ROUNDS = 4
_PIN_SWEEPS = 60


@dataclass(frozen=True, eq=False)
class Frame:
    lesson: Lesson
    views: Sequence[View]

    @property
    def pyramid(self) -> Pyramid:
        return Pyramid({view.level: view.map for view in self.views})

    @property
    def boxes(self) -> np.ndarray:
        return self.views[0].map.to_pixels(self.views[0].boxes)

    @property
    def negatives(self) -> np.ndarray:
        return self.views[0].map.to_pixels(self.views[0].negatives)

    def are_false(self, windows: np.ndarray) -> np.ndarray:
        known = ~np.isnan(self.views[0].targets(self.views[0].map.to_cells(windows)))
        return known & (best_iou(windows, self.boxes) < _HIT)


class Review:
    def __init__(
        self,
        trainer: ExpertTrainer,
        grid: Grid,
        experts: Sequence[Expert],
        frames: Sequence[Frame],
    ) -> None:
        self._trainer = trainer
        self._grid, self._experts, self._frames = grid, experts, frames
        counts = np.array([expert.frames for expert in experts])
        self._shares = counts / counts.sum()

    def settle(self) -> tuple[Ensemble, frozenset[str]]:
        """The ensemble, and the digests of the lessons that still come out wrong."""
        looks = [expert.second_look for expert in self._experts if expert.second_look]
        look = covariance = None
        if looks:
            refiner = Refiner.mean([each.refiner for each in looks], self._shares)
            look = SecondLook(refiner, Likeness.union([e.likeness for e in looks], self._shares))
            covariance = self._trainer.clutter_statistics.covariance
        collapsed = partial(Ensemble.of, self._grid, self._experts)
        ensemble = collapsed(self._shares, 0.0, look, covariance)
        corrected = any(frame.lesson.correction for frame in self._frames)
        if corrected:
            ensemble = collapsed(*self._weights(ensemble), look, covariance)
        if look:
            look = replace(look, handicap=self._handicap(ensemble))
            if corrected:
                scanner = self._scanner(replace(ensemble, second_look=look))
                look = replace(look, likeness=self._pinned(scanner, look.likeness))
            ensemble = replace(ensemble, second_look=look)
        scanner = self._scanner(ensemble)
        wrong = [
            frame
            for frame in self._frames
            if not _is_right(frame, _scan(scanner, frame.pyramid, 0))
        ]
        return ensemble, frozenset(frame.lesson.digest for frame in wrong)

    def _scanner(self, ensemble: Ensemble) -> Scanner:
        return Scanner(self._trainer.features, ensemble, self._trainer.transforms)

    def _handicap(self, ensemble: Ensemble) -> float:
        """Moves the threshold with the margins of clutter, and with those of the object itself."""
        scanner, false, true = self._scanner(ensemble), [], []
        for pyramid in self._trainer.unseen_clutter:
            windows, responses = (found[:_FALSE_PEAKS] for found in scanner.peaks(pyramid, -np.inf))
            false.append(scanner.rate(pyramid, windows, responses, -np.inf).margins.max())
        for frame in self._frames:
            found = _scan(scanner, frame.pyramid, _LEAST_MARGIN)
            if (hits := best_iou(found.windows, frame.boxes) >= _HIT).any():
                true.append(found.margins[hits].max())
        # A few frames flatter the ensemble that was made from them, and so count for less.
        lead = (sum(true) - _USUAL_MARGIN * len(true)) / (len(true) + _DOUBT)
        return float(_HANDICAP_SHARE * (np.mean(false) + _USUAL_MARGIN + lead))

    def _weights(self, ensemble: Ensemble) -> tuple[np.ndarray, float]:
        """The α of eq. 9, and a shift of the bias, by hinge loss on boxes and false peaks."""
        scanner = self._scanner(ensemble)
        filters = np.stack([expert.discriminant.tensor.ravel() for expert in self._experts])
        biases = np.array([expert.discriminant.bias for expert in self._experts])
        signed, importance = [], []
        for frame in self._frames:
            random, pyramid = (
                np.random.default_rng(content_seed(frame.lesson.digest)),
                frame.pyramid,
            )
            peaks, _ = scanner.peaks(pyramid, _LEAST_MARGIN)
            wanted = jittered(frame.boxes, _COPIES, TIGHT_JITTER, random)
            unwanted = np.vstack(
                [
                    peaks[frame.are_false(peaks)][:_FALSE_PEAKS],
                    jittered(frame.negatives, _COPIES, TIGHT_JITTER, random),
                ]
            )
            for sign, windows in ((1, wanted), (-1, unwanted)):
                tensors = pyramid.tensors(self._grid, windows).reshape(-1, filters.shape[1])
                signed.append(
                    sign * np.column_stack([tensors @ filters.T + biases, np.ones(len(windows))])
                )
                weight = _CORRECTION_WEIGHT if frame.lesson.correction else 1.0
                importance += [weight / max(len(windows), 1)] * len(windows)
        solution = _least_violation(
            np.concatenate(signed), np.array(importance), np.append(self._shares, 0)
        )
        return solution[:-1], float(solution[-1])

    def _pinned(self, scanner: Scanner, likeness: Likeness) -> Likeness:
        """Adds the candidates that are wrong as constraints, until none is left."""
        scans = [
            _scan(scanner, frame.pyramid, -np.inf if frame.lesson.correction else _LEAST_MARGIN)
            for frame in self._frames
        ]
        demands: dict[tuple[int, int], float] = {}
        for _ in range(_PIN_ROUNDS):
            before = len(demands)
            for number, (frame, found) in enumerate(zip(self._frames, scans, strict=True)):
                margins = found.margins + likeness.pull(found.descriptors)
                for index, demand in _unmet(frame, found.windows, margins):
                    demands.setdefault((number, index), demand)
            if len(demands) == before:
                break
            pins = np.stack([scans[number].descriptors[index] for number, index in demands])
            margins = np.array([scans[number].margins[index] for number, index in demands])
            pulls = _pulls(pin_kernel(pins, pins), np.array([*demands.values()]), margins)
            likeness = replace(likeness, pins=pins[pulls != 0], pulls=pulls[pulls != 0])
        return likeness


def _scan(scanner: Scanner, pyramid: Pyramid, least: float) -> Candidates:
    return scanner.rate(pyramid, *scanner.peaks(pyramid, least), least)


def _is_right(frame: Frame, found: Candidates) -> bool:
    kept = distinct(found.windows, found.margins)
    windows = found.windows[kept[found.margins[kept] >= 0]]
    return bool(
        (best_iou(frame.boxes, windows) >= _HIT).all() and not frame.are_false(windows).any()
    )


def _unmet(frame: Frame, windows: np.ndarray, margins: np.ndarray) -> Iterator[tuple[int, float]]:
    """Candidates on the wrong side of their margin, each with the margin that it should have."""
    wanted = _CORRECTED_MARGIN if frame.lesson.correction else _KEPT_MARGIN
    ranking = margins.copy()
    for overlaps in ious(frame.boxes, windows):
        if (overlaps >= _HIT).any():
            best = int(np.argmax(np.where(overlaps >= _HIT, margins + overlaps, -np.inf)))
            ranking[best] = max(margins[best], wanted)
            if margins[best] < wanted:
                yield best, wanted
    shown = distinct(windows, ranking)
    for index in shown[frame.are_false(windows[shown]) & (margins[shown] > -wanted)]:
        yield int(index), -wanted


def _least_violation(signed: np.ndarray, importance: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Accelerated projected gradient descent. All but the last unknown, the bias, stay positive."""
    curvature = np.linalg.norm(signed * np.sqrt(importance)[:, None], 2) ** 2 + _STIFFNESS
    momentum = 1 - 2 / (np.sqrt(curvature / _STIFFNESS) + 1)
    solution = ahead = prior
    for _ in range(_WEIGHT_STEPS):
        shortfalls = np.maximum(_RESPONSE_MARGIN - signed @ ahead, 0)
        step = (
            ahead + ((importance * shortfalls) @ signed - _STIFFNESS * (ahead - prior)) / curvature
        )
        step[:-1] = np.maximum(step[:-1], 0)
        solution, ahead = step, step + momentum * (step - solution)
    return solution


def _pulls(kernel: np.ndarray, demands: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The gentlest pulls that meet the demands: a kernel machine's dual, by coordinate ascent."""
    pulls = np.zeros(len(demands))
    for _ in range(_PIN_SWEEPS):
        for index, demand in enumerate(demands):
            pull = pulls[index] + demand - margins[index] - kernel[index] @ pulls
            pulls[index] = (
                min(max(pull, 0), _MAX_PULL) if demand > 0 else max(min(pull, 0), -_MAX_PULL)
            )
    return pulls
