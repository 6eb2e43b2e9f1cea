"""What the speed benchmarks teach from and search: the demo's simulated head camera."""

from functools import cache

import numpy as np

from benchmarks.timing import VGA
from demo.head_camera import HeadCamera
from tensor_detector import Sample

WINDOW = 82, 102  # the paper's


@cache
def frames(
    size: tuple[int, int] = VGA, count: int = 60, step: int = 1, seed: int = 7
) -> list[np.ndarray]:
    """A walk through the kitchen that is not the one taught from."""
    camera = HeadCamera(size=size, seed=seed, glances=False)
    return [view.image for view in camera.shots(count, step=step)]


def stills(size: tuple[int, int] = VGA) -> list[np.ndarray]:
    """Ten frames from far apart."""
    return frames(size, 10, step=13, seed=1)


def cup_samples(count: int, seed: int = 0) -> list[Sample]:
    shots = HeadCamera(seed=seed, glances=False).shots(count, step=7)
    return [Sample(view.image, [view.box]) for view in shots]
