"""Stores of 1, 20 and 200 objects and frames to search, for timing the interfaces."""

import shutil
import statistics
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from skimage import data

from benchmarks.timing import seconds
from demo.head_camera import HeadCamera
from tensor_detector import Box, Sample
from tensor_detector.pipeline.finder import Finder
from tensor_detector.pipeline.packing import pack_all
from tensor_detector.pipeline.recogniser import Recogniser
from tensor_detector.pipeline.settings import PipelineSettings
from tensor_detector.pipeline.teacher import Teacher
from tensor_detector.store.database import Store
from tensor_detector.store.records import Kind, Operation

FOLDER = Path(__file__).parents[1] / ".work" / "benchmark_stores"


@cache
def frames(size: tuple[int, int], count: int = 60) -> list[np.ndarray]:
    """A walk through the simulated kitchen that is not the one taught from."""
    return [view.image for view in HeadCamera(size=size, seed=7, glances=False).shots(count)]


def cup_samples(count: int) -> list[Sample]:
    return [Sample(v.image, [v.box]) for v in HeadCamera(glances=False).shots(count, step=13)]


def store_of(count: int, target: Path) -> Path:
    """A copy of a store that knows the cup, and parts of other photographs. Kept between runs."""
    kept = FOLDER / f"{count}.sqlite"
    with Store(kept) as store:
        with store.reading() as db:
            empty = not db.execute("SELECT 1 FROM objects").fetchone()
        Teacher(store, PipelineSettings()).apply(list(_lessons(count)) if empty else [])
        Recogniser(store, PipelineSettings()).sync()
    return Path(shutil.copy(kept, target / kept.name))


def python_call(store_path: Path, images: list[np.ndarray], threads: int = 1) -> float:
    """Median seconds of detection alone."""
    with Store(store_path) as store:
        finder = Finder(store, PipelineSettings(threads=threads))
        finder.sync()
    return statistics.median(seconds(lambda image=image: finder.detect(image)) for image in images)


def _lessons(count: int) -> Iterable[Operation]:
    yield Operation(Kind.TEACH, "cup", "kitchen", samples=pack_all(cup_samples(5)))
    photos = [data.immunohistochemistry(), data.hubble_deep_field(), data.stereo_motorcycle()[0]]
    random = np.random.default_rng(0)
    for number in range(1, count):
        photo = np.ascontiguousarray(photos[number % len(photos)][:480, :640, ::-1])
        box = Box(*random.uniform(0, 330, 2), *random.uniform(60, 150, 2))
        samples = pack_all([Sample(photo, [box])])
        yield Operation(Kind.TEACH, f"thing {number}", "lab", samples=samples)
