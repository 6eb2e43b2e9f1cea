"""From lessons to models: a pure function, with the previous models as its cache."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from tensor_detector.detection.ensemble import COMPONENTS, Ensemble, collapse, leading_components
from tensor_detector.detection.experts import Expert, Teacher
from tensor_detector.detection.lessons import Lesson, content_key
from tensor_detector.detection.model import ObjectModel
from tensor_detector.detection.threads import limited_threads
from tensor_detector.features.maps import Features


class Learner:
    """`orthogonal` makes each expert's terms completely orthogonal, as in the paper."""

    def __init__(self, features: Features, orthogonal: bool = False) -> None:
        self._features = features
        self._teacher = Teacher(features, orthogonal)

    def update(
        self, lessons: Sequence[Lesson], models: Mapping[str, ObjectModel]
    ) -> dict[str, ObjectModel]:
        """A model for every object with a box, from all lessons of all objects, oldest first."""
        by_name: dict[str, list[Lesson]] = {}
        for lesson in lessons:
            by_name.setdefault(lesson.name, []).append(lesson)
        known = {model.key: model for model in models.values()}
        experts = {expert.key: expert for model in models.values() for expert in model.experts}
        updated = {}
        with limited_threads(self._features.threads):
            for name, own in by_name.items():
                groups: dict[str, list[Lesson]] = {}
                for lesson in own:
                    groups.setdefault(lesson.expert, []).append(lesson)
                key = content_key(
                    self._features.fingerprint,
                    [
                        [(x.digest, x.correction, x.consolidated) for x in group]
                        for group in groups.values()
                    ],
                )
                model = known.get(key) or self._learn(key, own, list(groups.values()), experts)
                if model:
                    updated[name] = model
        return updated

    def _learn(
        self,
        key: str,
        lessons: list[Lesson],
        groups: list[list[Lesson]],
        known: Mapping[str, Expert],
    ) -> ObjectModel | None:
        first = next((lesson for lesson in lessons if lesson.load().boxes), None)
        if first is None:
            return None
        sample = first.load()
        box = sample.boxes[0].inside(sample.image).scaled(self._features.zoom(sample.image))
        grid = self._features.grid(box.width, box.height)
        experts = []
        for group in groups:
            expert_key = content_key(
                self._features.fingerprint, first.digest, [lesson.digest for lesson in group]
            )
            if expert_key not in known and not any(lesson.load().boxes for lesson in group):
                group = [first, *group]
            experts.append(known.get(expert_key) or self._teacher.expert(expert_key, group, grid))
        total = collapse(
            [expert.discriminant for expert in experts], np.full(len(experts), 1 / len(experts))
        )
        taught = np.concatenate([expert.taught for expert in experts])
        ensemble = Ensemble(grid, *leading_components(total.tensor, COMPONENTS), total.bias, taught)
        return ObjectModel(key, ensemble, tuple(experts), len(experts), frozenset())
