"""Services whose answers take their time, while the executor goes on taking frames."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from tensor_detector.limits import MAX_WAITING_REQUESTS
from tensor_detector.pipeline.requests import Reply, answer
from tensor_detector.ros.replies import to_response


class Server:
    def __init__(self, node: Node) -> None:
        self._node = node
        self.group = ReentrantCallbackGroup()
        # More than may wait to be learnt, so that a question always finds a free thread.
        self._threads = ThreadPoolExecutor(2 * MAX_WAITING_REQUESTS)

    def offer(self, kind: type, name: str, handle: Callable[[Any], Reply]) -> None:
        async def serve(request: Any, response: Any) -> Any:
            return to_response(await self.in_background(lambda: handle(request)), response)

        self._node.create_service(kind, name, serve, callback_group=self.group)

    def in_background(self, request: Callable[[], Reply]) -> Future:
        executor: Any = self._node.executor
        future = Future(executor=executor)

        def run() -> None:
            future.set_result(answer(request))
            executor.wake()

        self._threads.submit(run)
        return future

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
