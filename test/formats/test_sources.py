import json
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest

from tensor_detector.boxes import Box, Detection
from tensor_detector.errors import UserError
from tensor_detector.formats.frames import Frame
from tensor_detector.formats.images import write_image
from tensor_detector.formats.records import frame_record, record_line
from tensor_detector.formats.sources import open_source
from tensor_detector.formats.video import VideoWriter


def write_video(path, photo, count=20):
    with VideoWriter(path, fps=10) as writer:
        for index in range(count):
            writer.write(np.roll(photo, 4 * index, axis=1))
    return path


@pytest.mark.parametrize("name", ["cup.png", "cup", "0"])
def test_image(tmp_path, photo, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_image("cup.png", photo)
    (tmp_path / "cup.png").rename(name)
    source = open_source(name)
    (frame,) = source
    assert (source.fps, source.is_sequence, frame.source) == (None, False, name)
    assert np.array_equal(frame.image, photo)


def test_folder_is_in_natural_order_without_clutter(tmp_path, photo):
    for name in ("f10.JPG", "F2.png", "f1.jpeg", ".hidden.jpg", "sub.jpg/f0.jpg"):
        write_image(tmp_path / name, photo)
    for name in ("notes.txt", "._f1.jpeg", "Thumbs.db", "f3.jpg"):
        (tmp_path / name).write_text("not a picture")
    skipped = []
    source = open_source(tmp_path, on_skip=skipped.append)
    expected = [(0, "f1.jpeg"), (1, "F2.png"), (3, "f10.JPG")]
    assert [(f.index, f.source) for f in source] == [(i, str(tmp_path / n)) for i, n in expected]
    assert not source.is_sequence
    assert len(skipped) == 1 and "f3.jpg" in str(skipped[0])


def test_folder_of_unreadable_images_is_an_error(tmp_path, caplog):
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(UserError, match="None of the images"):
        list(open_source(tmp_path))
    assert "save it as JPEG" in caplog.text


@pytest.mark.parametrize("name", ["a.mp4", "Küche 100%d.MOV", "a.mkv", "new/a.avi"])
def test_video_round_trip_is_quiet(tmp_path, photo, difference, capfd, name):
    skipped = []
    source = open_source(write_video(tmp_path / name, photo), on_skip=skipped.append)
    assert (source.fps, source.length, source.is_sequence) == (10, 20, True)
    for _ in range(2):
        for index, frame in zip(range(20), source, strict=True):
            assert (frame.index, frame.stamp) == (index, index * 100_000_000)
            assert difference(frame.image, np.roll(photo, 4 * index, axis=1)) < 9
    assert not skipped
    assert capfd.readouterr() == ("", "")


def test_phone_video_is_turned_upright(tmp_path, photo, difference):
    data = bytearray(write_video(tmp_path / "a.mp4", photo).read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 65536, 0, -65536, 0)  # a quarter turn
    (tmp_path / "a.mp4").write_bytes(data)
    frame = next(iter(open_source(tmp_path / "a.mp4")))
    assert difference(frame.image, np.rot90(photo, -1)) < 9


def test_frames_of_other_sizes_are_fitted(tmp_path, photo, difference):
    with VideoWriter(tmp_path / "a.avi") as writer:
        for image in (photo[:119, :159], cv2.resize(photo, (640, 480)), photo[:, :60]):
            writer.write(image)
    odd, large, portrait = (frame.image for frame in open_source(tmp_path / "a.avi"))
    assert difference(odd[:119, :159], photo[:119, :159]) < 8
    assert difference(large, photo) < 8
    assert difference(portrait[:, 50:110], photo[:, :60]) < 8
    assert portrait[:, :40].mean() < 4


def test_video_that_was_cut_short(tmp_path, photo, capfd):
    for name in ("a.avi", "a.mp4"):
        whole = write_video(tmp_path / name, photo).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    skipped = []
    assert 5 < len(list(open_source(tmp_path / "a.avi", on_skip=skipped.append))) < 12
    assert "of its 20 frames" in str(skipped[-1])
    with pytest.raises(UserError, match="cut short"):
        open_source(tmp_path / "a.mp4")
    assert capfd.readouterr().err == ""


def test_writer_that_gets_no_frame_keeps_the_old_file(tmp_path):
    (tmp_path / "a.mp4").write_text("precious")
    with VideoWriter(tmp_path / "a.mp4"):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_writer_refuses_at_once(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.mp4").mkdir()
    for name, cause in [
        ("a.txt", r"ends in \.mp4"),
        ("file/a.mp4", "Cannot write"),
        ("folder.mp4", "folder"),
    ]:
        with pytest.raises(UserError, match=cause):
            VideoWriter(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
def test_full_disk_is_reported(tmp_path, name):
    script = f"""
import resource, numpy
from tensor_detector.formats.video import VideoWriter
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
with VideoWriter({str(tmp_path / name)!r}) as writer:
    for _ in range(40):
        writer.write(numpy.random.randint(0, 255, (240, 320, 3), "uint8"))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "is the disk full?" in result.stderr
    assert not list(tmp_path.iterdir())


def test_errors_come_at_open(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    for name in ("notes.txt", "notes.nfo", "a.jpg", "a.mp4"):
        (tmp_path / name).write_text("some words\n" * 500)
    for name, cause in [
        ("", "name is empty"),
        ("absent.jpg", "absent.jpg: no such file"),
        ("empty", "holds no images"),
        ("notes.txt", "no image or bag"),
        ("notes.nfo", "no image or bag"),
        ("a.mp4", "no image or bag"),
        ("a.jpg", "not a JPEG"),
        ("987", "Camera 987 is absent"),
        ("/dev/video987", "Camera /dev/video987 is absent"),
    ]:
        with pytest.raises(UserError, match=cause):
            open_source(name)
    assert capfd.readouterr().err == ""


def test_a_jpeg_loads_no_bag_or_plot_library(tmp_path, photo):
    write_image(tmp_path / "a.jpg", photo)
    script = f"""
import sys
import tensor_detector.evaluation.plots, tensor_detector.formats.drawing
from tensor_detector.formats.sources import open_source
list(open_source({str(tmp_path / "a.jpg")!r}))
print([name for name in ("rosbags", "matplotlib", "rclpy", "yaml") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_record(photo):
    found = Detection("tasse é", Box(*np.float32([1.5, 2, 30.126, 40])), np.float32(0.87654), 3)
    line = record_line(frame_record(Frame(photo, 1_500_000_000, "eye", "a.mp4", 7), [found]))
    assert line.count("\n") == 1
    assert json.loads(line) == {
        "source": "a.mp4",
        "frame": 7,
        "stamp": 1.5,
        "detections": [
            {"name": "tasse é", "score": 0.8765, "box": [1.5, 2, 30.13, 40], "track": 3}
        ],
    }
