"""A benchmark's contract as Gymnasium spaces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from gymnasium import spaces

from trivet.contract.action_spaces import ActionSpace, CompositeActionSpace, EEActionSpace
from trivet.contract.benchmark import Embodiment
from trivet.contract.cameras import Camera
from trivet.contract.conventions import RotationFormat

_QUATERNIONS = (RotationFormat.QUATERNION, RotationFormat.QUATERNION_WXYZ)
_UNBOUNDED = float(np.finfo(np.float32).max)
"""Finite, because Gymnasium's checker warns about an infinite bound."""


def action_box(embodiment: Embodiment) -> spaces.Box:
    if (limits := embodiment.action_range) is None:
        return spaces.Box(-np.inf, np.inf, (embodiment.action.expected_length(),), np.float32)
    return spaces.Box(np.array(limits.low, np.float32), np.array(limits.high, np.float32))


def observation_dict(embodiment: Embodiment, cameras: Sequence[Camera]) -> spaces.Dict:
    """One flat dictionary of arrays, which is what most learning libraries accept."""
    boxes: dict[str, spaces.Space] = {
        name: spaces.Box(-_UNBOUNDED, _UNBOUNDED, (spec.expected_length(),), np.float32)
        for name, spec in embodiment.proprioception.declared().items()
    }
    for camera in cameras:
        dtype = np.dtype(camera.dtype)
        boxes[camera.name] = spaces.Box(
            0, _UNBOUNDED if dtype.kind == "f" else np.iinfo(dtype).max, camera.shape, dtype.type
        )
    return spaces.Dict(boxes)


def quaternion_slices(action: ActionSpace) -> Iterator[slice]:
    start = 0
    for group in action.groups if isinstance(action, CompositeActionSpace) else [action]:
        if isinstance(group, EEActionSpace) and group.rotation in _QUATERNIONS:
            for arm_start in range(start, start + group.expected_length(), group.per_arm_length()):
                yield slice(arm_start + 3, arm_start + 7)
        start += group.expected_length()
