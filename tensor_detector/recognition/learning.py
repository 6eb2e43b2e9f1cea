"""From samples to appearances: a pure function, with the previous appearances as its cache."""

from collections.abc import Callable, Sequence
from itertools import islice, zip_longest

from tensor_detector.detection.training.samples import TrainingSample
from tensor_detector.recognition.appearance import Appearance, SamplePatches
from tensor_detector.recognition.verification import Verifier

_MAX_TAUGHT = 40  # samples of an object, besides its corrections; each costs five network passes


class AppearanceFitter:
    """`patches_of` does the slow part for one sample, and may keep its results."""

    def __init__(
        self, verifier: Verifier, patches_of: Callable[[TrainingSample], SamplePatches]
    ) -> None:
        self._verifier, self._patches_of = verifier, patches_of
        self._known: dict[tuple[str, ...], Appearance | None] = {}

    def update(self, samples: Sequence[TrainingSample]) -> dict[str, Appearance]:
        """For every object that has a box, from all samples of all objects, oldest first."""
        by_name: dict[str, list[TrainingSample]] = {}
        for sample in samples:
            by_name.setdefault(sample.name, []).append(sample)
        known, appearances = {}, {}
        for name, own in by_name.items():
            key = tuple(sample.digest for sample in own)
            known[key] = appearance = self._known[key] if key in self._known else self._fit(own)
            if appearance:
                appearances[name] = appearance
        self._known = known
        return appearances

    def _fit(self, samples: Sequence[TrainingSample]) -> Appearance | None:
        """From the corrections, and from samples of all experts in turn, the newest first."""
        by_expert: dict[str, list[TrainingSample]] = {}
        for sample in reversed(samples):
            if not sample.correction:
                by_expert.setdefault(sample.expert, []).append(sample)
        # By digest, which spreads the choice over a long walk round the object.
        turns = zip_longest(*(sorted(own, key=lambda x: x.digest) for own in by_expert.values()))
        patches = (self._patches_of(sample) for turn in turns for sample in turn if sample)
        chosen = list(islice((each for each in patches if len(each["tokens"])), _MAX_TAUGHT))
        chosen += [self._patches_of(sample) for sample in samples if sample.correction]
        return self._verifier.fit(chosen) if any(len(x["inside"]) for x in chosen) else None
