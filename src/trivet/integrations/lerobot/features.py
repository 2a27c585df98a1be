"""What each column of the dataset holds."""

from __future__ import annotations

from typing import Any

from trivet.contract.action_spaces import CompositeActionSpace, EEActionSpace, JointActionSpace
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.cameras import Camera
from trivet.contract.conventions import Modality, RotationFormat
from trivet.contract.state_specs import EEObservationSpec

STATE, ACTION = "observation.state", "action"
SCALARS = {
    "next.reward": "float32",
    "next.done": "bool",
    "timestamp": "float32",
    "frame_index": "int64",
    "episode_index": "int64",
    "index": "int64",
    "task_index": "int64",
}
_ROTATIONS = {
    RotationFormat.QUATERNION: ["qx", "qy", "qz", "qw"],
    RotationFormat.QUATERNION_WXYZ: ["qw", "qx", "qy", "qz"],
    RotationFormat.AXIS_ANGLE: ["rx", "ry", "rz"],
    RotationFormat.EULER_XYZ: ["roll", "pitch", "yaw"],
}


def frame_rate(contract: Contract) -> int:
    return round(1 / contract.step_seconds)


def filmed_cameras(contract: Contract) -> dict[str, Camera]:
    """By feature name."""
    return {f"observation.images.{each.name}": each for each in contract.cameras if each.modality is Modality.RGB}


def features(contract: Contract, embodiment: Embodiment) -> dict[str, dict[str, Any]]:
    """As `meta/info.json` lists them."""
    state = [f"{key}.{name}" for key, spec in embodiment.proprioception.declared().items() for name in _names(spec)]
    found: dict[str, dict[str, Any]] = {
        key: {"dtype": "float32", "shape": [len(names)], "names": names}
        for key, names in [(STATE, state), (ACTION, _action_names(embodiment.action))]
    }
    for key, camera in filmed_cameras(contract).items():
        height, width = camera.height_and_width
        video = {"height": height, "width": width, "channels": 3, "codec": "h264", "pix_fmt": "yuv420p"}
        info = {f"video.{name}": value for name, value in (video | {"fps": frame_rate(contract)}).items()}
        found[key] = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": info | {"has_audio": False, "is_depth_map": False},
        }
    return found | {key: {"dtype": dtype, "shape": [1], "names": None} for key, dtype in SCALARS.items()}


def _action_names(action: Any) -> list[str]:
    if not isinstance(action, CompositeActionSpace):
        return _names(action)
    groups = [f"{getattr(group, 'part', group.kind)}.{name}" for group in action.groups for name in _names(group)]
    return groups + ["mode"] * (action.mode_slot is not None)


def _names(spec: Any) -> list[str]:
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
