"""From samples to models: a pure function, with the previous models as its cache."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from tensor_detector.detection.ensemble import Expert
from tensor_detector.detection.model import ObjectModel
from tensor_detector.detection.training.calibration import calibrated_ensemble
from tensor_detector.detection.training.experts import ExpertFitter
from tensor_detector.detection.training.samples import TrainingSample, content_key
from tensor_detector.detection.training.validation import ValidationFrame
from tensor_detector.features.grid import Grid
from tensor_detector.features.maps import Features
from tensor_detector.threads import limited_threads

# An expert of more frames is learnt in parts, so time grows linearly, and memory not at all.
_FRAMES_A_PART = 16
_FRAMES_A_SEMANTIC_PART = 40
_BORROWED_FRAMES = 3  # for a part that has no box of its own
# What calibration looks at, so that the hundredth expert costs what the tenth did.
_VALIDATED_CORRECTIONS = 32
_VALIDATED_SAMPLES = 24


class ModelFitter:
    """`orthogonal` makes each expert's terms completely orthogonal, as in the paper."""

    def __init__(self, features: Features, orthogonal: bool = False) -> None:
        self._features = features
        self._recipe = features.expert_fingerprint, orthogonal
        self._experts = ExpertFitter(features, orthogonal)

    def update(
        self, samples: Sequence[TrainingSample], models: Mapping[str, ObjectModel]
    ) -> dict[str, ObjectModel]:
        """A model for every object that has a box, from all samples of all objects, oldest first.

        `models` only saves work: a model that is up to date comes back as it is, under any name.
        """
        by_name: dict[str, list[TrainingSample]] = {}
        for sample in samples:
            by_name.setdefault(sample.name, []).append(sample)
        known = {model.key: model for model in models.values()}
        experts = {expert.key: expert for model in models.values() for expert in model.experts}
        updated = {}
        with limited_threads(self._features.threads):
            for name, own in by_name.items():
                key = self._model_key(own)
                if name in models and models[name].key == key:
                    updated[name] = models[name]
                elif model := known.get(key) or self._learn(key, own, experts):
                    updated[name] = model
        return updated

    def _model_key(self, samples: Sequence[TrainingSample]) -> str:
        numbers = {expert: n for n, expert in enumerate(dict.fromkeys(x.expert for x in samples))}
        history = [(x.digest, numbers[x.expert], x.correction, x.consolidated) for x in samples]
        return content_key(self._recipe, history)

    def _learn(
        self, key: str, samples: Sequence[TrainingSample], known: dict[str, Expert]
    ) -> ObjectModel | None:
        first = next(self._with_boxes(samples), None)
        if first is None:
            return None
        loaded = self._experts.maps.load(first)
        box = loaded.boxes[0].scaled(self._features.zoom(loaded.image))
        grid = self._features.grid(box.width, box.height)
        groups = _groups(samples)
        experts = tuple(
            self._expert(part, samples, grid, known) for group in groups for part in _parts(group)
        )
        maps = self._experts.maps
        frames = [
            ValidationFrame(sample, maps.of_frame(sample, grid)) for sample in _validated(samples)
        ]
        ensemble, conflicts = calibrated_ensemble(self._experts, grid, experts, frames)
        count = sum(not group[0].consolidated for group in groups) + sum(e.classes for e in experts)
        return ObjectModel(key, ensemble, experts, count, conflicts)

    def _expert(
        self,
        part: Sequence[TrainingSample],
        samples: Sequence[TrainingSample],
        grid: Grid,
        known: dict[str, Expert],
    ) -> Expert:
        semantic = part[0].consolidated

        def key_of(sources: Sequence[TrainingSample]) -> str:
            digests = [f"correction {x.digest}" if x.correction else x.digest for x in sources]
            return content_key(self._recipe, grid, semantic, digests)

        if key_of(part) not in known and not any(self._with_boxes(part)):
            part = [*islice(self._with_boxes(samples), _BORROWED_FRAMES), *part]
        key = key_of(part)
        if key not in known:
            known[key] = self._experts.fit(key, part, grid, semantic)
        return known[key]

    def _with_boxes(self, samples: Sequence[TrainingSample]) -> Iterator[TrainingSample]:
        return (sample for sample in samples if self._experts.maps.load(sample).boxes)


def _groups(samples: Sequence[TrainingSample]) -> list[list[TrainingSample]]:
    """The samples of each context expert, and those of the semantic ensemble."""
    groups: dict[str | None, list[TrainingSample]] = {}
    for sample in samples:
        groups.setdefault(None if sample.consolidated else sample.expert, []).append(sample)
    return list(groups.values())


def _parts(group: Sequence[TrainingSample]) -> list[list[TrainingSample]]:
    """Interleaved, so that each part sees all sides. A further correction changes only one."""
    size = _FRAMES_A_SEMANTIC_PART if group[0].consolidated else _FRAMES_A_PART
    taught = [sample for sample in group if not sample.correction]
    count = max(math.ceil(len(taught) / size), 1)
    parts = [taught[start::count] for start in range(count)]
    for correction in (sample for sample in group if sample.correction):
        if len(parts[-1]) >= size * 3 // 2:
            parts.append([])
        parts[-1].append(correction)
    return parts


def _validated(samples: Sequence[TrainingSample]) -> list[TrainingSample]:
    """The newest corrections, and samples of all experts in turn.

    Those are chosen by digest, so that the choice, and with it the cache, outlasts a new sample.
    """
    corrections = [sample for sample in samples if sample.correction][-_VALIDATED_CORRECTIONS:]
    by_expert: dict[str, list[TrainingSample]] = {}
    for sample in sorted(samples, key=lambda sample: sample.digest):
        if not sample.correction:
            by_expert.setdefault(sample.expert, []).append(sample)
    in_turn = (sample for turn in zip_longest(*by_expert.values()) for sample in turn if sample)
    return [*corrections, *islice(in_turn, _VALIDATED_SAMPLES)]
