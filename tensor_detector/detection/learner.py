"""From lessons to models: a pure function, with the previous models as its cache."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest

from tensor_detector.detection.ensemble import Expert
from tensor_detector.detection.experts import ExpertTrainer
from tensor_detector.detection.frames import Frame
from tensor_detector.detection.lessons import Lesson, content_key
from tensor_detector.detection.model import ObjectModel
from tensor_detector.detection.review import Review
from tensor_detector.detection.threads import limited_threads
from tensor_detector.features.grid import Grid
from tensor_detector.features.maps import Features

# An expert of more frames is learnt in parts, so time grows linearly, and memory not at all.
_FRAMES_A_PART = 16
_FRAMES_A_SEMANTIC_PART = 40
_BORROWED_FRAMES = 3  # for a part that has no box of its own
# What a review looks at, so that the hundredth expert costs what the tenth did.
_REVIEWED_CORRECTIONS = 32
_REVIEWED_LESSONS = 24


class Learner:
    """`orthogonal` makes each expert's terms completely orthogonal, as in the paper."""

    def __init__(self, features: Features, orthogonal: bool = False) -> None:
        self._features = features
        self._recipe = features.fingerprint, orthogonal
        self._trainer = ExpertTrainer(features, orthogonal)

    def update(
        self, lessons: Sequence[Lesson], models: Mapping[str, ObjectModel]
    ) -> dict[str, ObjectModel]:
        """A model for every object that has a box, from all lessons of all objects, oldest first.

        `models` only saves work: a model that is up to date comes back as it is, under any name.
        """
        by_name: dict[str, list[Lesson]] = {}
        for lesson in lessons:
            by_name.setdefault(lesson.name, []).append(lesson)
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

    def _model_key(self, lessons: Sequence[Lesson]) -> str:
        numbers = {expert: n for n, expert in enumerate(dict.fromkeys(x.expert for x in lessons))}
        history = [(x.digest, numbers[x.expert], x.correction, x.consolidated) for x in lessons]
        return content_key(self._recipe, history)

    def _learn(
        self, key: str, lessons: Sequence[Lesson], known: dict[str, Expert]
    ) -> ObjectModel | None:
        first = next(self._with_boxes(lessons), None)
        if first is None:
            return None
        sample = self._trainer.views.sample(first)
        box = sample.boxes[0].scaled(self._features.zoom(sample.image))
        grid = self._features.grid(box.width, box.height)
        groups = _groups(lessons)
        experts = tuple(
            self._expert(part, lessons, grid, known) for group in groups for part in _parts(group)
        )
        views = self._trainer.views
        frames = [Frame(lesson, views.of_frame(lesson, grid)) for lesson in _reviewed(lessons)]
        review = Review(self._trainer, grid, experts, frames)
        ensemble, conflicts = review.settle()
        count = sum(not group[0].consolidated for group in groups) + sum(e.classes for e in experts)
        return ObjectModel(key, ensemble, experts, count, conflicts)

    def _expert(
        self,
        part: Sequence[Lesson],
        lessons: Sequence[Lesson],
        grid: Grid,
        known: dict[str, Expert],
    ) -> Expert:
        semantic = part[0].consolidated

        def key_of(sources: Sequence[Lesson]) -> str:
            digests = [f"correction {x.digest}" if x.correction else x.digest for x in sources]
            return content_key(self._recipe, grid, semantic, digests)

        if key_of(part) not in known and not any(self._with_boxes(part)):
            part = [*islice(self._with_boxes(lessons), _BORROWED_FRAMES), *part]
        key = key_of(part)
        if key not in known:
            known[key] = self._trainer.learn(key, part, grid, semantic)
        return known[key]

    def _with_boxes(self, lessons: Sequence[Lesson]) -> Iterator[Lesson]:
        return (lesson for lesson in lessons if self._trainer.views.sample(lesson).boxes)


def _groups(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    """The lessons of each context expert, and those of the semantic ensemble."""
    groups: dict[str | None, list[Lesson]] = {}
    for lesson in lessons:
        groups.setdefault(None if lesson.consolidated else lesson.expert, []).append(lesson)
    return list(groups.values())


def _parts(group: Sequence[Lesson]) -> list[list[Lesson]]:
    """Interleaved, so that each part sees all sides. A further correction changes only one."""
    size = _FRAMES_A_SEMANTIC_PART if group[0].consolidated else _FRAMES_A_PART
    taught = [lesson for lesson in group if not lesson.correction]
    count = max(math.ceil(len(taught) / size), 1)
    parts = [taught[start::count] for start in range(count)]
    for correction in (lesson for lesson in group if lesson.correction):
        if len(parts[-1]) >= size * 3 // 2:
            parts.append([])
        parts[-1].append(correction)
    return parts


def _reviewed(lessons: Sequence[Lesson]) -> list[Lesson]:
    """The newest corrections, and lessons of all experts in turn.

    Those are chosen by digest, so that the choice, and with it the cache, outlasts a new lesson.
    """
    corrections = [lesson for lesson in lessons if lesson.correction][-_REVIEWED_CORRECTIONS:]
    by_expert: dict[str, list[Lesson]] = {}
    for lesson in sorted(lessons, key=lambda lesson: lesson.digest):
        if not lesson.correction:
            by_expert.setdefault(lesson.expert, []).append(lesson)
    in_turn = (lesson for turn in zip_longest(*by_expert.values()) for lesson in turn if lesson)
    return [*corrections, *islice(in_turn, _REVIEWED_LESSONS)]
