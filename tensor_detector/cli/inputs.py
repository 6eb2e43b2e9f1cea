"""Opening what the user names, and saying what had to be left out."""

import logging
from pathlib import Path

from tensor_detector.formats.annotations import Annotations, read_annotations
from tensor_detector.pipeline.sentences import counted, spoken_list

logger = logging.getLogger(__name__)


def read_and_report(path: Path) -> Annotations:
    annotations = read_annotations(path)
    if missing := annotations.missing:
        logger.warning("Did not find %s: %s.", counted(len(missing), "image"), spoken_list(missing))
    if skipped := annotations.skipped:
        labels = counted(len(skipped), "label")
        logger.warning("Left out %s with no area: %s.", labels, spoken_list(skipped))
    return annotations
