"""Other few-shot detectors behind `add_expert` and `detect`, run by the same protocols.

    python -m benchmarks.peers dlib dlib-upsampled owlvit

Their libraries are in tools/requirements/peers.txt; the product needs none of them.
"""

import argparse
import hashlib
import math
from collections import defaultdict
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, median

import cv2
import numpy as np

from benchmarks.protocols import SHOTS, Protocols
from tensor_detector.boxes import Box, Detection


class Dlib:
    """dlib's HOG + structural SVM, one detector an expert. A margin of 0 scores 0.5."""

    C = 5  # as in dlib's own training example
    WINDOW_AREAS = (40 * 40, 80 * 80)  # its default is the larger; small objects need less
    LOWEST_MARGIN = -1.0  # lower ones add time and no hits

    def __init__(self, upsample=False):
        import dlib

        self._dlib = dlib
        self._zoom = 2 if upsample else 1
        self._experts = defaultdict(list)

    def add_expert(self, name, samples, context=""):
        boxes = [box.scaled(self._zoom) for sample in samples for box in sample.boxes]
        aspect = geometric_mean(box.width / box.height for box in boxes)
        options = self._dlib.simple_object_detector_training_options()
        options.C, options.num_threads, options.add_left_right_image_flips = self.C, 1, False
        window = np.clip(min(box.area for box in boxes), *self.WINDOW_AREAS)
        options.detection_window_size = int(window)
        images = [self._pixels(sample.image) for sample in samples]
        windows = [[self._window(box, aspect) for box in sample.boxes] for sample in samples]
        self._experts[name].append(
            self._dlib.train_simple_object_detector(images, windows, options)
        )

    def detect(self, image, min_score=0.5):
        pixels = self._pixels(image)
        lowest = math.log(min_score / (1 - min_score)) if min_score else self.LOWEST_MARGIN
        found = []
        for name, experts in self._experts.items():
            run = self._dlib.simple_object_detector.run_multiple
            windows, margins, _ = run(experts, pixels, 0, lowest)
            for window, margin in zip(windows, margins, strict=True):
                box = Box(window.left(), window.top(), window.width(), window.height())
                box = box.scaled(1 / self._zoom).inside(image)
                found.append(Detection(name, box, 1 / (1 + math.exp(-margin))))
        return found

    def _pixels(self, image):
        return cv2.resize(image, None, fx=self._zoom, fy=self._zoom) if self._zoom > 1 else image

    def _window(self, box, aspect):
        """dlib refuses boxes of mixed shapes, so each keeps its area and takes the mean aspect."""
        box = box.scaled(self._zoom)
        width = math.sqrt(box.area * aspect)
        x, y, width, height = map(round, Box.around(box.centre, width, width / aspect))
        return self._dlib.rectangle(x, y, x + width - 1, y + height - 1)


class OwlVit:
    """OWL-ViT's 576 boxes an image, scored by logistic regression on their class embeddings.

    With `cache`, a folder, each image goes through the network once; timings then mean nothing.
    """

    MODEL = "google/owlvit-base-patch32"
    # The best of four settings on the ten-shot protocol, which lay within .02 AP of each other.
    C = 100
    POSITIVE_IOU, NEGATIVE_IOU = 0.7, 0.5
    SUPPRESSION_IOU = 0.3

    def __init__(self, cache=None):
        self._cache = cache
        self._examples = defaultdict(list)
        self._probes = {}

    def add_expert(self, name, samples, context=""):
        from sklearn.linear_model import LogisticRegression

        for sample in samples:
            boxes, embeddings = self.proposals(sample.image)
            overlaps = np.array([[Box(*box).iou(true) for true in sample.boxes] for box in boxes])
            best = overlaps.max(axis=1, initial=0)
            positive = best >= self.POSITIVE_IOU
            positive[overlaps.argmax(axis=0)] = True  # every true box gives at least one
            used = positive | (best < self.NEGATIVE_IOU)
            self._examples[name].append((embeddings[used], positive[used]))
        embeddings, labels = map(np.concatenate, zip(*self._examples[name], strict=True))
        probe = LogisticRegression(C=self.C, class_weight="balanced", max_iter=1000)
        self._probes[name] = probe.fit(embeddings, labels)

    def detect(self, image, min_score=0.5):
        boxes, embeddings = self.proposals(image)
        found = []
        for name, probe in self._probes.items():
            scores = probe.predict_proba(embeddings)[:, 1].tolist()
            kept = cv2.dnn.NMSBoxes(boxes, scores, min_score, self.SUPPRESSION_IOU)
            found += [Detection(name, Box(*boxes[i]).inside(image), scores[i]) for i in kept]
        return found

    def proposals(self, image):
        """Boxes as lists of x, y, width and height, and their unit-length embeddings."""
        if self._cache is None:
            rows = _owlvit_pass(image)
        else:
            file = self._cache / f"{hashlib.sha256(image.tobytes()).hexdigest()}.npy"
            if not file.exists():
                self._cache.mkdir(parents=True, exist_ok=True)
                np.save(file, _owlvit_pass(image))
            rows = np.load(file)
        return rows[:, :4].tolist(), rows[:, 4:]


@cache
def _owlvit():
    import torch
    from transformers import AutoProcessor, OwlViTForObjectDetection

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    model = OwlViTForObjectDetection.from_pretrained(OwlVit.MODEL).eval()
    return AutoProcessor.from_pretrained(OwlVit.MODEL), model


def _owlvit_pass(image):
    processor, model = _owlvit()
    pixels = processor(images=cv2.cvtColor(image, cv2.COLOR_BGR2RGB), return_tensors="pt")
    grid = model.image_embedder(pixel_values=pixels["pixel_values"])[0]
    tokens = grid.flatten(1, 2)
    centres, sizes = model.box_predictor(tokens, grid)[0].numpy().reshape(-1, 2, 2).swapaxes(0, 1)
    embeddings = model.class_head.dense0(tokens)[0].numpy()
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    scale = np.float32(image.shape[1::-1])
    return np.hstack([(centres - sizes / 2) * scale, sizes * scale, embeddings])


PEERS = {"dlib": Dlib, "dlib-upsampled": partial(Dlib, upsample=True), "owlvit": OwlVit}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="+", choices=PEERS)
    parser.add_argument("--shots", type=int, default=SHOTS)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--cache", type=Path, help="a folder for OWL-ViT's embeddings")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for number, peer in enumerate(arguments.peers):
        cached = peer == "owlvit" and arguments.cache
        protocols = Protocols(partial(OwlVit, cached) if cached else PEERS[peer], arguments.sets)
        if not number:
            columns = ["Method", *protocols.sets, "Mean AP", "ms a frame and set", "s an object"]
            print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
        result = protocols.few_shots(arguments.shots)
        taught = [protocols.taught(name, arguments.shots) for name in protocols.sets]
        detecting = median(seconds for each in taught for seconds in each.detect_seconds)
        teaching = median(seconds for each in taught for seconds in each.teach_seconds)
        times = ["-", "-"] if cached else [f"{detecting * 1000:.0f}", f"{teaching:.1f}"]
        figures = [f"{ap:.2f}" for ap in (*result.ap.values(), result.mean_ap)]
        print(f"| {' | '.join([peer, *figures, *times])} |", flush=True)


if __name__ == "__main__":
    main()
