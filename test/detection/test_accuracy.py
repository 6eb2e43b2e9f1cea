"""Accuracy on a quick subset of the benchmark must not fall below the committed baseline.

After a change that is meant to move it, put the figures of the failure in baseline.json.
"""

import json
from pathlib import Path

from benchmarks.protocols import Protocols
from tensor_detector import Detector

BASELINE = json.loads(Path(__file__).with_name("baseline.json").read_text())
SETS = ["microcontrollers", "mug_rooms", "otb_coke", "otb_tiger1", "scbt_black_mug"]
# Other library versions draw other random windows, which moves the means by about half of this.
TOLERANCE = 0.04


def test_accuracy_holds_its_baseline(data):
    protocols = Protocols(Detector, SETS, data / "detect")
    at_threshold = protocols.default_threshold()
    measured = {
        "mean_ap": protocols.few_shots().mean_ap,
        "recall": at_threshold.mean_recall,
        "false_alarms": at_threshold.mean_false_alarms,
    }
    assert measured["mean_ap"] >= BASELINE["mean_ap"] - TOLERANCE, measured
    assert measured["recall"] >= BASELINE["recall"] - TOLERANCE, measured
    assert measured["false_alarms"] <= BASELINE["false_alarms"] + TOLERANCE / 2, measured
