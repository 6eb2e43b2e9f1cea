"""Detection accuracy under the fixed protocols. All parts take about 45 minutes on one core.

python -m benchmarks.accuracy
python -m benchmarks.accuracy shots threshold --sets otb_coke mug_rooms
python -m benchmarks.accuracy shots --methods dlib owlvit
"""

import argparse
import time
from functools import cache, partial

from benchmarks.peers import PEERS
from benchmarks.protocols import ONE_PHOTO_EXPERTS, ROOMS, ROOMS_SET, SHOTS, Protocols
from benchmarks.tables import print_table
from tensor_detector import Detector
from tensor_detector.detection.training.semantic import PATCHES_A_FRAME
from tensor_detector.features.registry import FEATURE_NAMES
from tensor_detector.formats.annotations import evenly_spaced

DEFAULT, VERIFIED = "mobilenet", "mobilenet+verify"
METHODS = {
    **{name: partial(Detector, name) for name in FEATURE_NAMES},
    **{f"{name}+verify": partial(Detector, name, verify=True) for name in FEATURE_NAMES},
    **PEERS,
}
FEWER_SHOTS = (1,)
PAPERS_FRAMES = 40
PAPERS_EER = {"Monolithic": 0.66, "Context experts": 0.87, "Semantic ensemble": 0.93}


def runs(methods):
    """Each method with ten shots, and the default with fewer too."""
    for method in methods:
        for count in (SHOTS, *FEWER_SHOTS) if method in (DEFAULT, VERIFIED) else (SHOTS,):
            yield method, count


def shots(protocols, methods):
    rows = []
    for method, count in runs(
        methods or [VERIFIED, "mobilenet-large+verify", *FEATURE_NAMES, "dlib"]
    ):
        result = protocols(method).few_shots(count)
        rows.append(
            [method, count, *(f"{ap:.2f}" for ap in result.ap.values()), f"{result.mean_ap:.3f}"]
        )
    print_table("AP at IoU 0.5", ["Method", "Shots", *result.ap, "Mean"], rows)


def threshold(protocols, methods):
    rows = []
    for method, count in runs(methods or [VERIFIED, DEFAULT]):
        result = protocols(method).default_threshold(count)
        by_set = [
            f"{result.recall[name]:.2f}, {share:.1%}" for name, share in result.false_alarms.items()
        ]
        rows.append(
            [method, count, *by_set, f"{result.mean_recall:.3f}, {result.mean_false_alarms:.1%}"]
        )
    title = "Recall and false alarms at the default threshold"
    print_table(title, ["Method", "Shots", *result.recall, "Mean"], rows)


def rooms(protocols, methods):
    rows = [["the paper, on its own photos", *PAPERS_EER.values()]]
    for method in methods or ["rgb", DEFAULT, VERIFIED]:
        own = protocols(method)
        reports = own.rooms_monolithic(), own.rooms(), own.rooms_consolidated(Detector.consolidate)
        rows.append([method, *(f"{report.scores().eer:.3f}" for report in reports)])
    print_table(f"EER on {len(ROOMS)} rooms (the paper's Table 1)", ["Features", *PAPERS_EER], rows)


def forgetting(protocols, methods):
    rows = []
    for method in methods or [DEFAULT]:
        result = protocols(method).one_photo_experts()
        rows.append([method, f"{result.before:.3f}", f"{result.after:.3f}"])
    title = f"AP in the first room, and after {ONE_PHOTO_EXPERTS} one-photo experts from the others"
    print_table(title, ["Features", "Before", "After"], rows)


def consolidation(protocols, methods):
    rows = [["the paper (3 GHz Xeon)", "40,000", 179, "1,388"]]
    for method in methods or ["rgb", DEFAULT]:
        splits = [protocols(method).split(ROOMS_SET, split) for split in ("train", "test")]
        photos = evenly_spaced([photo for split in splits for photo in split.images], PAPERS_FRAMES)
        detector, name = METHODS[method](), "white_mug"
        detector.add_expert(name, [photo.sample(name) for photo in photos])
        start = time.perf_counter()
        experts = detector.consolidate(name)
        seconds = time.perf_counter() - start
        rows.append([method, f"{len(photos) * PATCHES_A_FRAME:,}", experts, f"{seconds:.1f}"])
    title = f"A semantic ensemble from {PAPERS_FRAMES} frames"
    print_table(title, ["Features", "Patches", "Experts", "Seconds"], rows)


PARTS = {part.__name__: part for part in (shots, threshold, rooms, forgetting, consolidation)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    parser.add_argument("--sets", nargs="+")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    protocols = cache(lambda method: Protocols(METHODS[method], arguments.sets))
    for part in arguments.parts or PARTS:
        PARTS[part](protocols, arguments.methods)


if __name__ == "__main__":
    main()
