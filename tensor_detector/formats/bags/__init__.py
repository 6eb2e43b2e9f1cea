"""ROS bags, read and written through rosbags."""

from tensor_detector.formats.bags.reader import Bag, BagMessage
from tensor_detector.formats.bags.writer import BagWriter, header

__all__ = ["Bag", "BagMessage", "BagWriter", "header"]
