import sqlite3
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from tensor_detector.boxes import Box, Detection
from tensor_detector.errors import UserError
from tensor_detector.formats.bags import Bag, BagWriter, header
from tensor_detector.formats.bags.message_types import DETECTIONS, IMAGE, build, ros2_types
from tensor_detector.formats.frames import Frame
from tensor_detector.formats.sources import open_source

EVENT = "example/msg/Event"
DEFINITIONS = {
    EVENT: "std_msgs/Header header  # a comment\nstring kind\nPart[] parts",
    "example/msg/Part": "uint8[] png\nfloat64[] boxes\nbool partial\nstring[] tags",
}
START, PERIOD = 1_700_000_000_123_456_789, 100_000_000


def image_fields(image, stamp=0, **changes):
    height, width = image.shape[:2]
    sizes = {"height": height, "width": width, "step": 3 * width, "encoding": "bgr8"}
    return {"header": header(stamp, "eye"), **sizes, "data": image.tobytes(), **changes}


def record(path, photo, kind):
    """Three frames, with an event after the first, as ROS' own recorders lay them out."""
    if kind == "ros1":
        types, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
        serialize, event = types.serialize_ros1, ("std_msgs/msg/String", {"data": "teach"})
    else:
        plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
        types, writer = (
            ros2_types(DEFINITIONS),
            rosbag2.Writer(path, version=9, storage_plugin=plugin),
        )
        serialize, event = types.serialize_cdr, (EVENT, {"kind": "teach"})
        if kind in ("FILE", "MESSAGE"):
            writer.set_compression(rosbag2.CompressionMode[kind], rosbag2.CompressionFormat.ZSTD)
    with writer:
        images = writer.add_connection("/camera/image", IMAGE, typestore=types)
        events = writer.add_connection("/events", event[0], typestore=types)
        for index in range(3):
            stamp = START + index * PERIOD
            message = build(types, IMAGE, image_fields(photo + index, stamp))
            writer.write(images, stamp + 5, serialize(message, IMAGE))
            if not index:
                writer.write(events, stamp + 9, serialize(build(types, *event), event[0]))
    if kind == "humble":
        with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
            database.executescript(
                "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3"
            )
    return path


@pytest.mark.parametrize(
    ("kind", "name", "inner"),
    [
        ("ros1", "a.bag", ""),
        ("mcap", "a", ""),
        ("mcap", "a.bag", ""),
        ("mcap", "a", "a.mcap"),
        ("mcap", "a", "metadata.yaml"),
        ("sqlite", "Küche 2", ""),
        ("sqlite", "a", "a.db3"),
        ("humble", "a", ""),
        ("humble", "a", "a.db3"),
        ("FILE", "a", ""),
        ("MESSAGE", "a", ""),
    ],
)
def test_every_storage_gives_the_same_story(tmp_path, photo, kind, name, inner):
    bag = open_source(record(tmp_path / name, photo, kind) / inner)
    assert (bag.topic, bag.length, bag.is_sequence) == ("/camera/image", 3, True)
    assert bag.fps == pytest.approx(10)
    for index, frame in zip(range(3), bag, strict=True):
        assert (frame.index, frame.stamp, frame.frame_id) == (index, START + index * PERIOD, "eye")
        assert np.array_equal(frame.image, photo + index)
    story = list(bag.read(topics=["/events"], definitions=DEFINITIONS if kind == "humble" else {}))
    assert [isinstance(item, Frame) for item in story] == [True, False, True, True]
    assert getattr(story[1].message, "data" if kind == "ros1" else "kind") == "teach"
    assert story[1].recorded == START + 9


def test_type_that_nobody_defines_is_named(tmp_path, photo):
    with pytest.raises(UserError, match=f"/events.*does not define its type, {EVENT}"):
        list(Bag(record(tmp_path / "a", photo, "humble")).read(types=[EVENT]))


def test_folder_that_lost_its_metadata_is_read_in_order(tmp_path, photo):
    for part in (10, 2):
        with BagWriter(tmp_path / f"run_{part}.mcap") as writer:
            writer.write_image("/image", Frame(photo, part))
    assert [(frame.index, frame.stamp) for frame in open_source(tmp_path)] == [(0, 2), (1, 10)]


@pytest.mark.parametrize("name", ["out", "out.mcap"])
@pytest.mark.parametrize("quality", [None, 95])
def test_written_bag_plays_back_in_order_of_writing(tmp_path, photo, difference, name, quality):
    part = {"png": b"pixels", "boxes": [1, 2, 3, 4], "partial": True, "tags": ["é"]}
    with BagWriter(tmp_path / name, DEFINITIONS) as writer:
        writer.write_image("/image", Frame(photo, START, "eye"), quality)
        writer.write("/events", EVENT, 0, {"kind": "teach", "parts": [part]})
        writer.write_image("/image", Frame(photo[::-1], 0), quality)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).is_file() == name.endswith(".mcap")
    first, event, second = Bag(tmp_path / name).read(types=[EVENT])
    assert (first.stamp, first.frame_id, second.stamp) == (START, "eye", 0)
    assert difference(second.image, photo[::-1]) <= (4 if quality else 0)
    read = event.message.parts[0]
    assert (bytes(read.png), list(read.boxes), read.partial, read.tags) == tuple(part.values())
    assert len(list(Bag(tmp_path / name).read(types=[EVENT], frames=False))) == 1


def test_detections_are_vision_msgs(tmp_path, photo):
    frame = Frame(photo, START, "eye")
    with BagWriter(tmp_path / "out") as writer:
        writer.write_image("/image", frame)
        writer.write_detections(
            "/found", frame, [Detection("tasse é", Box(10, 20, 30, 40), 0.75, 7)]
        )
    with rosbag2.Reader(tmp_path / "out") as reader:
        assert reader.topics["/found"].connections[0].digest == (
            "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
        )
    (item,) = Bag(tmp_path / "out").read(types=[DETECTIONS], frames=False)
    (found,) = item.message.detections
    assert found.header == item.message.header
    assert (found.header.frame_id, found.header.stamp.nanosec) == ("eye", 123_456_789)
    box, hypothesis = found.bbox, found.results[0].hypothesis
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (
        25,
        40,
        30,
        40,
    )
    assert (hypothesis.class_id, hypothesis.score, found.id) == ("tasse é", 0.75, "7")


def test_rclpy_message_is_written_as_ros_would(tmp_path, photo):
    messages = pytest.importorskip("sensor_msgs.msg", reason="ROS 2 is not installed")
    serialization = pytest.importorskip("rclpy.serialization", reason="ROS 2 is not installed")
    sent = messages.Image(height=120, width=160, step=480, encoding="bgr8", data=photo.tobytes())
    sent.header.frame_id = "eye"
    with BagWriter(tmp_path / "out") as writer:
        writer.write("/image", IMAGE, START, sent)
    with rosbag2.Reader(tmp_path / "out") as reader:
        ((_, _, data),) = reader.messages()
    assert serialization.deserialize_message(data, messages.Image) == sent


def test_writer_keeps_what_exists_and_what_it_got(tmp_path, photo):
    with pytest.raises(KeyboardInterrupt), BagWriter(tmp_path / "out") as writer:
        writer.write_image("/image", Frame(photo, 1))
        raise KeyboardInterrupt
    with pytest.raises(UserError, match="exists already"):
        BagWriter(tmp_path / "out")
    with BagWriter(tmp_path / "unused"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(list(Bag(tmp_path / "out"))) == 1


def test_choice_of_topic(tmp_path, photo):
    def bag_of(name, *topics):
        with BagWriter(tmp_path / name) as writer:
            writer.write("/chatter", "std_msgs/msg/String", 0, {})
            for topic in topics:
                encoding = "16UC1" if "depth" in topic else "bgr8"
                writer.write(topic, IMAGE, 0, image_fields(photo, encoding=encoding))
        return tmp_path / name

    assert Bag(bag_of("one", "/depth", "/image", "/debug_image")).topic == "/image"
    stereo = bag_of("two", "/right/image", "/left/image", "/depth")
    assert Bag(stereo, "right/image").topic == "/right/image"
    for path, topic, cause in [
        (stereo, None, "several image topics.*: /left/image, /right/image.$"),
        (stereo, "/image", "no images on /image.*: /left/image, /right/image.$"),
        (stereo, "/depth", "has depth on /depth"),
        (bag_of("none"), None, "no image topic; it has /chatter"),
    ]:
        with pytest.raises(UserError, match=cause):
            Bag(path, topic)


def test_bad_frames_are_skipped_and_reported(tmp_path, photo):
    with BagWriter(tmp_path / "out") as writer:
        for change in ({"encoding": "16UC1"}, {}, {"data": b"short"}, {"width": 0}, {}):
            writer.write("/image", IMAGE, 0, image_fields(photo, **change))
        writer.write("/broken", IMAGE, 0, image_fields(photo, width=0))
    skipped = []
    assert [frame.index for frame in Bag(tmp_path / "out", "/image", skipped.append)] == [1, 4]
    for error, index, cause in zip(skipped, (0, 2, 3), ("depth", "short", "empty"), strict=True):
        assert str(error).startswith(f"Frame {index} of") and cause in str(error)
    with pytest.raises(UserError, match="None of the frames on /broken"):
        list(Bag(tmp_path / "out", "/broken", skipped.append))


@pytest.mark.parametrize(
    ("kind", "file", "cause"),
    [
        ("mcap", "a.mcap", "cut off.*mcap recover"),
        ("sqlite", "a.db3", "damaged"),
        ("ros1", "", "cut off"),
    ],
)
def test_damaged_bags_are_refused_with_the_cause(tmp_path, photo, kind, file, cause):
    path = record(tmp_path / ("a" if file else "a.bag"), photo, kind) / file
    whole = path.read_bytes()
    for content, expected in [(whole[: len(whole) // 2], cause), (b"text\n" * 900, "not a bag")]:
        path.write_bytes(content)
        with pytest.raises(UserError, match=expected):
            list(open_source(path))


def test_a_bag_ten_times_as_long_takes_the_same_memory(tmp_path, photo):
    peaks = []
    for count in (60, 600):
        with BagWriter(tmp_path / str(count)) as writer:
            for index in range(count):
                writer.write_image("/image", Frame(photo, index))
        bag = Bag(tmp_path / str(count))
        tracemalloc.start()
        assert sum(1 for _ in bag) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
