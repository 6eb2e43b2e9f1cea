import cv2
import numpy as np
import pytest
import skimage.data


@pytest.fixture(scope="session")
def photo():
    """A red cup on wood, 160 by 120, in BGR: swapped channels show at once."""
    image = cv2.resize(skimage.data.coffee()[..., ::-1], (160, 120), interpolation=cv2.INTER_AREA)
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def difference():
    """The mean difference of two images of one shape, in grey levels."""

    def measure(first, second):
        assert first.shape == second.shape
        assert first.dtype == second.dtype == np.uint8
        return np.abs(first.astype(int) - second).mean()

    return measure
