"""Reads and checks actions. A wrong shape is a `PolicyOutputError`; a wrong value is an `InvalidActionError`."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import InvalidActionError, PolicyOutputError
from trivet.contract.values import Action

EE_POSE, JOINT_POSITIONS = "ee_pose", "joint_positions"
FIELDS = ("kind", "values", "gripper_open")
QUATERNION_TOLERANCE = 1e-3
JOINT_LOW_RAD = (-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973)
JOINT_HIGH_RAD = (2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973)

_MEANINGS = {EE_POSE: "x, y, z, then a quaternion as x, y, z, w", JOINT_POSITIONS: "one angle for each joint"}
_EXAMPLE = '{"kind": "ee_pose", "values": [-1.2, 1.6, 1.3, 1, 0, 0, 0], "gripper_open": 1}'


class MalformedActionError(PolicyOutputError, ValueError):
    """Like `InvalidActionError` it is a `ValueError`, so the caller of `Session.step` can catch both at once."""


def parse_actions(output: Any) -> list[Action]:
    """One action, or a list of them."""
    if isinstance(output, list | tuple) and output and isinstance(output[0], Mapping | Action):
        return [parse_action(each) for each in output]
    return [parse_action(output)]


def parse_action(action: Any) -> Action:
    """The three fields as eight values. Only the shape is checked."""
    if isinstance(action, Action):
        return action
    if not isinstance(action, Mapping):
        raise MalformedActionError(
            f"A Fallow action is a dict such as {_EXAMPLE}, not {reprlib.repr(action)}. "
            "To return plain numbers, give the policy a signature."
        )
    if set(action) != set(FIELDS):
        faults = [f"lacks {name!r}" for name in FIELDS if name not in action]
        faults += [f"also has {reprlib.repr(name)}" for name in action if name not in FIELDS][:5]
        raise MalformedActionError(f"An action has exactly the fields {FIELDS}, but this one {' and '.join(faults)}.")
    kind = _known_kind(action["kind"])
    values, opening = _numbers(action, "values"), _numbers(action, "gripper_open")
    if values.shape != (7,):
        raise MalformedActionError(f"For {kind}, values is 7 numbers ({_MEANINGS[kind]}), not shape {values.shape}.")
    if opening.shape not in ((), (1,)):
        raise MalformedActionError(f"gripper_open is one number from 0 to 1, not shape {opening.shape}.")
    return Action(np.append(values, opening), kind)


def checked(action: Action) -> Action:
    """A copy with its kind named, its values as float64, and any quaternion normalised."""
    kind = _known_kind(EE_POSE if action.kind is None else action.kind)
    values = np.array(action.values, dtype=np.float64)
    if values.shape != (8,):
        raise MalformedActionError(f"{kind} takes 8 numbers ({_MEANINGS[kind]}; the opening), not {values.shape}.")
    numbers = values.tolist()
    if not all(map(math.isfinite, numbers)):
        raise InvalidActionError(f"An action's numbers must be finite, but they are {numbers}.")
    if not 0 <= numbers[7] <= 1:
        raise InvalidActionError(f"gripper_open must be from 0 (closed) to 1 (open), not {numbers[7]}.")
    if kind == JOINT_POSITIONS:
        for joint, (angle, low, high) in enumerate(zip(numbers[:7], JOINT_LOW_RAD, JOINT_HIGH_RAD, strict=True), 1):
            if not low - 1e-6 <= angle <= high + 1e-6:  # A limit that has been through float32 still passes.
                raise InvalidActionError(f"Joint {joint} must be from {low} to {high} radians, not {angle}.")
        return Action(values, kind)
    length = math.hypot(*numbers[3:7])
    if abs(length - 1) > QUATERNION_TOLERANCE:
        raise InvalidActionError(
            f"The quaternion {numbers[3:7]} has length {length:.4g}. Normalise it, in the order x, y, z, w."
        )
    values[3:7] /= length
    return Action(values, kind)


def _known_kind(kind: Any) -> str:
    if not isinstance(kind, str) or kind not in _MEANINGS:
        raise MalformedActionError(f"An action's kind is {EE_POSE!r} or {JOINT_POSITIONS!r}, not {reprlib.repr(kind)}.")
    return kind


def _numbers(action: Mapping[str, Any], field: str) -> NDArray[np.float64]:
    try:
        return np.asarray(action[field]).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise MalformedActionError(f"{field} must hold numbers only, not {reprlib.repr(action[field])}.") from None
