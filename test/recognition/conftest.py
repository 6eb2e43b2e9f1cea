import numpy as np
import pytest
from skimage import data

from tensor_detector import Box


@pytest.fixture(scope="session")
def things():
    """{name: (BGR photo, box)}"""
    boxed = {
        "cup": (data.coffee(), Box(170, 15, 245, 290)),
        "cat": (data.chelsea(), Box(70, 10, 310, 280)),
        "helmet": (data.astronaut(), Box(280, 340, 225, 170)),
        "rocket": (data.rocket(), Box(280, 120, 85, 295)),
    }
    return {name: (np.ascontiguousarray(rgb[..., ::-1]), box) for name, (rgb, box) in boxed.items()}


@pytest.fixture(scope="session")
def crops(things):
    return {name: box.crop(photo) for name, (photo, box) in things.items()}
