import json

import cv2

from demo.head_camera import HeadCamera
from tensor_detector import Box


def test_the_wheel_holds_every_file_of_the_library_and_nothing_else(root, pip_copy):
    def files(folder):
        found = (path.relative_to(folder) for path in (folder / "tensor_detector").rglob("*.*"))
        return {path for path in found if path.suffix not in (".pyc", ".msg")}

    assert files(pip_copy) == files(root)
    assert {path.name for path in pip_copy.iterdir() if path.suffix != ".dist-info"} == {
        "bin",
        "tensor_detector",
    }


def test_the_installed_command_teaches_lists_and_detects(pip_copy, outside, tmp_path):
    lesson, test = HeadCamera().shots(2, step=10)
    cv2.imwrite(str(tmp_path / "lesson.png"), lesson.image)
    cv2.imwrite(str(tmp_path / "test.png"), test.image)
    coco = {
        "images": [{"id": 1, "file_name": "lesson.png", "width": 640, "height": 480}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": list(lesson.box)}],
        "categories": [{"id": 1, "name": "red cup"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))

    def command(*arguments):
        return outside([pip_copy], pip_copy / "bin/tensor-detector", *arguments, "--store", "s.db")

    command("teach", "coco.json")
    assert "red cup" in command("list")
    command("detect", "test.png", "--output", "found.jsonl")
    best = json.loads((tmp_path / "found.jsonl").read_text())["detections"][0]
    assert best["name"] == "red cup"
    assert Box(*best["box"]).iou(test.box) > 0.5
