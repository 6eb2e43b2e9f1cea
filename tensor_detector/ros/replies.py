"""A Reply to any of our services' responses, and back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensor_detector import msg
from tensor_detector.errors import ErrorCode
from tensor_detector.pipeline.requests import Reply
from tensor_detector.ros import messages
from tensor_detector.stamps import SECOND
from tensor_detector.store.records import ObjectInfo, Sighting


def to_response(reply: Reply, response: Any) -> Any:
    response.error_code, response.message = int(reply.code), reply.message
    for field, (attribute, encode, _) in _FIELDS.items():
        if hasattr(response, field) and (value := getattr(reply, attribute)) is not None:
            setattr(response, field, encode(value))
    return response


def from_response(response: Any) -> Reply:
    values = {
        attribute: decode(getattr(response, field))
        for field, (attribute, _, decode) in _FIELDS.items()
        if hasattr(response, field)
    }
    return Reply(response.message, ErrorCode(response.error_code), **values)


def _to_sighting(sighting: Sighting) -> Any:
    header = messages.to_header(sighting.stamp, sighting.frame_id)
    return msg.Sighting(
        header=header,
        object_name=sighting.name,
        seen_at=messages.to_time(round(sighting.seen_at * SECOND)),
        context=sighting.context,
        box=messages.to_box(sighting.box),
        position=messages.to_position(sighting.position),
        snapshot=messages.to_compressed(sighting.snapshot, header),
    )


def _from_sighting(message: Any) -> Sighting | None:
    if not message.object_name:
        return None
    return Sighting(
        name=message.object_name,
        context=message.context,
        seen_at=messages.from_time(message.seen_at) / SECOND,
        stamp=messages.from_time(message.header.stamp),
        frame_id=message.header.frame_id,
        box=messages.from_box(message.box),
        position=messages.from_position(message.position),
        snapshot=bytes(message.snapshot.data),
    )


def _to_object(known: ObjectInfo) -> Any:
    return msg.ObjectInfo(
        name=known.name,
        contexts=list(known.contexts),
        experts=known.experts,
        samples=known.samples,
        thumbnail=messages.to_compressed(known.thumbnail),
        last_seen=[_to_sighting(known.last_seen)] if known.last_seen else [],
    )


def _from_object(message: Any) -> ObjectInfo:
    return ObjectInfo(
        *(message.name, list(message.contexts), message.experts, message.samples),
        thumbnail=bytes(message.thumbnail.data),
        last_seen=next(map(_from_sighting, message.last_seen), None),
    )


def _from_scores(image: Any) -> np.ndarray | None:
    return np.array(image.data, np.uint8).reshape(image.height, -1) if image.data else None


def _each(convert: Callable) -> Callable:
    return lambda values: [convert(value) for value in values]


# A response's field: the Reply's attribute, and the conversions there and back.
_FIELDS: dict[str, tuple[str, Callable, Callable]] = {
    "expert_id": ("expert_id", str, str),
    "boxes": ("boxes", _each(messages.to_box), _each(messages.from_box)),
    "objects": ("objects", _each(_to_object), _each(_from_object)),
    "context": ("context", str, str),
    "in_view": ("in_view", bool, bool),
    "sighting": ("sighting", _to_sighting, _from_sighting),
    "response": ("response", messages.to_image, _from_scores),
    "object_name": ("name", str, lambda name: name or None),
    "hypotheses": (
        "hypotheses",
        _each(lambda pair: messages.to_hypothesis(*pair)),
        _each(lambda hypothesis: (hypothesis.class_id, hypothesis.score)),
    ),
}
