"""Running nodes with a 30 Hz camera, for the benchmarks of the nodes."""

import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, takewhile
from pathlib import Path

import numpy as np
import psutil

from demo.feed import Feed
from demo.rig import NodeProcess, isolate, profile
from tensor_detector.ros.client import Client
from tensor_detector.ros.spinning import spinning_node


class Live(ExitStack):
    """Nodes in a namespace of their own, and a camera with the shared-memory profile."""

    def __init__(self, store: Path, *executables: str, **options: object) -> None:
        super().__init__()
        isolate()
        os.environ.update(shared_memory := profile("shared_memory"))
        self.namespace = f"bench_{uuid.uuid4().hex[:8]}"
        self.feed = Feed(self.enter_context(spinning_node("camera", self.namespace)))
        for variable in shared_memory:  # it is for the publisher; the nodes run as they come
            del os.environ[variable]
        self.sent: dict[int, float] = {}
        self.nodes = [
            self.enter_context(NodeProcess(name, self.namespace, store=store, **options))
            for name in executables
        ]

    def client(self) -> Client:
        return self.enter_context(Client(self.namespace))

    @contextmanager
    def rolling(self, images: Sequence[np.ndarray]) -> Iterator[None]:
        """The images go round at 30 Hz meanwhile."""
        stop = threading.Event()
        endless = takewhile(lambda _: not stop.is_set(), cycle([*images, *images[-2:0:-1]]))
        thread = threading.Thread(target=self.feed.play, args=(endless, self.sent.__setitem__))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def latencies(self) -> tuple[list[float], float]:
        """Of the frames sent since the last call, and the share of them that was answered."""
        stamps = list(self.sent)
        self.feed.detections.message(stamps[-1], 1)
        pairs = [(self.sent.pop(stamp), self.feed.detections.arrival(stamp)) for stamp in stamps]
        answered = [arrival - sent for sent, arrival in pairs if arrival]
        return answered, len(answered) / len(pairs)


def megabytes(process: int) -> float:
    return psutil.Process(process).memory_info().rss / 1e6
