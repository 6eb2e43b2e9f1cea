"""What the speed benchmarks share: the cases, and the stopwatch."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from statistics import median

VGA = 640, 480
SIZES = (320, 240), VGA, (1280, 720), (1920, 1080)
OBJECTS = 1, 20, 200
ROUNDS = 30


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn[Key](measures: Mapping[Key, Callable[[], float]], rounds: int) -> dict[Key, float]:
    """The median of each measure. They take turns, so that a drifting machine favours none."""
    turns = [[measure() for measure in measures.values()] for _ in range(rounds)]
    return dict(zip(measures, map(median, zip(*turns, strict=True)), strict=True))


def milliseconds[Key](
    jobs: Mapping[Key, Callable[[], object]], rounds: int = ROUNDS
) -> dict[Key, float]:
    def second_run(job: Callable[[], object]) -> float:
        job()  # as in a stream, a frame follows one of its own kind
        return seconds(job) * 1000

    return in_turn({key: partial(second_run, job) for key, job in jobs.items()}, rounds)


def label(size: tuple[int, int]) -> str:
    return "×".join(map(str, size))


def ms(duration: float) -> str:
    return f"{duration * 1000:.1f}"
