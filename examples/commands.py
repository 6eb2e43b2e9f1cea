#!/usr/bin/env python3
"""Turns recognised speech and a pointed-at pixel into teaching calls.

In:  `speech` (std_msgs/String) and `pointing` (geometry_msgs/PointStamped: a pixel, stamped
     with the frame that it was seen in).
Out: `say` (std_msgs/String).
"""

import re
from contextlib import suppress

import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import String

from tensor_detector import Point
from tensor_detector.ros.client import Client, Shot


class Commands(Node):
    def __init__(self) -> None:
        super().__init__("commands")
        self.client = Client(self.get_namespace())
        self._pointed: Shot | None = None
        self._subject = ""  # what "that" and "it" mean
        self._say = self.create_publisher(String, "say", 10)
        self.create_subscription(PointStamped, "pointing", self._point, 10)
        self.create_subscription(String, "speech", self._hear, 10)

    def _point(self, pixel: PointStamped) -> None:
        # The stamp names the frame, so it does not matter that the wearer turns away.
        stamp = Time.from_msg(pixel.header.stamp).nanoseconds
        self._pointed = Shot(stamp=stamp, points=[Point(pixel.point.x, pixel.point.y)])

    def _hear(self, speech: String) -> None:
        self._say.publish(String(data=self._answer(speech.data.strip().rstrip(".!?").lower())))

    def _answer(self, words: str) -> str:
        if asked := re.fullmatch(r"(this is|where is) (?:my |the |an? )?(.+)", words):
            verb, self._subject = asked.groups()
            if verb == "where is":
                return self.client.where_is(self._subject).message
        elif words == "undo":
            return self.client.undo().message
        elif words not in ("it is here", "forget that"):
            return "I did not understand that."
        if not self._subject:
            return "Which object do you mean?"
        if words == "forget that":
            return self.client.forget(self._subject).message
        shot, self._pointed = self._pointed, None
        if shot is None:
            return "Please point at it."
        if words == "it is here":
            return self.client.correct(self._subject, "", shot).message
        return self.client.add_expert(self._subject, "", [shot]).message


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        commands = Commands()
        with commands.client:
            rclpy.spin(commands)
