"""A benchmark's contract as Gymnasium spaces."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from gymnasium import spaces

from trivet.contract.action_spaces import ActionSpace, CompositeActionSpace, EEActionSpace
from trivet.contract.benchmark import Embodiment
from trivet.contract.conventions import RotationFormat
from trivet.contract.signature import PolicySignature

_QUATERNIONS = (RotationFormat.QUATERNION, RotationFormat.QUATERNION_WXYZ)
_UNBOUNDED = float(np.finfo(np.float32).max)
"""Finite, because Gymnasium's checker warns about an infinite bound."""


def action_box(embodiment: Embodiment) -> spaces.Box:
    if (limits := embodiment.action_range) is None:
        return spaces.Box(-np.inf, np.inf, (embodiment.action.expected_length(),), np.float32)
    return spaces.Box(np.array(limits.low, np.float32), np.array(limits.high, np.float32))


def declared_action_box(signature: PolicySignature, embodiment: Embodiment) -> spaces.Box:
    """Limits are known only for the benchmark's own action."""
    if signature.action_space == embodiment.action and not (signature.action_normalization or signature.adapters):
        return action_box(embodiment)
    return spaces.Box(-np.inf, np.inf, (signature.action_space.expected_length(),), np.float32)


def observation_dict(signature: PolicySignature) -> spaces.Dict:
    """One flat dictionary of arrays, which is what most learning libraries accept."""
    widths = {name: spec.expected_length() for name, spec in signature.proprioception.declared().items()}
    places = signature.proprioception.parts()
    for vector in signature.state_vectors:
        widths[vector.name] = vector.width or sum(places[part][1].stop - places[part][1].start for part in vector.parts)
    history = (signature.state_history.steps,) if signature.state_history else ()
    boxes: dict[str, spaces.Space] = {
        name: spaces.Box(-_UNBOUNDED, _UNBOUNDED, (*history, width), np.float32) for name, width in widths.items()
    }
    for camera in signature.cameras:
        dtype = np.dtype(camera.dtype)
        low = -_UNBOUNDED if camera.value_range or camera.normalization else 0
        high = _UNBOUNDED if dtype.kind == "f" else np.iinfo(dtype).max
        boxes[camera.name] = spaces.Box(low, high, camera.shape, dtype.type)
    return spaces.Dict(boxes)


def quaternion_slices(action: ActionSpace) -> Iterator[slice]:
    start = 0
    for group in action.groups if isinstance(action, CompositeActionSpace) else [action]:
        if isinstance(group, EEActionSpace) and group.rotation in _QUATERNIONS:
            for arm_start in range(start, start + group.expected_length(), group.per_arm_length()):
                yield slice(arm_start + 3, arm_start + 7)
        start += group.expected_length()
