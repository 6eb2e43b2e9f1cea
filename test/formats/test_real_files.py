"""Exports and bags as real tools wrote them: each is read right, or refused with its true cause."""

import numpy as np
import pytest

from tensor_detector.boxes import Box
from tensor_detector.errors import UserError
from tensor_detector.formats.annotations import read_annotations
from tensor_detector.formats.bags import Bag
from tensor_detector.formats.encodings import decode_depth
from tensor_detector.formats.sources import open_source


@pytest.fixture
def files(data):
    return data / "files"


def test_label_studio_coco_without_its_images(files):
    with pytest.raises(UserError, match=r"984d4679.*jpeg was not found, nor any of the other 23"):
        read_annotations(files / "coco_label_studio/result.json")


def test_roboflow_coco(files):
    annotations = read_annotations(files / "coco_roboflow")
    assert (len(annotations.images), len(annotations.missing)) == (2, 27)
    assert "pieces" not in annotations.names
    assert annotations.images[0].boxes["white-rook"] == [Box(832, 373, 118, 187)]
    assert all(annotations.samples(name) for name in annotations.names)


def test_labelme(files):
    annotations = read_annotations(files / "labelme_json")
    shelf, primitives = annotations.images
    assert shelf.load().shape == (907, 1210, 3)
    assert tuple(shelf.boxes["shelf"][0]) == pytest.approx((7.94, 80.76, 1174, 653), abs=0.01)
    assert {
        name: np.round([*map(tuple, boxes)]).tolist() for name, boxes in primitives.boxes.items()
    } == {
        "rectangle": [[32, 35, 100, 100], [391, 33, 151, 102]],
        "circle": [[144, 33, 102, 102]],
        "polygon": [[45, 318, 153, 88]],
        "octagon": [[417, 305, 100, 100]],
    }
    assert [note.split()[0] for note in annotations.skipped] == ["line", "point", "line_strip"]


def test_labelimg_voc(files):
    first, second = read_annotations(files / "voc_labelimg").images
    assert first.boxes == {"ESP8266": [Box(316, 205, 149, 108)]}
    assert list(second.boxes) == ["Heltec_ESP32_Lora", "Raspberry_Pi_3"]
    assert second.load().shape == (600, 800, 3)


def test_label_studio_yolo_equals_the_coco_made_from_it(files, data):
    first, second = read_annotations(files / "yolo_label_studio").images
    converted = read_annotations(data / "detect/hmi2_kitchen/test.json").images[0]
    assert len(first.boxes) == len(converted.boxes) == 6
    for name, (box,) in first.boxes.items():
        assert box.iou(converted.boxes[name.lower().replace(" ", "_")][0]) > 0.99
    assert list(second.boxes) == ["Tomato Sauce"]


def test_mcap_that_is_not_a_ros_bag(files):
    with pytest.raises(UserError, match="MCAP file, but not a ROS 2 bag"):
        open_source(files / "mcap_foxglove_json/custom-camera-model.mcap")


@pytest.mark.parametrize("camera", ["hand_color", "hand_mono", "frontleft"])
def test_ros1_compressed_equals_raw(files, difference, camera):
    folder, topic = files / "ros1_spot_cameras", f"/spot/camera/{camera}/image"
    with pytest.raises(UserError, match=f"several image topics.*{topic}"):
        open_source(folder / "raw.bag")
    (raw,) = open_source(folder / "raw.bag", topic)
    (compressed,) = open_source(folder / "compressed.bag", f"{topic}/compressed")
    assert (raw.stamp, raw.frame_id) == (compressed.stamp, compressed.frame_id)
    assert difference(raw.image, compressed.image) < 6
    if camera == "hand_color":
        assert difference(raw.image, compressed.image) < difference(
            raw.image[..., ::-1], compressed.image
        )


def test_ros1_depth(files):
    from rosbags.highlevel import AnyReader

    folder, topic = files / "ros1_spot_cameras", "/spot/depth/frontleft/image"
    with pytest.raises(UserError, match=f"has depth on {topic}/compressedDepth"):
        open_source(folder / "compressedDepth.bag")
    bag = Bag(folder / "raw.bag", "/spot/camera/hand_color/image")
    (item,) = bag.read(topics=[topic], frames=False)
    metres = decode_depth(item.message)
    assert 0.3 < np.nanmedian(metres) < 5 and np.isnan(metres).any()
    for name in ("compressed", "compressedDepth"):
        with AnyReader([folder / f"{name}.bag"]) as reader:
            ((connection, _, raw),) = reader.messages(reader.topics[f"{topic}/{name}"].connections)
            message = reader.deserialize(raw, connection.msgtype)
        np.testing.assert_array_equal(decode_depth(message), metres)
