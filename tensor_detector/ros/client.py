"""The nodes' services as plain, blocking Python calls, for speech and gesture nodes."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from lifecycle_msgs.srv import GetState
from rclpy.action import ActionClient
from vision_msgs.msg import Point2D

from tensor_detector import action, msg, srv
from tensor_detector.errors import ErrorCode, UserError
from tensor_detector.pipeline.requests import Progress, Reply, Shot, answer
from tensor_detector.ros import messages
from tensor_detector.ros.replies import from_response
from tensor_detector.ros.spinning import spinning_node

__all__ = ["Client", "Progress", "Reply", "Shot"]

_POLL_SECONDS = 0.1
_GREETING_SECONDS = 2.0


class Client:
    """Every call returns a Reply, with a code and a sentence, even if the node is not there.

    It spins a node of its own, so it may be called from any thread or callback. `patience` is
    how many seconds it waits for a node to appear.
    """

    def __init__(
        self,
        namespace: str = "",
        *,
        detector: str = "detector",
        classifier: str = "classifier",
        patience: float = 10.0,
    ) -> None:
        self._detector, self._patience = detector, patience
        self._parts = ExitStack()
        name = f"_tensor_detector_client_{uuid.uuid4().hex[:8]}"
        self._node = self._parts.enter_context(spinning_node(name, namespace))
        self._services: dict[str, Any] = {
            name: (node, self._node.create_client(kind, f"{node}/{name}"))
            for node, name, kind in (
                (detector, "add_expert", srv.AddExpert),
                (detector, "correct", srv.Correct),
                (detector, "undo", srv.Undo),
                (detector, "consolidate", srv.Consolidate),
                (detector, "list_objects", srv.ListObjects),
                (detector, "rename_object", srv.RenameObject),
                (detector, "forget", srv.Forget),
                (detector, "response_map", srv.ResponseMap),
                (classifier, "where_is", srv.WhereIs),
                (classifier, "classify", srv.Classify),
            )
        }
        self._teach = ActionClient(self._node, action.Teach, f"{detector}/teach")
        # DDS drops a reply to a client that the node has not discovered yet. It discovers them in
        # the order of their making, so once the last of them gets an answer, all will.
        self._greeters = {
            node: self._node.create_client(GetState, f"{node}/get_state")
            for node in (detector, classifier)
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._parts.close()

    @property
    def _closed(self) -> bool:
        return not self._node.context.ok()

    def add_expert(self, name: str, context: str, shots: Sequence[Shot]) -> Reply:
        samples = [_to_sample(shot) for shot in shots]
        return self._call("add_expert", object_name=name, context=context, samples=samples)

    def teach(
        self,
        name: str,
        context: str,
        shot: Shot,
        seconds: float = 0.0,
        report: Callable[[Progress], None] = lambda _: None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Reply:
        """Follow the object from one box or point, and learn it; stops once `cancelled()`."""
        goal = action.Teach.Goal(
            object_name=name, context=context, sample=_to_sample(shot), seconds=float(seconds)
        )

        def relay(update: Any) -> None:
            feedback = update.feedback
            report(Progress(feedback.stage, feedback.views, messages.from_box(feedback.box)))

        def request() -> Reply:
            ready = self._teach.server_is_ready
            self._wait_for_node(ready, self._detector)
            handle = self._result(self._teach.send_goal_async(goal, relay), ready)
            outcome = handle.get_result_async()
            if self._result(outcome, ready, cancelled) is None:
                handle.cancel_goal_async()
            return from_response(self._result(outcome, ready).result)

        return answer(request)

    def correct(self, name: str, context: str, shot: Shot, track: str = "") -> Reply:
        """Boxes or points: it is here. Negatives or a track's id: that is not it."""
        return self._call(
            "correct", object_name=name, context=context, sample=_to_sample(shot), track_id=track
        )

    def undo(self) -> Reply:
        return self._call("undo")

    def rename(self, name: str, new_name: str) -> Reply:
        return self._call("rename_object", object_name=name, new_name=new_name)

    def forget(self, name: str, context: str = "") -> Reply:
        return self._call("forget", object_name=name, context=context)

    def consolidate(self, name: str) -> Reply:
        return self._call("consolidate", object_name=name)

    def list_objects(self) -> Reply:
        return self._call("list_objects")

    def response_map(self, name: str, shot: Shot) -> Reply:
        return self._call("response_map", object_name=name, image=_to_sample(shot).image)

    def where_is(self, name: str) -> Reply:
        return self._call("where_is", object_name=name)

    def classify(self, crops: Sequence[np.ndarray]) -> Reply:
        return self._call("classify", crops=[messages.to_image(crop) for crop in crops])

    def _call(self, service: str, **values: object) -> Reply:
        node, client = self._services[service]

        def request() -> Reply:
            self._wait_for_node(client.service_is_ready, node)
            pending = client.call_async(client.srv_type.Request(**values))
            return from_response(self._result(pending, client.service_is_ready))

        return answer(request)

    def _wait_for_node(self, ready: Callable[[], bool], node: str) -> None:
        deadline = time.monotonic() + self._patience
        while self._closed or not (ready() and self._greets_back(node)):
            if self._closed or time.monotonic() > deadline:
                raise UserError(ErrorCode.BUSY, f"The {node} node is not running.")
            time.sleep(_POLL_SECONDS)

    def _greets_back(self, node: str) -> bool:
        greeter, answered = self._greeters[node], threading.Event()
        if greeter.service_is_ready():
            greeting = greeter.call_async(GetState.Request())
            greeting.add_done_callback(lambda _: answered.set())
            if not answered.wait(_GREETING_SECONDS):
                greeter.remove_pending_request(greeting)
        return answered.is_set()

    def _result(
        self, future: Any, ready: Callable[[], bool], give_up: Callable[[], bool] = lambda: False
    ) -> Any:
        """Waits as long as the node is there, since learning has no time limit."""
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        while not (future.done() or done.wait(_POLL_SECONDS)):
            if give_up():
                return None
            if self._closed or not ready():
                raise UserError(ErrorCode.BUSY, "The node stopped before it answered.")
        return future.result()


def _to_sample(shot: Shot) -> Any:
    sample = msg.Sample(
        boxes=[messages.to_box(box) for box in shot.boxes],
        negatives=[messages.to_box(box) for box in shot.negatives],
        points=[Point2D(x=float(point.x), y=float(point.y)) for point in shot.points],
    )
    if shot.image is not None:
        sample.image = messages.to_image(shot.image)
    sample.image.header = messages.to_header(shot.stamp)
    return sample
