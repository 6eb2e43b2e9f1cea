"""Frames of the simulated head camera, as samples and as lessons."""

from functools import cache

import numpy as np

from demo.head_camera import HeadCamera
from tensor_detector import Sample
from tensor_detector.detection.lessons import Lesson, sample_digest


@cache
def shot(index=10, scene="kitchen", size=(640, 480)):
    return _camera(scene, size).shot(index)


@cache
def _camera(scene, size):
    return HeadCamera(scene, size, glances=False)


def samples(name="cup", scene="kitchen", indices=(0, 40, 80)):
    return [Sample(each.image, [each.boxes[name]]) for each in (shot(i, scene) for i in indices)]


def lessons(taught, name="cup", expert="first", **flags):
    return [
        Lesson(sample_digest(sample), name, "default", expert, lambda s=sample: s, **flags)
        for sample in taught
    ]


def finds(detections, box, name="cup"):
    return any(found.name == name and found.box.iou(box) >= 0.5 for found in detections)


def same_arrays(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)
