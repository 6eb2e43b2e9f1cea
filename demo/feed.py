"""A camera topic, and what the nodes answer to its frames."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from demo.rig import PATIENCE, wait_for
from tensor_detector import Detection
from tensor_detector.ros import messages
from tensor_detector.stamps import SECOND

FRAME_TIME = SECOND // 30


class Answers:
    """The latest messages of a Detection2DArray topic by stamp, with their times of arrival."""

    def __init__(self, node: Any, topic: str) -> None:
        self.count = 0
        self._by_stamp: OrderedDict[int, tuple[Any, float]] = OrderedDict()
        self._arrived = threading.Condition()
        node.create_subscription(Detection2DArray, topic, self._take, 100)

    def message(self, stamp: int, seconds: float = 0.0) -> Any:
        """None if it does not come in time."""
        with self._arrived:
            self._arrived.wait_for(lambda: stamp in self._by_stamp, seconds)
            return self._by_stamp.get(stamp, (None,))[0]

    def arrival(self, stamp: int) -> float | None:
        """By time.perf_counter."""
        return self._by_stamp.get(stamp, (None, None))[1]

    def _take(self, message: Any) -> None:
        with self._arrived:
            self.count += 1
            self._by_stamp[messages.from_time(message.header.stamp)] = message, time.perf_counter()
            if len(self._by_stamp) > 5000:
                self._by_stamp.popitem(last=False)
            self._arrived.notify_all()


class Feed:
    """Stamps advance by a thirtieth of a second a frame, however fast the frames are sent."""

    def __init__(self, node: Any, frame_id: str = "camera", qos: Any = 10) -> None:
        self.stamp = time.time_ns()
        self.frame_id = frame_id
        self.publisher = node.create_publisher(Image, "image", qos)
        self.detections, self.objects = Answers(node, "detections"), Answers(node, "objects")

    def send(self, image: np.ndarray) -> int:
        """Returns the frame's stamp."""
        self.stamp += FRAME_TIME
        header = messages.to_header(self.stamp, self.frame_id)
        self.publisher.publish(messages.to_image(image, header))
        return self.stamp

    def show(self, image: np.ndarray, answers: Answers | None = None) -> Any:
        """The answer to one frame, which is sent again while the nodes are still connecting."""
        answers, sent = answers or self.detections, []

        def answered() -> Any:
            sent.append(self.send(image))
            return answers.message(sent[-1], min(len(sent), 5))

        return wait_for(answered, PATIENCE)

    def found(self, image: np.ndarray, answers: Answers | None = None) -> list[Detection]:
        return messages.from_detections(self.show(image, answers))

    def play(
        self, images: Iterable[np.ndarray], sent: Callable[[int, float], None] = lambda *_: None
    ) -> None:
        """At 30 Hz. `sent` gets each frame's stamp, and its time by time.perf_counter."""
        due = time.perf_counter()
        for image in images:
            time.sleep(max(0, due - time.perf_counter()))
            now = time.perf_counter()
            sent(self.send(image), now)
            due = max(due, now - FRAME_TIME / SECOND) + FRAME_TIME / SECOND
