"""One object is taught, and each true box of some test photos is asked about: is this it?"""

from collections import defaultdict
from statistics import fmean

from benchmarks.protocols import Protocols
from benchmarks.tables import print_table
from tensor_detector import Detection, Detector, ViewClassifier
from tensor_detector.boxes import DEFAULT_THRESHOLD
from tensor_detector.evaluation.metrics import match
from tensor_detector.recognition.appearance import sample_patches
from tensor_detector.recognition.crop_verification import CropVerifier
from tensor_detector.recognition.verification import Verifier
from tensor_detector.recognition.views import taught_views

PHOTOS_A_SET = 15
GROUPS = "The object itself", "Others of its set", "Other sets' objects"


def teach_verifier(verifier, samples):
    patches = [sample_patches(sample, verifier.tokeniser) for sample in samples]
    verifier.set_objects({"it": verifier.fit(patches)})


def teach_classifier(verifier, samples):
    views = [view for sample in samples for view in taught_views(sample)]
    verifier.classifier.set_vectors("it", verifier.classifier.embedder.embed(views))


def accepted(protocols, verifier, teach, shots, asked):
    """By group, in %. The boxes come as from another detector, so ours has no say."""
    says = defaultdict(list)
    for set_name in protocols.sets:
        train = protocols.split(set_name, "train")
        for name in train.names:
            teach(verifier, [sample for _, sample in train.samples(name, shots)])
            for their_set, their_name, observation in asked:
                group = GROUPS[2 if their_set != set_name else their_name != name]
                says[group].append(
                    verifier.judge([observation], None)[0].score >= DEFAULT_THRESHOLD
                )
    return [f"{100 * fmean(says[group]):.0f}" for group in GROUPS]


def reported(protocols, shots):
    """The same for the whole system, which must also propose the box. Of its own set only."""
    says = defaultdict(list)
    for set_name in protocols.sets:
        train = protocols.split(set_name, "train")
        for name in train.names:
            detector = Detector(verify=True)
            detector.add_expert(name, [sample for _, sample in train.samples(name, shots)])
            for image in protocols.test_images(set_name, PHOTOS_A_SET):
                found = detector.detect(image.load())
                for their_name, boxes in image.boxes.items():
                    says[GROUPS[their_name != name]].append(bool(match(found, boxes[:1]).hits))
    return [*(f"{100 * fmean(says[group]):.0f}" for group in GROUPS[:2]), ""]


def main():
    protocols = Protocols(None)
    rows = [["`Detector(verify=True)`", n, *reported(protocols, n)] for n in (1, 10)]
    for label, verifier, teach in (
        ("Behind another detector", Verifier(), teach_verifier),
        ("`ViewClassifier` on the crop", CropVerifier(ViewClassifier()), teach_classifier),
    ):
        asked = [
            (set_name, name, verifier.observe(image.load(), [Detection("", boxes[0], 1)]))
            for set_name in protocols.sets
            for image in protocols.test_images(set_name, PHOTOS_A_SET)
            for name, boxes in image.boxes.items()
        ]
        rows += [[label, n, *accepted(protocols, verifier, teach, n, asked)] for n in (1, 10)]
    print_table("One object taught, one box asked: % accepted", ["By", "Shots", *GROUPS], rows)


if __name__ == "__main__":
    main()
