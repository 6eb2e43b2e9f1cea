"""fetch-weights."""

from argparse import Namespace

from tensor_detector.features.dinov2_graph import DINOV2_WEIGHTS
from tensor_detector.features.mobilenet_graph import LARGE, SMALL
from tensor_detector.features.weights import fill_folder


def run_fetch_weights(options: Namespace) -> None:
    for path in fill_folder(options.folder, [SMALL.weights, LARGE.weights, DINOV2_WEIGHTS]):
        print(path)
