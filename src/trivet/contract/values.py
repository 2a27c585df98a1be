"""What passes between a policy and an environment on each step."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self

from trivet.contract.arrays import as_numpy


@dataclass(frozen=True, eq=False)
class Observation:
    """All that a policy may know at one step.

    Args:
        state: Arrays by name, such as `ee_pose`.
        sensors: Images by camera name.
        instruction: The task in words.
        time: Simulated seconds since the episode began.
        cameras: By camera, where the benchmark publishes them: `intrinsics` (fx, fy, cx, cy), `world_from_camera` (4 x
            4) and `captured_at` (seconds).
        task: The task's name, such as `CloseFridge`. The runner fills it in, so an environment need not.
        episode: A key that no other episode under way has. It is the one that `reset(episode=...)` was given.

    Example:
        Observation(state={"joint_pos": [0.0] * 7}, instruction="Open the drawer.")
    """

    state: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    sensors: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    instruction: str | None = None
    time: float = 0.0
    cameras: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    task: str | None = None
    episode: str | None = None


@dataclass(frozen=True, eq=False)
class Action:
    """The values for one control step. A policy may also return a plain array.

    Args:
        values: In the order of the action space.
        kind: The name of the benchmark's embodiment that the values drive. None means its first.

    Example:
        Action.from_array([0.0] * 12)
    """

    values: NDArray[np.floating[Any]]
    kind: str | None = None

    @classmethod
    def from_array(cls, values: ArrayLike) -> Self:
        return cls(np.asarray(as_numpy(values), dtype=np.float32))
