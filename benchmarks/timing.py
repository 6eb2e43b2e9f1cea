"""What the speed benchmarks share: the cases, and the stopwatch."""

import time
from collections.abc import Callable

VGA = 640, 480
SIZES = (320, 240), VGA, (1280, 720), (1920, 1080)
OBJECTS = 1, 20, 200


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ms(duration: float) -> str:
    return f"{duration * 1000:.1f}"
