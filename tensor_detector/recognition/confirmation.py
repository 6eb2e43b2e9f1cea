"""Confirms detections over several views: the name of each track, or silence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice

import numpy as np

from tensor_detector.boxes import Box, Detection
from tensor_detector.checks import check_image
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.recognition.classifier import Recognition, ViewClassifier
from tensor_detector.recognition.tracks import MAX_MISSED_FRAMES, Tracker
from tensor_detector.recognition.views import view_of
from tensor_detector.recognition.windows import Glance, Window

_SETTLED_VIEWS = 3  # a track with fewer takes each new view that the budget allows
_SAVED_FRAMES = 40  # unspent budget is kept this long, for a turn to a shelf full of objects
# A pattern less like all of its window than this is looked at straight away. At 0.6, any dark
# thing on a light ground passes for any other.
_CHANGED = 0.8
_GAP_FRAMES = 3  # a track that was unseen for longer may have been found on something else
_BLUR_FRAMES = 6  # how long a changed but blurred track is left to become sharp again
_OVERDUE = 4  # times `recheck_frames`, after which even an unchanged track is looked at
# Two views that get different names are of different things if their cosine is below this.
# At 0.7, an object taught from one box loses its name as it turns.
_OTHER_THING = 0.55
_SAME_BOX = 0.6  # share of the smaller box; such two with one name are an object and its part


@dataclass(frozen=True)
class ConfirmerSettings:
    min_score: float = 0.53  # to be confirmed; above 0.5, since a track gets many tries
    clear_score: float = 0.65  # confirms at once; with less, a track must first last...
    probation_frames: int = 10  # ...this long, which most false detections do not
    window: int = 8  # views kept a track
    crops_a_frame: int = 2  # at most so many are embedded in any one frame...
    mean_crops_a_frame: float = 0.5  # ...and at most so many in the long run
    recheck_frames: int = 15  # between the views of a settled track
    hypotheses: int = 5  # names given with each object

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < math.inf:
                raise UserError(ErrorCode.BAD_SETTING, f"The setting {name} must be above 0.")
        if self.min_score > 1:
            raise UserError(ErrorCode.BAD_SETTING, "The setting min_score must be at most 1.")


@dataclass(frozen=True)
class Confirmed:
    """`hypotheses` are (name, score) pairs, starting with this object's."""

    name: str
    box: Box
    score: float
    track: int
    hypotheses: tuple[tuple[str, float], ...]


class _Need(IntEnum):
    """Why a track's view should be embedded; the most urgent first."""

    FIRST_VIEW = 0
    CHANGED = 1
    UNSETTLED = 2
    RECHECK = 3


@dataclass
class _Evidence:
    """What is known of one track. Times are frame numbers."""

    window: Window
    seen: int
    checked: int
    sharp: int
    frames: int = 0  # in which it was detected
    was_lost: bool = False  # since it was checked
    disputed: bool = False  # the last view, on its own, is of another taught object
    verdict: Recognition = field(default_factory=lambda: Recognition(None, {}))


class Confirmer:
    """Follows one camera. The detections' own names are not trusted, and need not be ours."""

    def __init__(
        self, classifier: ViewClassifier, settings: ConfirmerSettings | None = None
    ) -> None:
        self._classifier = classifier
        self._settings = settings or ConfirmerSettings()
        self._tracker = Tracker()
        self._revision = classifier.revision
        self.reset()

    def reset(self) -> None:
        """Forget all tracks, as after a jump in time."""
        self._tracker.reset()
        self._evidence: dict[int, _Evidence] = {}
        self._now = 0
        self._credit = math.inf

    def step(self, frame: np.ndarray, detections: Sequence[Detection]) -> list[Confirmed]:
        """The detections that are taught objects, under the names that their views give them."""
        check_image(frame)
        self._now += 1
        tracked = self._tracked(frame, detections)
        self._evidence = {
            track: evidence
            for track, evidence in self._evidence.items()
            if self._now - evidence.seen <= MAX_MISSED_FRAMES + 1
        }
        if not self._classifier.names:
            return []
        if self._revision != self._classifier.revision:
            self._revision = self._classifier.revision
            for evidence in self._evidence.values():
                if evidence.window:
                    evidence.verdict = self._judge(evidence.window.vectors)
        self._gather_views(frame, tracked)
        confirmed: list[Confirmed] = []
        for track, found in tracked.items():
            evidence = self._evidence[track]
            name, ranked = evidence.verdict.name, tuple(evidence.verdict.scores.items())
            if name and self._has_proved(evidence) and not _repeats(confirmed, name, found.box):
                confirmed.append(Confirmed(name, found.box, ranked[0][1], track, ranked))
        return confirmed

    def _has_proved(self, evidence: _Evidence) -> bool:
        return (
            evidence.frames >= self._settings.probation_frames
            or max(evidence.verdict.scores.values()) >= self._settings.clear_score
        )

    def _tracked(self, frame: np.ndarray, detections: Sequence[Detection]) -> dict[int, Detection]:
        """By track, the surest first; without those whose box shows nothing."""
        usable = [
            found
            for found in detections
            if all(map(math.isfinite, found.box)) and view_of(frame, found.box).size
        ]
        usable.sort(key=lambda found: -found.score)
        if not usable or len({found.track for found in usable} - {None}) < len(usable):
            usable = self._tracker.step(frame, usable)
        return {found.track: found for found in usable if found.track is not None}

    def _gather_views(self, frame: np.ndarray, tracked: dict[int, Detection]) -> None:
        now, settings = self._now, self._settings
        wanted = []
        for track, found in tracked.items():
            if track not in self._evidence:
                self._evidence[track] = _Evidence(Window(settings.window), now, now, now)
            evidence, crop = self._evidence[track], view_of(frame, found.box)
            glance = Glance.at(crop)
            evidence.was_lost |= now - evidence.seen > _GAP_FRAMES + 1
            evidence.seen, evidence.frames = now, evidence.frames + 1
            if not (evidence.window and evidence.window.is_blurred(glance)):
                evidence.sharp = now
            if (need := self._need(evidence, glance)) is not None:
                wanted.append((need, evidence, glance, crop))
        # Waiting adds urgency, so that a stream of new tracks cannot starve the rechecks.
        wanted.sort(key=lambda want: want[0] - (now - want[1].checked) / settings.recheck_frames)

        most = max(_SAVED_FRAMES * settings.mean_crops_a_frame, 1)
        self._credit = min(self._credit + settings.mean_crops_a_frame, most)
        for _, evidence, glance, crop in wanted[: min(int(self._credit), settings.crops_a_frame)]:
            self._credit -= 1
            self._add_view(evidence, glance, self._classifier.embedder.embed([crop])[0])

    def _need(self, evidence: _Evidence, glance: Glance) -> _Need | None:
        window, waited = evidence.window, self._now - evidence.checked
        if not window:
            return _Need.FIRST_VIEW
        if 0 < self._now - evidence.sharp <= _BLUR_FRAMES:
            return None
        if window.likeness(glance) < _CHANGED or (evidence.was_lost and window.is_new(glance)):
            return _Need.CHANGED
        is_new = evidence.sharp == self._now and window.is_new(glance)
        is_settled = len(window) >= min(_SETTLED_VIEWS, self._settings.window)
        if is_new and (not is_settled or window.is_outdone(glance)):
            return _Need.UNSETTLED
        patience = self._settings.recheck_frames * (1 if is_new or evidence.disputed else _OVERDUE)
        return _Need.RECHECK if waited >= patience else None

    def _add_view(self, evidence: _Evidence, glance: Glance, vector: np.ndarray) -> None:
        window, held = evidence.window, evidence.verdict.name
        alone = self._judge(vector[None]).name if window else None
        if alone != held:
            # The id may have slid onto something else, which the old views must not vouch for.
            window.keep_like(vector, _OTHER_THING)
        evidence.disputed = bool(alone and held and alone != held)
        if evidence.disputed:
            window.drop_oldest()  # A look-alike that lies still adds no views to outvote them.
        window.add(glance, vector)
        evidence.checked, evidence.was_lost = self._now, False
        evidence.verdict = self._judge(window.vectors)

    def _judge(self, vectors: np.ndarray) -> Recognition:
        """The classifier's answer, by our threshold and with our number of hypotheses."""
        scores = self._classifier.classify_vectors(vectors).scores
        best = next(iter(scores))
        return Recognition(
            best if scores[best] >= self._settings.min_score else None,
            dict(islice(scores.items(), self._settings.hypotheses)),
        )


def _repeats(confirmed: list[Confirmed], name: str, box: Box) -> bool:
    return any(
        other.name == name
        and other.box.intersection(box).area > _SAME_BOX * min(other.box.area, box.area)
        for other in confirmed
    )
