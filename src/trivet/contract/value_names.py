"""What each value of an action or a state is called, in a dataset or a plot."""

from __future__ import annotations

from typing import Any

from trivet.contract.action_spaces import CompositeActionSpace, EEActionSpace, JointActionSpace, UnifiedActionSpace
from trivet.contract.conventions import RotationFormat
from trivet.contract.state_specs import EEObservationSpec

_ROTATIONS = {
    RotationFormat.QUATERNION: ["qx", "qy", "qz", "qw"],
    RotationFormat.QUATERNION_WXYZ: ["qw", "qx", "qy", "qz"],
    RotationFormat.AXIS_ANGLE: ["rx", "ry", "rz"],
    RotationFormat.EULER_XYZ: ["roll", "pitch", "yaw"],
}


def action_names(action: Any) -> list[str]:
    if isinstance(action, UnifiedActionSpace) and action.payload:
        names = action_names(action.payload)
        return names + [f"padding{number}" for number in range(len(names), action.width)]
    if not isinstance(action, CompositeActionSpace):
        return value_names(action)
    names = [f"{getattr(group, 'part', group.kind)}.{name}" for group in action.groups for name in value_names(group)]
    if action.mode_slot is not None:
        names.insert(action.mode_index(), "mode")
    return names


def value_names(spec: Any) -> list[str]:
    """Coordinates by name where the spec gives them one, and otherwise by number."""
    length = spec.expected_length()
    if getattr(spec, "arm_count", 1) == 1:
        if isinstance(spec, EEActionSpace | EEObservationSpec) and spec.rotation in _ROTATIONS:
            return _with_gripper(["x", "y", "z", *_ROTATIONS[spec.rotation]], length)
        if isinstance(spec, JointActionSpace):
            return _with_gripper([f"joint{number}" for number in range(spec.dof)], length)
    return [str(number) for number in range(length)]


def _with_gripper(names: list[str], length: int) -> list[str]:
    rest = length - len(names)
    return names + (["gripper"] if rest == 1 else [f"gripper{number}" for number in range(rest)])
