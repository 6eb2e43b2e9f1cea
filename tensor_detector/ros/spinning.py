"""A node that spins by itself, beside whatever else the program does."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import rclpy
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions


@contextmanager
def spinning_node(name: str, namespace: str = "") -> Iterator[Node]:
    """With a context and a thread of its own, and none of the program's remappings."""
    context, stopping = Context(), threading.Event()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name, namespace=namespace, context=context, start_parameter_services=False)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)

    def spin() -> None:
        with suppress(ExternalShutdownException):  # rclpy's Ctrl-C handler ends every context
            while not stopping.is_set():
                executor.spin_once()

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield node
    finally:
        executor.create_task(stopping.set)
        thread.join()
        context.try_shutdown()
        for waitable in list(node.waitables):
            if isinstance(waitable, ActionClient):  # destroy_node leaves these out
                waitable.destroy()
        node.destroy_node()
