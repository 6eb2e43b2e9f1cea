"""The command line against the Python call, timed in turn."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.footage import cup_samples, frames
from benchmarks.stores import python_call, store_of
from benchmarks.tables import print_table
from benchmarks.timing import OBJECTS, SIZES, VGA, in_turn, label, ms, seconds
from tensor_detector import Detector
from tensor_detector.formats.bags import BagWriter
from tensor_detector.formats.frames import Frame
from tensor_detector.formats.sources import open_source
from tensor_detector.formats.video import VideoWriter
from tensor_detector.stamps import SECOND
from tensor_detector.threads import limited_threads

COMMAND = [sys.executable, "-m", "tensor_detector.cli"]
FRAMES = {1: 120, 20: 60, 200: 20}  # by the number of objects


def timed(*arguments: object, repeats: int = 1) -> float:
    command = [*COMMAND, *map(str, arguments)]
    return statistics.median(
        seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        for _ in range(repeats)
    )


def streamed(*arguments: object) -> tuple[float, float, float]:
    """Seconds to the first line, seconds a line after it, and peak megabytes."""
    started, times, peak = time.perf_counter(), [], 0.0
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        for _ in process.stdout:
            times.append(time.perf_counter())
            if len(times) % 10 == 0:
                status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
                peak = max(peak, float((status.split() or [0])[0]) / 1024)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return times[0] - started, (times[-1] - times[0]) / (len(times) - 1), peak


def write_bag(path: Path, size: tuple[int, int], count: int) -> Path:
    with BagWriter(path) as bag:
        for index, image in enumerate(islice(cycle(frames(size)), count)):
            bag.write_image("/image/compressed", Frame(image, SECOND + index * SECOND // 30), 90)
    return path


def python_pace(path: Path, detect: Callable[[np.ndarray], object]) -> float:
    """Seconds a frame of decoding plus the Python call, after the first frame."""
    times = []
    for frame in open_source(path):
        detect(frame.image)
        times.append(time.perf_counter())
    return (times[-1] - times[0]) / (len(times) - 1)


def detect_rates(folder: Path, stores: dict[int, Path]) -> None:
    cells: dict[tuple[int, int], list[str]] = {size: [] for size in SIZES}
    for objects, store in stores.items():
        count = FRAMES[objects]
        for size in SIZES:
            bag = write_bag(folder / f"{size[0]}_{count}", size, count)
            with VideoWriter(video := bag.with_suffix(".mp4"), 30) as writer:
                for image in islice(cycle(frames(size)), count):
                    writer.write(image)
            rates = []
            for path in (video, bag):
                measures = {
                    "python": lambda p=path, s=store: python_pace(p, python_call(s)),
                    "command": lambda p=path, s=store: streamed("detect", p, "--store", s)[1],
                }
                pace = in_turn(measures, 3)
                rates.append(f"{ms(pace['command'])} ms, {pace['python'] / pace['command']:.0%}")
            cells[size].append("; ".join(rates))
    print_table(
        "`detect` on a video; on a bag: a frame, and the rate against decoding plus the call",
        ["Objects", *map(str, stores)],
        [[label(size), *row] for size, row in cells.items()],
    )


def long_bags(folder: Path, store: Path) -> None:
    rows = []
    for count in (100, 1000):
        bag = write_bag(folder / f"long_{count}", VGA, count)
        for command in ("detect", "replay"):
            start, pace, peak = streamed(command, bag, "--store", store)
            rows.append(
                [f"`{command}`", count, f"{start:.1f}", f"{pace * count:.1f}", f"{peak:.0f}"]
            )
    print_table(
        "Long bags", ["Command", "Frames", "Start, s", "Frames, s", "Peak MB"], sorted(rows)
    )


def other_commands(folder: Path, stores: dict[int, Path]) -> None:
    samples, coco = cup_samples(10), folder / "coco.json"
    for number, sample in enumerate(samples):
        cv2.imwrite(str(folder / f"{number}.png"), sample.image)
    document = {
        "images": [{"id": n, "file_name": f"{n}.png"} for n in range(10)],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": list(sample.boxes[0])}
            for n, sample in enumerate(samples)
        ],
        "categories": [{"id": 1, "name": "mug"}],
    }
    coco.write_text(json.dumps(document))
    commands = {
        "`list`": ["list"],
        "`detect`, one image: start to first detection": ["detect", folder / "0.png"],
        "`classify`, one crop": ["classify", folder / "0.png"],
        "`teach`, 10 frames": ["teach", coco],
        "`evaluate`, 10 frames": ["evaluate", coco],
        "`rename`": ["rename", "mug", "beaker"],
        "`forget`": ["forget", "beaker"],
    }
    rows = [
        [title, *(f"{timed(*words, '--store', store):.2f}" for store in stores.values())]
        for title, words in commands.items()
    ]
    print_table("Whole commands, s", ["Objects", *map(str, stores)], rows)
    detector, export = Detector(), folder / "export"
    rows = [
        ["`--help`", timed("--help", repeats=5)],
        ["`export`, 20 objects", timed("export", export, "--store", stores[20])],
        ["`import`, 20 objects", timed("import", export, "--store", folder / "imported")],
        [
            "`Detector.add_expert`, the same 10 frames",
            seconds(lambda: detector.add_expert("mug", samples)),
        ],
    ]
    print_table("Further", ["", "s"], [[title, f"{value:.2f}"] for title, value in rows])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stores = {count: store_of(count, folder) for count in OBJECTS}
        with limited_threads(1):
            detect_rates(folder, stores)
        long_bags(folder, stores[1])
        other_commands(folder, stores)


if __name__ == "__main__":
    main()
