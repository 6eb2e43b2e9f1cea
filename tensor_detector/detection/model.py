"""All that has been learnt about one object."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.ensemble import CollapsedEnsemble, Expert
from tensor_detector.detection.serialisation import flatten, restore


@dataclass(frozen=True, eq=False)
class ObjectModel:
    key: str  # of the samples that it was learnt from
    ensemble: CollapsedEnsemble
    experts: tuple[Expert, ...]
    expert_count: int  # as the user counts them: one a teaching, and one a semantic class
    conflicts: frozenset[str]  # digests of the checked samples that come out wrong

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain dtypes only, for `np.savez` without pickle."""
        return flatten(self, "model")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> ObjectModel:
        return restore(cls, arrays, "model")
