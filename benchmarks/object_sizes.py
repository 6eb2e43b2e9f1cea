"""Recall by an object's size in the frame: each test box is zoomed into the middle of a frame."""

import math

import cv2
import numpy as np

from benchmarks.protocols import Protocols
from benchmarks.tables import print_table
from benchmarks.timing import VGA
from tensor_detector import Box, Detector, Point
from tensor_detector.evaluation.metrics import MATCH_IOU

SIDES = 80, 120, 160, 200, 240, 320, 400  # of a square with the box's area
IMAGES = 14
LARGEST_SHARE = 0.96  # of the frame's width or height


def zoomed(pixels, box, side):
    """The frame, and the box in it. A long box stays smaller, so that it fits."""
    fitting = LARGEST_SHARE * min(VGA[0] / box.width, VGA[1] / box.height)
    zoom, middle = min(side / math.sqrt(box.area), fitting), Point(VGA[0] / 2, VGA[1] / 2)
    x, y = middle.x - zoom * box.centre.x, middle.y - zoom * box.centre.y
    warp = np.array([[zoom, 0, x], [0, zoom, y]])
    frame = cv2.warpAffine(pixels, warp, VGA, borderMode=cv2.BORDER_REPLICATE)
    return frame, Box.around(middle, zoom * box.width, zoom * box.height)


def is_found(detector, name, frame, truth):
    found = [each.box for each in detector.detect(frame) if each.name == name]
    return any(truth.iou(each) >= MATCH_IOU for each in found)


def recall_by_side(detector, images):
    hits = []
    for image in images:
        pixels = image.load()
        for name, boxes in image.boxes.items():
            for box in boxes[:1]:
                hits.append([is_found(detector, name, *zoomed(pixels, box, s)) for s in SIDES])
    return np.mean(hits, axis=0)


def main():
    protocols = Protocols(Detector)
    by_set = [
        recall_by_side(protocols.taught(s).detector, protocols.test_images(s, IMAGES))
        for s in protocols.sets
    ]
    recalls = np.mean(by_set, axis=0)
    row = ["Recall", *(f"{value:.2f}" for value in recalls)]
    print_table("Ten shots, at the default threshold", ["Side, pixels", *map(str, SIDES)], [row])


if __name__ == "__main__":
    main()
