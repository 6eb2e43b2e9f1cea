"""Frames of the simulated head camera, for tests of the store, the commands and the nodes."""

from functools import cache

import cv2

from demo.head_camera import HeadCamera
from tensor_detector import Box, Sample
from tensor_detector.pipeline.packing import pack_all
from tensor_detector.pipeline.settings import LearnerSettings
from tensor_detector.pipeline.teacher import Teacher
from tensor_detector.store.database import Store
from tensor_detector.store.records import Kind, Operation


@cache
def camera(scene="kitchen", size=(640, 480)):
    return HeadCamera(scene, size, glances=False)


def shot(index=10, scene="kitchen", size=(640, 480)):
    return camera(scene, size).shot(index)


def strange(index):
    """The cup in the garden, in a light and from an angle that the kitchen did not prepare for."""
    view = shot(index, "garden")
    x, y, width, height = view.box
    image = cv2.resize(255 - view.image, (256, 480), interpolation=cv2.INTER_AREA)
    image = cv2.copyMakeBorder(image[::-1], 0, 0, 192, 192, cv2.BORDER_REPLICATE)
    return image, Box(192 + x * 0.4, 480 - y - height, width * 0.4, height)


def samples(name="cup", scene="kitchen", indices=(0, 40, 80)):
    return [Sample(each.image, [each.boxes[name]]) for each in (shot(i, scene) for i in indices)]


def teach_cup(path):
    with Store(path) as store:
        operation = Operation(Kind.TEACH, "cup", "kitchen", samples=pack_all(samples()))
        Teacher(store, LearnerSettings()).apply([operation])
    return path


def hits(detections, box, name="cup"):
    return any(found.name == name and found.box.iou(box) >= 0.5 for found in detections)
