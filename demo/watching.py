"""The demo on the user's own video or webcam."""

import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from demo.rig import NodeProcess
from tensor_detector.formats.encodings import decode_raw
from tensor_detector.formats.sources import open_source
from tensor_detector.formats.video import VideoWriter
from tensor_detector.ros.client import Client
from tensor_detector.ros.messages import from_detections
from tensor_detector.ros.spinning import spinning_node


def watch(name: str, namespace: str, out: Path) -> int:
    """Until the input ends or Ctrl-C, with the teaching page on."""
    source, target = open_source(name), out / "annotated.mp4"
    if Path(name).resolve() == target.resolve():
        raise RuntimeError(f"{name} is where the result goes; move it first.")
    seen: Counter[str | None] = Counter()

    def count(message: Detection2DArray) -> None:
        seen.update({None, *(found.name for found in from_detections(message))})

    with ExitStack() as stack:
        print(stack.enter_context(Client(namespace)).list_objects().message)
        viewer = stack.enter_context(NodeProcess("viewer", namespace, port=0)).says("http://")
        address = next(word for word in viewer.log.split() if word.startswith("http://"))
        print(f"Watch and teach at {address}; Ctrl-C stops.", flush=True)
        video = stack.enter_context(VideoWriter(target, source.fps))
        node = stack.enter_context(spinning_node("recorder", namespace))
        node.create_subscription(Image, "debug_image", lambda m: video.write(decode_raw(m)), 10)
        node.create_subscription(Detection2DArray, "detections", count, 10)
        player = stack.enter_context(NodeProcess("player", namespace, input=name))
        with suppress(KeyboardInterrupt):
            while player.process.poll() is None:
                time.sleep(0.2)
    if not (frames := seen.pop(None, 0)):
        raise RuntimeError(f"No frame was processed.\n{player.log}")
    for found, hits in seen.most_common():
        print(f"{found}: in {hits} of {frames} frames.")
    print(f"Wrote {target}, of {frames} frames.")
    return 0
