import json
import subprocess
import sys
from pathlib import Path

import pytest
from scenery import samples, shot

from tensor_detector.formats.bags import BagWriter, header
from tensor_detector.formats.frames import Frame
from tensor_detector.pipeline.events import EVENT_TYPE, event_fields
from tensor_detector.pipeline.packing import pack_all
from tensor_detector.stamps import SECOND
from tensor_detector.store import catalogue
from tensor_detector.store.database import Store
from tensor_detector.store.records import Kind, Operation


def record(path, story):
    """`story` holds a frame's number, or (the frame at which it took effect, an operation)."""
    with BagWriter(path) as bag:
        for item in story:
            number, operation = item if isinstance(item, tuple) else (item, None)
            stamp = 100 * SECOND + number * SECOND // 2
            if operation is None:
                bag.write_image("/image", Frame(shot(number).image, stamp))
            else:
                fields, stored = event_fields(operation)
                event = {**fields, "header": header(stamp), "samples": stored}
                bag.write("/detector/events", EVENT_TYPE, stamp, event)


def names(text):
    lines = map(json.loads, text.splitlines())
    return ["+".join(found["name"] for found in line["detections"]) for line in lines]


def rename(name, new_name):
    return Operation(Kind.RENAME, name, argument=new_name)


@pytest.mark.parametrize(
    ("story", "expected"),
    [
        ([0, 1, 2, 3, (2, rename("cup", "mug"))], ["cup", "cup", "mug", "mug"]),
        ([0, (2, rename("cup", "mug")), 1, 2, 3], ["cup", "cup", "mug", "mug"]),
        ([0, 5, 0, 5, (0, rename("cup", "mug"))], ["cup", "cup", "mug", "mug"]),
        ([0, 1, (1, Operation(Kind.FORGET, "cup"))], ["cup", ""]),
    ],
)
def test_an_event_holds_from_its_frame_on_wherever_it_was_recorded(run, taught, story, expected):
    record("bag", story)
    before = taught.read_bytes()
    assert names(run("replay", "bag", "--no-confirm").out) == expected
    assert taught.read_bytes() == before


def test_a_store_that_lived_through_the_bag_is_wound_back(run, taught):
    with Store(taught) as store:
        with store.reading() as db:
            (lesson,) = catalogue.standing(store, db)
        record("bag", [0, 1, (1, lesson), 2])
    result = run("replay", "bag", "--no-confirm").out
    assert names(result) == ["", "cup", "cup"]
    assert run("replay", "bag", "--no-confirm", store="none").out == result
    assert not Path("none").exists()


def test_a_baseline_holds_under_load_and_names_what_changed(run):
    lesson = Operation(Kind.TEACH, "cup", "kitchen", samples=pack_all(samples(indices=[0])))
    undo = Operation(Kind.UNDO, "cup", argument=lesson.uid)
    record("bag", [0, 1, (1, lesson), 2, 3, 4, (4, undo)])
    assert "Wrote the new baseline" in run("replay", "bag", "--baseline", "base.jsonl").out

    outputs = "--output", "again.jsonl", "--render", "again.mp4", "--output-bag", "results"
    load = subprocess.Popen([sys.executable, "-c", "sum(range(10**10))"])
    try:
        assert run("replay", "bag", "--baseline", "base.jsonl", *outputs).status == 0
    finally:
        load.kill()
        load.wait()
    assert Path("again.jsonl").read_text() == Path("base.jsonl").read_text()
    assert names(Path("base.jsonl").read_text()) == ["", "cup", "cup", "cup", ""]
    assert Path("again.mp4").stat().st_size
    assert "/objects" in Path("results/metadata.yaml").read_text()

    lines = [json.loads(line) for line in Path("base.jsonl").read_text().splitlines()]
    lines[2]["detections"][0]["box"][0] += 30
    lines[3]["objects"] = []
    Path("base.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = run("replay", "bag", "--baseline", "base.jsonl")
    assert result.status == 1
    assert [line.split(" at ")[0] for line in result.out.splitlines()[:-1]] == [
        "Frame 2",
        "Frame 3",
    ]
