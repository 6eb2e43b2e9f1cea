"""Experts (Bauckhage, Käster & Tsotsos, section 3.1), learnt from boxes on frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from tensor_detector.detection.als import Discriminant, fit_discriminant
from tensor_detector.detection.channels import Background, channel_directions
from tensor_detector.detection.clutter import CLUTTER_PICTURES, UNSEEN_CLUTTER
from tensor_detector.detection.colours import ColourHistograms, palettes
from tensor_detector.detection.ensemble import COMPONENTS, Expert, SecondLook
from tensor_detector.detection.examples import Examples, on_level
from tensor_detector.detection.fourier import Transforms
from tensor_detector.detection.lessons import Lesson, content_seed
from tensor_detector.detection.likeness import Likeness, summaries
from tensor_detector.detection.pyramid import Pyramid
from tensor_detector.detection.refinement import Refiner
from tensor_detector.detection.semantic import semantic_ensemble
from tensor_detector.detection.views import View, Views
from tensor_detector.detection.windows import window_shapes
from tensor_detector.features.grid import Grid
from tensor_detector.features.maps import Features

_PROTOTYPES = 32  # each the mean of about ten views
_SEMANTIC_EFFORT = 3  # times the mosaics and prototypes: it stands for several experts
_CORRECTION_THRIFT = 4  # a correction, being waited for, gets at most a quarter of the mosaics
_MINING_ROUNDS = 2  # each round costs a sixth of the teaching
_MINING_RANK = 3  # a rough discriminant makes the same mistakes as a fine one
_ALS_ROUNDS = 3  # from the gradient's direction, more change no detection
_REFINING_REACH = 0.3  # IoU; windows at least this near to a box learn the way to it
_MAX_OBJECT_TENSORS = 400


class ExpertTrainer:
    """Holds what the learning of all experts shares: cached views, clutter and FFT plans."""

    def __init__(self, features: Features, orthogonal: bool = False) -> None:
        self.features = features
        self.views = Views(features)
        self.transforms = Transforms()
        self._fit = partial(fit_discriminant, ridge=features.ridge, orthogonal=orthogonal)

    def learn(self, key: str, lessons: Sequence[Lesson], grid: Grid, semantic: bool) -> Expert:
        """A context expert, or a collapsed semantic ensemble. Some lesson must have a box."""
        random = np.random.default_rng(content_seed(key))
        frames: list[View] = []
        mosaics: list[View] = []
        colours: list[ColourHistograms] = []
        effort = _SEMANTIC_EFFORT if semantic else 1
        for lesson in lessons:
            frames += self.views.of_frame(lesson, grid)
            among = max(len(lessons), _CORRECTION_THRIFT if lesson.correction else 1)
            for number in range(math.ceil(effort * self.features.mosaics / among)):
                mosaics += self.views.of_mosaic(lesson, grid, number)
            if semantic:
                colours += [ColourHistograms(self.views.sample(lesson).image)] * grid.levels
        taught = np.concatenate([view.boxes[:, 2:] for view in frames if view.level == 0])
        shapes = window_shapes(self.features, grid, taught)
        views = [view for view in (*frames, *mosaics) if view.level in shapes]

        if self.features.pretrained:
            tensors = _object_tensors(views, grid, shapes, random)
            own = Background.of(views, random)
            directions = channel_directions(tensors, own, self.clutter_statistics, random)
            views += self._clutter
        else:
            directions = np.eye(len(frames[0].map.mean), dtype=np.float32)
        examples = Examples(views, directions, grid, shapes, random)
        for _ in range(_MINING_ROUNDS):
            rough = self._fit(examples.tensors, examples.targets, _MINING_RANK, rounds=1)
            examples.mine(rough, self.transforms)

        reduced: Discriminant
        if semantic:
            colours = [c for c, view in zip(colours, frames, strict=True) if view.level in shapes]
            reduced, classes = semantic_ensemble(examples, colours, self._fit, random)
        else:
            reduced = self._fit(examples.tensors, examples.targets, COMPONENTS, rounds=_ALS_ROUNDS)
            classes = 0
        look = None
        if self.features.pretrained:
            near, boxes = examples.near_boxes(_REFINING_REACH)
            refiner = Refiner.fit(examples.tensors[near], directions, examples.windows[near], boxes)
            look = SecondLook(refiner, self._likeness(frames, tensors, effort * _PROTOTYPES))
        full = replace(reduced, w=reduced.w @ directions)
        return Expert(key, full, classes, len(lessons), taught, look)

    def _likeness(self, frames: Sequence[View], tensors: np.ndarray, prototypes: int) -> Likeness:
        whole = [view for view in frames if view.level == 0]
        colours = np.concatenate([palettes(v.map, v.map.to_pixels(v.boxes)) for v in whole])
        mean, covariance = self.clutter_statistics.mean, self.clutter_statistics.covariance
        return Likeness.fit(summaries(tensors), colours, prototypes, mean, covariance.diagonal())

    @cached_property
    def unseen_clutter(self) -> list[Pyramid]:
        levels = self.features.grid(1, 1).levels
        pictures = (self.views.of_clutter(number, levels) for number in UNSEEN_CLUTTER)
        return [Pyramid({view.level: view.map for view in views}) for views in pictures]

    @cached_property
    def _clutter(self) -> list[View]:
        return [self.views.of_clutter(number, 1)[0] for number in range(CLUTTER_PICTURES)]

    @cached_property
    def clutter_statistics(self) -> Background:
        return Background.of(self._clutter, np.random.default_rng(0))


def _object_tensors(
    views: Sequence[View], grid: Grid, shapes: dict[int, np.ndarray], random: np.random.Generator
) -> np.ndarray:
    """The boxes' tensors, in the full channel space."""
    most = math.ceil(_MAX_OBJECT_TENSORS / sum(bool(len(view.boxes)) for view in views) * 2)
    boxes = [random.permutation(on_level(view.boxes, view.level, shapes))[:most] for view in views]
    pooled = chain.from_iterable(
        view.map.pool(*grid.weights(own, view.map.shape))
        for view, own in zip(views, boxes, strict=True)
    )
    return np.fromiter(pooled, np.dtype((np.float32, (*grid.shape, len(views[0].map.mean)))))
