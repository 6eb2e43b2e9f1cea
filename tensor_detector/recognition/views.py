"""How boxes on frames become views, the same way for teaching and for asking."""

import numpy as np

from tensor_detector.boxes import Box, Sample


def view_of(image: np.ndarray, box: Box) -> np.ndarray:
    """The crop for a box; empty where the box misses the image.

    It has no margin: surroundings teach the room along with the object.
    """
    return box.crop(image)


def taught_views(sample: Sample) -> list[np.ndarray]:
    """The views of the object that a sample yields."""
    return [view_of(sample.image, box) for box in sample.boxes]


def negative_views(sample: Sample) -> list[np.ndarray]:
    """The views of what a sample marks as look-alikes."""
    return [view_of(sample.image, box) for box in sample.negatives]
