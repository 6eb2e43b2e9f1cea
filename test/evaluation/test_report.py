import json

import numpy as np
import pytest

from tensor_detector.boxes import Box, Detection
from tensor_detector.errors import UserError
from tensor_detector.evaluation.plots import write_plot
from tensor_detector.evaluation.report import Scores, evaluate
from tensor_detector.evaluation.sheets import worst_false_alarms, worst_misses, write_sheet
from tensor_detector.formats.annotations import AnnotatedImage, Annotations
from tensor_detector.formats.images import read_image, write_image

CUP, KEY, ELSEWHERE = Box(10, 10, 40, 40), Box(70, 20, 30, 20), Box(5, 60, 20, 20)
ODD = "_$5 key$ é"
SCENES = [  # context, true boxes, detections
    ("hall", {"cup": [CUP], ODD: [KEY]}, [("Cup", CUP, 0.9), ("Cup", KEY, 0.8), (ODD, KEY, 0.7)]),
    ("hall", {"cup": [CUP]}, [("Cup", CUP, 0.3), ("stranger", CUP, 1.0)]),
    ("yard", {"cup": [CUP]}, [("Cup", ELSEWHERE, 0.6)]),
]


@pytest.fixture
def annotations(tmp_path):
    images = []
    for index, (context, boxes, _) in enumerate(SCENES):
        write_image(tmp_path / f"{index}.png", np.full((90, 120, 3), index, np.uint8))
        images.append(AnnotatedImage(tmp_path / f"{index}.png", context, boxes))
    return Annotations(tmp_path, images, ["cup", ODD])


def detect(image):
    return [Detection(*found) for found in SCENES[image[0, 0, 0]][2]]


def test_scores_by_object_and_context(annotations):
    report = evaluate(annotations, detect)
    assert report.scores("cup") == Scores(3, 0.5, 1 / 3, 1 / 3, 2)
    assert report.scores().ap == 0.75
    assert report.scores("cup", "hall").ap == pytest.approx(5 / 6)
    assert report.scores(None, "yard") == Scores(1, 0, 0, 0, 1)
    assert evaluate(annotations, detect, threshold=0.2).scores("cup").recall == 2 / 3
    assert evaluate(annotations, detect, candidates=1).scores("cup").false_alarms == 1


def test_only_objects_that_both_sides_know_are_scored(annotations):
    assert evaluate(annotations, detect, ["CUP", "stranger"]).names == ["cup"]
    with pytest.raises(UserError, match="none of the classes"):
        evaluate(annotations, detect, ["stranger"])


def test_json_and_table(annotations):
    report = evaluate(annotations, detect)
    document = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert (document["images"], document["mean"]["ap"], document["objects"][ODD]["eer"]) == (
        3,
        0.75,
        1,
    )
    assert document["contexts"]["yard"]["objects"][ODD]["ap"] is None
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in report.table().splitlines()
    ]
    assert ["cup", "3", "0.500", "0.333", "0.333", "2"] in rows
    assert ["yard", "1", "0.000", "0.000", "0.000", "1"] in rows


def test_worst_mistakes_come_first(annotations):
    report = evaluate(annotations, detect)
    misses = [(miss.image.path.stem, miss.score, miss.remark) for miss in worst_misses(report, 9)]
    assert misses == [("2", 0, "nothing near"), ("1", 0.3, "too unsure")]
    alarms = [(alarm.score, alarm.remark) for alarm in worst_false_alarms(report, 9)]
    assert alarms == [(0.8, f"IoU 1.00 with {ODD}"), (0.6, "on the background")]
    assert len(worst_misses(report, 1)) == 1


def test_sheet_shows_true_boxes_and_detections(annotations, tmp_path):
    def colours(detect):
        write_sheet(evaluate(annotations, detect), tmp_path / "sheet.png")
        _, green, red = read_image(tmp_path / "sheet.png").astype(int).transpose(2, 0, 1)
        return (green - red > 100).any(), (red - green > 100).any()

    def perfect(image):
        return [Detection(name, box, 1) for name, (box,) in SCENES[image[0, 0, 0]][1].items()]

    assert colours(detect) == (True, True)
    assert colours(lambda _: []) == (True, False)
    assert colours(perfect) == (False, False)


@pytest.mark.parametrize("detect", [detect, lambda _: []])
def test_plot_names_each_object(annotations, tmp_path, detect):
    report = evaluate(annotations, detect)
    write_plot(report, tmp_path / "plot.svg")
    text = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert f"{report.scores('cup').ap:.2f}  cup" in text and "5 key" in text
    with pytest.raises(UserError, match=r"ends in \.png"):
        write_plot(report, tmp_path / "plot.doc")
