import json
import shutil
from types import SimpleNamespace

import cv2
import pytest
from scenery import shot

from tensor_detector.cli.main import main


@pytest.fixture
def run(tmp_path, capsys, caplog, monkeypatch):
    """Runs a command on the store `store.sqlite`, in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, store="store.sqlite"):
        caplog.clear()
        status = main([*map(str, arguments), "--store", str(store)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, log=caplog.text)

    return run


@pytest.fixture
def taught(taught_store, tmp_path):
    shutil.copy(taught_store, tmp_path / "store.sqlite")
    return tmp_path / "store.sqlite"


@pytest.fixture
def coco(tmp_path):
    """Writes frames of the simulated camera with a COCO file, and returns that."""

    def write(frames, change=lambda document: None):
        document = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "cup"}]}
        for number, (scene, index) in enumerate(frames):
            view = shot(index, scene)
            cv2.imwrite(str(tmp_path / f"{number}.png"), view.image)
            document["images"].append(
                {"id": number, "file_name": f"{number}.png", "context": scene}
            )
            box = {"id": number, "image_id": number, "category_id": 1, "bbox": list(view.box)}
            document["annotations"].append(box)
        change(document)
        (tmp_path / "coco.json").write_text(json.dumps(document))
        return tmp_path / "coco.json"

    return write
