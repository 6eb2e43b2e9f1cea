"""Sends JPEG frames for five minutes at most, and prints the names that come back."""

import sys
import time

from sensor_msgs.msg import CompressedImage
from vision_msgs.msg import Detection2DArray

sys.path.insert(0, ".")
from demo.head_camera import HeadCamera
from tensor_detector.pipeline.packing import to_jpeg
from tensor_detector.ros import messages
from tensor_detector.ros.messages import from_detections
from tensor_detector.ros.spinning import spinning_node

with spinning_node("glasses", sys.argv[1]) as node:
    publisher = node.create_publisher(CompressedImage, "image/compressed", 5)
    node.create_subscription(
        Detection2DArray,
        "detections",
        lambda message: print(*(found.name for found in from_detections(message)), flush=True),
        10,
    )
    jpeg = to_jpeg(HeadCamera().shot(10).image)
    for _ in range(3000):
        publisher.publish(messages.to_compressed(jpeg, messages.to_header(time.time_ns())))
        time.sleep(0.1)
