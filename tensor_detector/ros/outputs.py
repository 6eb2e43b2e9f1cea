"""What the detector publishes."""

from collections.abc import Callable, Sequence

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray, LabelInfo, VisionClass, VisionInfo

from tensor_detector import msg
from tensor_detector.boxes import Detection
from tensor_detector.formats.drawing import draw_detections
from tensor_detector.formats.frames import Frame
from tensor_detector.pipeline.depth import DepthLocator
from tensor_detector.pipeline.events import event_fields
from tensor_detector.pipeline.finder import Finder
from tensor_detector.ros import messages
from tensor_detector.store.records import Operation

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_EVENT_DEPTH = 1000  # an import brings many at once, and a bag must get them all


class Outputs:
    """The live detector's listener. Pictures are made only for topics that have a subscriber."""

    def __init__(self, node: Node, store: str, depth: DepthLocator) -> None:
        self._node, self._store, self._depth = node, store, depth
        self._detections = node.create_publisher(Detection2DArray, "detections", 10)
        self._debug_image = node.create_publisher(Image, "debug_image", 1)
        self._vision_info = node.create_publisher(VisionInfo, "vision_info", _LATCHED)
        self._label_info = node.create_publisher(LabelInfo, "label_info", _LATCHED)
        self._events = node.create_publisher(msg.ModelEvent, "~/events", _EVENT_DEPTH)

    def detected(self, frame: Frame, detections: Sequence[Detection]) -> None:
        header = messages.to_header(frame.stamp, frame.frame_id)
        size = frame.image.shape[1], frame.image.shape[0]
        positions = self._depth.locate([found.box for found in detections], frame.stamp, size)
        self._detections.publish(messages.to_detections(header, detections, positions))
        if self._debug_image.get_subscription_count():
            drawn = draw_detections(frame.image, detections)
            self._debug_image.publish(messages.to_image(drawn, header))

    def swapped(self, finder: Finder) -> None:
        header = messages.to_header(self._node.get_clock().now().nanoseconds)
        self._vision_info.publish(
            VisionInfo(
                header=header,
                method=f"collapsed tensor ensembles on {finder.features.name}",
                database_location=self._store,
                database_version=max(finder.revision, 0),
            )
        )
        classes = [
            VisionClass(class_id=id_ % 2**16, class_name=name) for name, id_ in finder.ids.items()
        ]
        self._label_info.publish(
            LabelInfo(header=header, class_map=classes, threshold=finder.min_score)
        )

    def took_effect(
        self, operations: Callable[[], list[Operation]], stamp: int, frame_id: str
    ) -> None:
        if not self._events.get_subscription_count():
            return
        for operation in operations():
            fields, samples = event_fields(operation)
            self._events.publish(
                msg.ModelEvent(
                    header=messages.to_header(stamp, frame_id),
                    samples=[
                        msg.StoredSample(**{**sample, "png": messages.to_bytes(sample["png"])})
                        for sample in samples
                    ],
                    **fields,
                )
            )
