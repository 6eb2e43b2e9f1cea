"""fetch-weights."""

from argparse import Namespace

from tensor_detector.features.dinov2_graph import DINOV2_WEIGHTS
from tensor_detector.features.mobilenet_graph import MOBILENET_WEIGHTS
from tensor_detector.features.weights import fill_folder


def run_fetch_weights(options: Namespace) -> None:
    for path in fill_folder(options.folder, [MOBILENET_WEIGHTS, DINOV2_WEIGHTS]):
        print(path)
