import numpy as np
import pytest

from tensor_detector.boxes import Box, Detection
from tensor_detector.formats.drawing import colour_of, draw_detections


def test_box_is_outlined_on_a_copy(photo):
    drawn = draw_detections(photo, [Detection("cup", Box(40, 50, 60, 40), 0.9)])
    assert tuple(drawn[70, 40]) == tuple(drawn[89, 70]) == colour_of("cup")
    assert np.array_equal(drawn[55:85, 45:95], photo[55:85, 45:95])
    assert np.array_equal(drawn[95:], photo[95:])
    assert not np.array_equal(drawn[36:48, 40:80], photo[36:48, 40:80])


def test_colour_follows_the_name():
    assert colour_of("Blue Cup") == colour_of("blue cup ") != colour_of("bottle")


def test_letters_beyond_ascii_are_drawn_as_themselves(photo):
    names = ["é", "è", "e", "?", "ж", "ш"]
    inks = [
        draw_detections(photo, [Detection(name, Box(9, 50, 99, 40), 0.5)])[36:48, 9:22].max(axis=2)
        for name in names
    ]
    assert len({(ink < 160).tobytes() for ink in inks}) == len(names)


@pytest.mark.parametrize("box", [Box(-20, -20, 50, 50), Box(150, 110, 50, 50), Box(0, 0, 160, 120)])
@pytest.mark.parametrize("name", ["a", "杯子 " * 30])
def test_boxes_at_the_edge_and_long_names(photo, box, name):
    for image in (photo, photo[:3, :3]):
        drawn = draw_detections(image, [Detection(name, box, 1.0, 12)])
        assert np.array_equal(drawn, image) == (box.inside(image).area == 0)
