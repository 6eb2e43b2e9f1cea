"""Message types for rosbags, from .msg text, and messages built from plain values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tensor_detector.interfaces import message_texts

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
DETECTIONS = "vision_msgs/msg/Detection2DArray"


def ros2_types(definitions: Mapping[str, str]) -> Typestore:
    """The standard types, ours and vision_msgs', and {"package/msg/Name": .msg text}."""
    return with_types(get_typestore(Stores.ROS2_JAZZY), {**message_texts(), **definitions})


def with_types(store: Typestore, definitions: Mapping[str, str]) -> Typestore:
    parsed = {}
    for name, text in definitions.items():
        parsed.update(get_types_from_msg(text, name))
    store.register(parsed)
    return store


def build(store: Typestore, type_name: str, values: Any) -> Any:
    """A message from nested dicts, or from any object with its fields. What is left out is zero."""
    fields = dict(store.fielddefs[type_name][1])
    if not isinstance(values, Mapping):
        values = {name: getattr(values, name) for name in fields if hasattr(values, name)}
    if unknown := values.keys() - fields.keys():
        raise KeyError(f"{type_name} has no field {sorted(unknown)}")
    built = {name: _field(store, kind, values.get(name)) for name, kind in fields.items()}
    return store.types[type_name](**built)


def _field(store: Typestore, kind: Any, value: Any) -> Any:
    node, details = kind
    if node == Nodetype.NAME:
        return build(store, details, {} if value is None else value)
    if node == Nodetype.BASE:
        return value if value is not None else "" if details[0] == "string" else 0
    item, length = details
    if value is None:
        value = [_field(store, item, None)] * (length if node == Nodetype.ARRAY else 0)
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_field(store, item, each) for each in value]
    dtype = "uint8" if item[1][0] in ("byte", "char") else item[1][0]
    return np.frombuffer(value, dtype) if isinstance(value, bytes) else np.asarray(value, dtype)
