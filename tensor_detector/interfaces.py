"""The text of the message definitions, for reading and writing bags where ROS is absent."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# setup.py and CMakeLists.txt copy these folders of the checkout to msg_files/<ROS package>.
_IN_CHECKOUT = {"tensor_detector": "msg", "vision_msgs": "tools/vision_msgs/msg"}


def message_texts() -> dict[str, str]:
    """Our messages and the vision_msgs that we use, by names like "vision_msgs/msg/Pose2D"."""
    texts = {}
    for package, source in _IN_CHECKOUT.items():
        installed = _PACKAGE / "msg_files" / package
        folder = installed if installed.is_dir() else _PACKAGE.parent / source
        for file in sorted(folder.glob("*.msg")):
            texts[f"{package}/msg/{file.stem}"] = file.read_text(encoding="utf-8")
    return texts
