import numpy as np
import pytest

from tensor_detector.overlap import as_boxes, as_windows, ious, non_max_suppression


def windows(count):
    return np.random.default_rng(count).uniform((0, 0, 5, 5), (400, 300, 60, 60), (count, 4))


def test_iou_equals_that_of_boxes():
    boxes = as_boxes(windows(60))
    expected = [[first.iou(second) for second in boxes] for first in boxes]
    np.testing.assert_allclose(ious(as_windows(boxes), windows(60)), expected, atol=1e-9)


@pytest.mark.parametrize("count", [0, 1, 40, 700])
def test_non_max_suppression_equals_the_plain_loop(count):
    random, boxes = np.random.default_rng(0), as_boxes(windows(count))
    scores, labels = random.random(count), random.integers(2, size=count)

    def suppresses(i, j):
        smaller = min(boxes[i].area, boxes[j].area)
        nested = boxes[i].intersection(boxes[j]).area > 0.7 * smaller
        return labels[i] == labels[j] and (nested or boxes[i].iou(boxes[j]) > 0.3)

    kept = []
    for index in np.argsort(-scores):
        if not any(suppresses(other, index) for other in kept):
            kept.append(index)
    assert non_max_suppression(windows(count), scores, labels).tolist() == kept
