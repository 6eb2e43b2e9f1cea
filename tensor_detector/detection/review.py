"""Collapses an object's experts, and adjusts the result on some of its own lessons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tensor_detector.detection.ensemble import Ensemble, Expert, SecondLook
from tensor_detector.detection.experts import ExpertTrainer
from tensor_detector.detection.frames import HARMLESS_MARGIN, HIT, Frame
from tensor_detector.detection.likeness import Likeness
from tensor_detector.detection.pins import pinned
from tensor_detector.detection.rating import rate
from tensor_detector.detection.refinement import Refiner
from tensor_detector.detection.scanner import Scanner
from tensor_detector.detection.weighting import fitted_weights
from tensor_detector.detection.windows import best_iou, jittered
from tensor_detector.features.grid import Grid

_NEAR_MISSES = 32  # a frame
_NEAR_MISS_JITTER, _NEAR_MISS_IOU = 0.2, 0.35  # about as far off as a peak can be
_CLUTTER_PEAKS = 6  # a picture
_HANDICAP_SHARE = 0.3  # about the slope of false alarms in photographs over those in clutter
_USUAL_MARGIN = 0.35  # of a taught view; the best of clutter is usually as far below zero
_AMPLE_MARGIN = 0.57  # more room than this for new views would only let in false alarms
_DOUBT = 2  # frames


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
            if len(looks) > 1:
                refiner = self._adjusted(refiner)
            look = SecondLook(refiner, Likeness.union([e.likeness for e in looks], self._shares))
            covariance = self._trainer.clutter_statistics.covariance
        collapsed = partial(Ensemble.of, self._grid, self._experts)
        ensemble = collapsed(self._shares, 0.0, look, covariance)
        corrected = any(frame.lesson.correction for frame in self._frames)
        if corrected:
            scanner = self._scanner(ensemble)
            weights, shift = fitted_weights(scanner, self._experts, self._shares, self._frames)
            ensemble = collapsed(weights, shift, look, covariance)
        if look:
            look = replace(look, handicap=self._handicap(ensemble))
            if corrected:
                scanner = self._scanner(replace(ensemble, second_look=look))
                look = replace(look, likeness=pinned(scanner, look.likeness, self._frames))
            ensemble = replace(ensemble, second_look=look)
        scanner = self._scanner(ensemble)
        wrong = [frame for frame in self._frames if not frame.comes_out_right(scanner)]
        return ensemble, frozenset(frame.lesson.digest for frame in wrong)

    def _scanner(self, ensemble: Ensemble) -> Scanner:
        return Scanner(self._trainer.features, ensemble, self._trainer.transforms)

    def _adjusted(self, refiner: Refiner) -> Refiner:
        """A mean of refiners is timid, since each is at a loss in the others' contexts."""
        inputs, windows, boxes = [], [], []
        for frame in self._frames:
            random = frame.random()
            box = random.permutation(frame.boxes)[:1]
            near = jittered(box, _NEAR_MISSES, _NEAR_MISS_JITTER, random)
            near = near[best_iou(near, box) > _NEAR_MISS_IOU]
            inputs.append(frame.pyramid.tensors(self._grid, near) @ refiner.directions.T)
            windows.append(near)
            boxes.append(np.repeat(box, len(near), axis=0))
        if not sum(map(len, windows)):
            return refiner
        return refiner.adjusted(*map(np.concatenate, (inputs, windows, boxes)))

    def _handicap(self, ensemble: Ensemble) -> float:
        """Moves the threshold with the margins of clutter, and with those of the object itself."""
        scanner, false, true = self._scanner(ensemble), [], []
        for pyramid in self._trainer.unseen_clutter:
            peaks = scanner.peaks(pyramid, -np.inf).best(_CLUTTER_PEAKS)
            false.append(rate(pyramid, [peaks], -np.inf)[0].margins.max())
        # A correction is a hard case, for which the threshold should not drop everywhere.
        for frame in (frame for frame in self._frames if not frame.lesson.correction):
            found = frame.scan(scanner, HARMLESS_MARGIN)
            if (hits := best_iou(found.windows, frame.boxes) >= HIT).any():
                true.append(found.margins[hits].max())
        # A few frames flatter the ensemble that was made from them, and so count for less.
        trust, own = len(true) / (len(true) + _DOUBT), np.mean(true or [0])
        lead = trust * (own - _USUAL_MARGIN)
        surplus = trust * max(own - _AMPLE_MARGIN, 0)
        return float(_HANDICAP_SHARE * (np.mean(false) + _USUAL_MARGIN + lead) + surplus)
