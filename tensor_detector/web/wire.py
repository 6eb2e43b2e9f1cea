"""Pictures and replies, in the form that the page reads."""

import base64
import json
import math
import time
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from tensor_detector.boxes import Detection
from tensor_detector.formats.drawing import colour_of
from tensor_detector.pipeline import sentences
from tensor_detector.pipeline.packing import shrunk, to_jpeg
from tensor_detector.pipeline.requests import Reply
from tensor_detector.store.records import ObjectInfo

# Only what is shown is reduced; teaching uses the frame's own pixels.
SHOWN_SIDE = 1280
SHOWN_QUALITY = 80
MAP_OPACITY = 0.55, 0.8  # at scores 0 and 1: the picture shows through everywhere


def packet(picture_id: str, image: np.ndarray, detections: Sequence[Detection]) -> bytes:
    """A line of JSON, then a JPEG: in one message, boxes cannot part from their frame."""
    header = {
        "id": picture_id,
        "width": image.shape[1],
        "height": image.shape[0],
        "detections": [
            {
                "name": found.name,
                "score": float(found.score),
                "box": [float(value) for value in found.box],
                "colour": _colour(found.name),
            }
            for found in detections
            if all(map(math.isfinite, (*found.box, found.score)))
        ],
    }
    return json.dumps(header).encode() + b"\n" + to_jpeg(shrunk(image, SHOWN_SIDE), SHOWN_QUALITY)


def reply(answer: Reply) -> dict[str, Any]:
    return {
        "code": answer.code.name,
        "message": answer.message,
        "boxes": [[float(value) for value in box] for box in answer.boxes],
        "context": answer.context,
        "objects": [_object(known) for known in answer.objects],
        "map": None if answer.response is None else _heat_map(answer.response),
    }


def _object(known: ObjectInfo) -> dict[str, Any]:
    seen = known.last_seen
    return {
        "name": known.name,
        "colour": _colour(known.name),
        "contexts": list(known.contexts),
        "pictures": sentences.counted(known.samples, "picture"),
        "seen": seen and {"ago": sentences.ago(time.time() - seen.seen_at), "in": seen.context},
        "thumbnail": _data_url("jpeg", known.thumbnail) if known.thumbnail else "",
    }


def _heat_map(scores: np.ndarray) -> str:
    opacity = np.interp(scores, (0, 255), np.multiply(MAP_OPACITY, 255)).astype(np.uint8)
    coloured = np.dstack([cv2.applyColorMap(scores, cv2.COLORMAP_INFERNO), opacity])
    return _data_url("png", cv2.imencode(".png", coloured)[1].tobytes())


def _colour(name: str) -> str:
    return "#" + bytes(reversed(colour_of(name))).hex()


def _data_url(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
