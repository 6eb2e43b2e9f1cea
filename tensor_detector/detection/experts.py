"""Context experts (Bauckhage, Käster & Tsotsos, section 3.1), learnt from boxes on frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tensor_detector.detection.als import Discriminant, fit_discriminant
from tensor_detector.detection.channels import Background, channel_directions
from tensor_detector.detection.correlation import Transforms
from tensor_detector.detection.examples import Examples
from tensor_detector.detection.lessons import Lesson, content_seed
from tensor_detector.detection.views import View, Views
from tensor_detector.detection.windows import window_shapes
from tensor_detector.features.grid import Grid
from tensor_detector.features.maps import Features

_MOSAICS = 10
_RANK = 6
_RIDGE = 0.01
_MINING_ROUNDS = 2
_POSITIVE_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class Expert:
    key: str  # of all that it was learnt from
    discriminant: Discriminant  # in the full channel space
    taught: np.ndarray  # (N, 2) widths and heights of its boxes, in cells of the first level


class Teacher:
    """Learns experts. It holds what they all share: the features, clutter and FFT plans."""

    def __init__(self, features: Features, orthogonal: bool = False) -> None:
        self.features, self.orthogonal = features, orthogonal
        self.views = Views(features)
        self.transforms = Transforms()

    @cached_property
    def clutter(self) -> list[View]:
        return self.views.of_clutter()

    @cached_property
    def generic(self) -> Background:
        return Background.of(self.clutter, np.random.default_rng(0))

    def expert(self, key: str, lessons: Sequence[Lesson], grid: Grid) -> Expert:
        random = np.random.default_rng(content_seed(key))
        frames = [view for lesson in lessons for view in self.views.of_frame(lesson, grid)]
        mosaics = [
            view
            for lesson in lessons
            for number in range(math.ceil(_MOSAICS / len(lessons)))
            for view in self.views.of_mosaic(lesson, grid, number)
        ]
        taught = np.concatenate([view.boxes[:, 2:] for view in frames if view.level == 0])
        own = Background.of([*frames, *mosaics], random)
        directions = channel_directions(grid, [*frames, *mosaics], own, self.generic, random)
        shapes = window_shapes(self.features, grid, taught)
        examples = Examples([*frames, *mosaics, *self.clutter], directions, grid, shapes)
        examples.draw(random)
        for _ in range(_MINING_ROUNDS):
            examples.mine(self._fit(examples, 3, 1), self.transforms)
        reduced = self._fit(examples, _RANK, 3)
        return Expert(key, replace(reduced, w=reduced.w @ directions), taught)

    def _fit(self, examples: Examples, rank: int, rounds: int) -> Discriminant:
        weights = np.where(examples.targets > 0.3, _POSITIVE_WEIGHT, 1.0)
        return fit_discriminant(
            examples.tensors, examples.targets, weights, rank, _RIDGE, self.orthogonal, rounds
        )
