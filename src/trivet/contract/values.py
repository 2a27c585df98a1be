"""What passes between a policy and an environment on each step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Observation:
    """All that a policy may know."""

    state: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    sensors: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    instruction: str | None = None
    time: float = 0.0
    """Simulated seconds since the episode began."""
    cameras: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By camera, where the benchmark publishes them: `intrinsics` (fx, fy, cx, cy), `world_from_camera` (4 x 4) and
    `captured_at` (seconds)."""


@dataclass(frozen=True, eq=False)
class Action:
    """The values for one step."""

    values: NDArray[np.floating[Any]]
    kind: str | None = None
    """The name of the benchmark's embodiment that the values drive. None means its first."""

    @classmethod
    def from_array(cls, values: ArrayLike) -> Self:
        return cls(np.asarray(values, dtype=np.float32))
