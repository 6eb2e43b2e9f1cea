"""What the learner is given: samples, each with its place in the teaching history."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tensor_detector.boxes import Sample


@dataclass(frozen=True)
class Lesson:
    """One sample of one object. Pixels are loaded only when something must be learnt again."""

    digest: str  # of the sample's content: the source of seeds and of cache keys
    name: str
    context: str
    expert: str  # lessons of one object that share this are learnt as one context expert
    load: Callable[[], Sample] = field(compare=False)
    correction: bool = False  # the ensemble must get this frame right
    consolidated: bool = False  # goes into the object's semantic ensemble, not into its expert
