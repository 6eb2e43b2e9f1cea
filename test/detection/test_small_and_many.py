"""Resolution buys something, and a full shelf gives all its boxes."""

import numpy as np
import pytest
from scenery import hits, shelf_of_cups, small_cup

from tensor_detector import Box
from tensor_detector.detection.inference.tiles import finer_tiles
from tensor_detector.formats.frames import Frame
from tensor_detector.pipeline.offline import Pipeline
from tensor_detector.pipeline.settings import PipelineSettings
from tensor_detector.store.database import Store

UHD = 3840, 2160


@pytest.mark.parametrize("place", [(3000, 400), (620, 1790)])
def test_48_pixels_in_a_4k_still(cup_detector, place):
    image, box = small_cup(UHD, place)
    (found,) = cup_detector.detect(image)
    assert hits([found], box)


@pytest.mark.parametrize("size", [(1280, 720), (1080, 1920), UHD, (8000, 600)])
def test_a_small_box_anywhere_lies_whole_in_a_tile_of_the_finest_scale(mobilenet, size):
    tiles = finer_tiles(mobilenet, np.empty((*size[::-1], 0)))
    finest = [tile for tile in tiles if tile.area == tiles[-1].area]
    for x, y in np.random.default_rng(0).uniform(0, np.subtract(size, 70), (300, 2)):
        box = Box(x, y, 70, 70)
        assert any(box.intersection(tile).area == pytest.approx(box.area) for tile in finest)


def test_a_vga_frame_has_no_tiles(mobilenet):
    assert finer_tiles(mobilenet, np.empty((480, 640, 0))) == []


def test_a_video_finds_it_within_one_sweep_of_the_tiles_and_keeps_it(taught_store, mobilenet):
    image, box = small_cup(UHD, (3000, 400))
    sweep = len(finer_tiles(mobilenet, image))
    with Store(taught_store) as store:
        pipeline = Pipeline(store, PipelineSettings(), confirm=True)
        results = [pipeline.step(Frame(image, stamp)) for stamp in range(sweep + 10)]
    assert all(hits(result.objects, box) for result in results[sweep:])
    assert sum(hits(result.detections, box) for result in results[sweep:]) >= 5


@pytest.mark.parametrize("side", [64, 110])
def test_a_shelf_of_200(cup_detector, side):
    image, boxes = shelf_of_cups(20, 10, side)
    found = cup_detector.detect(image)
    assert len(found) == 200
    assert all(hits(found, box) for box in boxes)
