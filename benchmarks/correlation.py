"""The FFT engine alone against cv2.matchTemplate, the fastest stock routine."""

from functools import partial

import cv2
import numpy as np

from benchmarks.footage import WINDOW, stills
from benchmarks.tables import print_table
from benchmarks.timing import SIZES, label, milliseconds
from tensor_detector.detection.correlation import FilterBank
from tensor_detector.detection.fourier import Transforms
from tensor_detector.threads import limited_threads


def main():
    width, height = WINDOW
    template = stills()[0][200 : 200 + height, 280 : 280 + width] / np.float32(255) - 0.5
    # The bank takes an odd number of taps, of which the last are then unused.
    taps = [np.eye(length, length + 1, dtype=np.float32)[None] for length in (height, width)]
    rows = []
    for size in SIZES:
        image = stills(size)[0] / np.float32(255)
        bank = FilterBank(template.transpose(2, 0, 1), *taps, image.shape[:2], overhang=False)
        jobs = {
            "ours": partial(bank.correlate, image.transpose(2, 0, 1).copy(), Transforms()),
            "peer": partial(cv2.matchTemplate, image, template, cv2.TM_CCORR),
        }
        expected, responses = jobs["peer"](), jobs["ours"]()
        error = (
            np.abs(responses[np.isfinite(responses)] - expected.ravel()).max()
            / np.abs(expected).max()
        )
        times = milliseconds(jobs)
        rows.append(
            [
                label(size),
                f"{times['ours']:.2f}",
                f"{times['peer']:.2f}",
                f"{times['peer'] / times['ours']:.2f}×",
                f"{error:.0e}",
            ]
        )
    header = ["Frame", "ms", "cv2.matchTemplate, ms", "Faster by", "Difference"]
    print_table("One 82×102×3 filter on RGB, each given float32 in its own layout", header, rows)


if __name__ == "__main__":
    with limited_threads(1):
        main()
