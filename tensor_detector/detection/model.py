"""All that has been learnt about one object, and its form as plain arrays."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tensor_detector.detection.als import Discriminant
from tensor_detector.detection.ensemble import Ensemble
from tensor_detector.detection.experts import Expert


@dataclass(frozen=True, eq=False)
class ObjectModel:
    key: str  # of the lessons that it was learnt from
    ensemble: Ensemble
    experts: tuple[Expert, ...]
    expert_count: int
    conflicts: frozenset[str]  # digests of the lessons that come out wrong

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            **self.ensemble.to_arrays(),
            "key": np.array(self.key),
            "expert_count": np.array(self.expert_count),
            "conflicts": np.array(sorted(self.conflicts), str),
            "expert_keys": np.array([expert.key for expert in self.experts]),
        }
        for index, expert in enumerate(self.experts):
            d = expert.discriminant
            for name, value in dict(
                u=d.u, v=d.v, w=d.w, bias=np.array(d.bias), taught=expert.taught
            ).items():
                arrays[f"{index}_{name}"] = value
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> ObjectModel:
        experts = tuple(
            Expert(
                key,
                Discriminant(
                    arrays[f"{i}_u"], arrays[f"{i}_v"], arrays[f"{i}_w"], float(arrays[f"{i}_bias"])
                ),
                arrays[f"{i}_taught"],
            )
            for i, key in enumerate(arrays["expert_keys"].tolist())
        )
        conflicts = frozenset(arrays["conflicts"].tolist())
        return cls(
            str(arrays["key"]),
            Ensemble.from_arrays(arrays),
            experts,
            int(arrays["expert_count"]),
            conflicts,
        )
