#!/usr/bin/env python3
"""Says when a confirmed object comes into view.

In:  `objects` (vision_msgs/Detection2DArray).
Out: `say` (std_msgs/String).
"""

import math
import time
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

ABSENCE_SECONDS = 10  # a glance away is no reason to announce it again


class Announcer(Node):
    def __init__(self) -> None:
        super().__init__("announcer")
        self._last_seen: dict[str, float] = {}
        self._say = self.create_publisher(String, "say", 10)
        self.create_subscription(Detection2DArray, "objects", self._react, 10)

    def _react(self, objects: Detection2DArray) -> None:
        for found in objects.detections:
            best = found.results[0]
            name, depth = best.hypothesis.class_id, best.pose.pose.position.z
            if time.monotonic() - self._last_seen.get(name, -math.inf) > ABSENCE_SECONDS:
                distance = f", {depth:.1f} metres ahead" if math.isfinite(depth) else ""
                self._say.publish(String(data=f"There is your {name}{distance}."))
            self._last_seen[name] = time.monotonic()


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Announcer())
