"""Tells the formats apart, and joins what they list with the images on disk."""

from collections.abc import Sequence
from pathlib import Path

from tensor_detector.boxes import Box
from tensor_detector.formats.annotations.coco import is_coco, read_coco
from tensor_detector.formats.annotations.entries import Entry, read_json
from tensor_detector.formats.annotations.locating import ImageFinder
from tensor_detector.formats.annotations.model import AnnotatedImage, Annotations
from tensor_detector.formats.annotations.placing import place
from tensor_detector.formats.files import bad_file, naming
from tensor_detector.formats.images import read_header
from tensor_detector.names import clean_name, name_key


def read_annotations(path: str | Path) -> Annotations:
    """Reads COCO, Pascal VOC, YOLO or LabelMe, from a file or a folder."""
    path = Path(path)
    with naming(path):
        document = read_json(path)
        if not is_coco(document):
            raise bad_file("This is not COCO.")
        entries = read_coco(path, document)
    return _joined(path, entries)


def _joined(path: Path, entries: Sequence[Entry]) -> Annotations:
    finder = ImageFinder()
    spellings: dict[str, str] = {}
    images, missing, skipped = [], [], []
    for entry in entries:
        image_path = entry.file if entry.embedded else finder.find(entry)
        if image_path is None:
            missing.append(entry.listed[0])
            continue
        with naming(entry.file), naming(image_path.name):
            images.append(_annotated(entry, image_path, spellings))
        skipped += [
            f"{label.name} in {image_path.name}"
            for label in entry.labels
            if not (label.box and label.box.area)
        ]
    if missing and not images:
        raise bad_file(
            f"{path}: none of the images that it lists was found; the first of "
            f"{len(missing)} is {missing[0]}."
        )
    names = list(dict.fromkeys(name for image in images for name in image.boxes))
    if not names:
        raise bad_file(f"{path}: no image that was found has a box.")
    return Annotations(path, images, sorted(names, key=name_key), missing, skipped)


def _annotated(entry: Entry, path: Path, spellings: dict[str, str]) -> AnnotatedImage:
    """`spellings` holds the first spelling of each class, so that "Cup" and "cup " are one."""
    labels = [(label, label.box) for label in entry.labels if label.box and label.box.area]
    placed = place([box for _, box in labels], entry, read_header(entry.embedded or path))
    boxes: dict[str, list[Box]] = {}
    crowds: dict[str, list[Box]] = {}
    for (label, _), box in zip(labels, placed, strict=True):
        name = spellings.setdefault(name_key(label.name), clean_name(label.name))
        (crowds if label.crowd else boxes).setdefault(name, []).append(box)
    context = clean_name(entry.context) if entry.context and entry.context.strip() else None
    return AnnotatedImage(path, context, boxes, crowds, entry.embedded)
