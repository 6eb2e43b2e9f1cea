"""What tracks and the classifier do to the detector's output on video.

python -m benchmarks.confirmation
"""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from benchmarks import splices
from benchmarks.protocols import SHOTS, Protocols
from benchmarks.splices import KINDS, VIDEOS, Shot
from benchmarks.tables import print_table
from tensor_detector import Box, Detection, Detector
from tensor_detector.evaluation.metrics import match
from tensor_detector.recognition.appearance import sample_patches
from tensor_detector.recognition.confirmation import Confirmer
from tensor_detector.recognition.verification import Verifier
from tensor_detector.tracking.tracks import MAX_MISSED_FRAMES, Tracker

EAGER_SCORE = 0.3  # a detector that misses less, and leaves more to the classifier
MIN_HITS = 3  # tracking alone reports a track from its third detection on, as SORT does
MIN_OVERLAP = 0.3
STAGES = ("Detector", "Tracking alone", "`objects`")


@dataclass
class Tally:
    truths: int = 0
    hits: int = 0
    switches: int = 0
    false: Counter = field(default_factory=Counter)  # by kind of shot
    _track: int | None = None

    def add(self, shot: Shot, found: Sequence[Detection]) -> None:
        matching = match(found, shot.boxes)
        self.truths += len(shot.boxes)
        self.hits += len(matching.hits)
        self.false[shot.kind] += len(matching.false_alarms)
        for detection, _ in matching.hits:
            self.switches += self._track not in (None, detection.track)
            self._track = detection.track


class OverlapTracker:
    """The usual baseline: a detection takes the id of the last box that it overlaps most."""

    def __init__(self) -> None:
        self._last: list[tuple[Box, int]] = []  # by id: box and frame
        self._now = 0

    def step(self, frame: np.ndarray, detections: Sequence[Detection]) -> list[Detection]:
        self._now += 1
        tracked = []
        for found in detections:
            overlap, track = max(
                (
                    (found.box.iou(box), track)
                    for track, (box, seen) in enumerate(self._last)
                    if 0 < self._now - seen <= MAX_MISSED_FRAMES
                ),
                default=(0, 0),
            )
            if overlap < MIN_OVERLAP:
                track = len(self._last)
            self._last[track : track + 1] = [(found.box, self._now)]
            tracked.append(replace(found, track=track))
        return tracked


@dataclass
class Run:
    """One video through all stages."""

    stages: dict[str, Tally] = field(default_factory=lambda: {stage: Tally() for stage in STAGES})
    by_overlap: Tally = field(default_factory=Tally)
    tracker_seconds: list[float] = field(default_factory=list)
    confirmer_seconds: list[float] = field(default_factory=list)


def follow(frames: Iterable[tuple[Shot, Sequence[Detection]]], classifier: Verifier) -> Run:
    run, hits = Run(), Counter()
    tracker, baseline, confirmer = Tracker(), OverlapTracker(), Confirmer(classifier)
    for shot, found in frames:
        start = time.perf_counter()
        tracked = tracker.step(shot.image, found)
        between = time.perf_counter()
        confirmed = confirmer.step(shot.image, tracked, weak=[])
        run.confirmer_seconds.append(time.perf_counter() - between)
        run.tracker_seconds.append(between - start)
        hits.update(detection.track for detection in tracked)
        lasting = [detection for detection in tracked if hits[detection.track] >= MIN_HITS]
        objects = [one.detection for one in confirmed]
        for stage, reported in zip(STAGES, (tracked, lasting, objects), strict=True):
            run.stages[stage].add(shot, reported)
        run.by_overlap.add(shot, baseline.step(shot.image, found))
    return run


def taught_classifier(protocols: Protocols, video: str) -> Verifier:
    """It knows the video's one object, from the detector's ten samples."""
    verifier, train = Verifier(), protocols.split(video, "train")
    samples = train.samples(train.names[0], SHOTS)
    patches = [sample_patches(sample, verifier.tokeniser) for _, sample in samples]
    verifier.set_objects({train.names[0]: verifier.fit(patches)})
    return verifier


def run_all(protocols: Protocols) -> dict[str, list[Run]]:
    """For each condition, a run of each video."""
    runs: dict[str, list[Run]] = {}
    for video in VIDEOS:
        detector, classifier = protocols.taught(video).detector, taught_classifier(protocols, video)
        for condition, shots, options in (
            ("spliced", splices.spliced, {}),
            (f"spliced, threshold {EAGER_SCORE}", splices.spliced, {"min_score": EAGER_SCORE}),
            ("spliced with decoys", splices.decoyed, {}),
            ("as filmed", splices.plain, {}),
            ("fast pans and blur", splices.panned, {}),
        ):
            frames = (
                (shot, detector.detect(shot.image, **options)) for shot in shots(protocols, video)
            )
            runs.setdefault(condition, []).append(follow(frames, classifier))
    return runs


def stage_row(runs: Sequence[Run], stage: str) -> list[object]:
    tallies = [run.stages[stage] for run in runs]
    false = sum((tally.false for tally in tallies), Counter())
    recall = sum(tally.hits for tally in tallies) / sum(tally.truths for tally in tallies)
    return [stage, f"{100 * recall:.1f}", false.total(), *(false[kind] for kind in KINDS)]


def switches_row(runs: Sequence[Run]) -> list[object]:
    ours, peer = [run.stages[STAGES[0]] for run in runs], [run.by_overlap for run in runs]
    counts = (" + ".join(str(tally.switches) for tally in tallies) for tallies in (ours, peer))
    return [sum(tally.hits for tally in ours), *counts]


def main() -> None:
    cv2.setNumThreads(1)
    runs = run_all(Protocols(Detector))
    print_table(
        "False positives and recall, the three videos together",
        ["Video", "Stage", "Recall %", "False positives", *(f"in {kind}" for kind in KINDS)],
        [[condition, *stage_row(runs[condition], stage)] for condition in runs for stage in STAGES],
    )
    print_table(
        f"Id switches in {' + '.join(VIDEOS)}",
        ["Video", "Frames found", "`Tracker`", "By overlap alone"],
        [[name, *switches_row(runs[name])] for name in runs if not name.startswith("spliced")],
    )
    print_table(
        "Mean ms a frame, one thread",
        ["Video", "`Tracker`", "`Confirmer`"],
        [
            [
                condition,
                f"{1e3 * np.concatenate([run.tracker_seconds for run in own]).mean():.2f}",
                f"{1e3 * np.concatenate([run.confirmer_seconds for run in own]).mean():.1f}",
            ]
            for condition, own in runs.items()
        ],
    )


if __name__ == "__main__":
    main()
