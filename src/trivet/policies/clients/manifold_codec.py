"""Manifold's bridge protocol: its frames, its observations, and its words for a benchmark."""

from __future__ import annotations

import struct
import time
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from trivet.contract.action_spaces import CompositeActionSpace, EEActionSpace
from trivet.contract.cameras import Camera
from trivet.contract.conventions import ImageLayout, MissingDepth, Modality, RotationFormat
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import EEObservationSpec, JointObservationSpec
from trivet.contract.values import Observation
from trivet.policies.wire import array_bytes, read_array, unpack

PROTOCOL_VERSION = 4
LENGTH = struct.Struct(">I")
"""Comes before each frame."""

_STATE = ("ee_pose", "joint_pos", "base_pose", "torso_pos")
_FIELDS = {
    *("kind", "rotation", "gripper", "arm_count", "frame", "delta", "dof", "part", "command"),
    *("groups", "mode_slot", "width", "payload", "dim", "encoding", *_STATE),
    *("name", "shape", "dtype", "mount", "modality", "orientation", "channel_order"),
    *("calibration", "intrinsics", "axes", "fx", "fy", "cx", "cy"),
}
"""Those of Trivet's declarations that Manifold's have too, with the same names and values."""


def encode(kind: str, payload: Mapping[str, Any], sequence: int) -> bytes:
    frame: bytes = msgpack.packb({"type": kind, "payload": payload, "seq": sequence, "timestamp": time.time()})
    return frame


def decode(frame: bytes) -> Any:
    return unpack(frame, _decode_array)


def _decode_array(fields: dict[Any, Any]) -> Any:
    return read_array(fields["data"], fields["dtype"], fields["shape"]) if "__ndarray__" in fields else fields


def _array(values: NDArray[Any], dtype: str) -> dict[str, Any]:
    return {"__ndarray__": True, "data": array_bytes(np.asarray(values, dtype)), "dtype": dtype, "shape": values.shape}


def observation_payload(observation: Observation, signature: PolicySignature) -> dict[str, Any]:
    state = {name: _array(observation.state[name], "<f4") for name in signature.proprioception.declared()}
    payload: dict[str, Any] = {"state": state, "sensors": {}, "instruction": observation.instruction}
    for camera in signature.cameras:
        if (image := observation.sensors.get(camera.name)) is None:
            continue
        if camera.modality is Modality.DEPTH:
            payload.setdefault("depth", {})[camera.name] = _array(image, image.dtype.newbyteorder("<").str)
        else:
            raw = {"__image__": True, "format": "raw", "data": array_bytes(image), "shape": image.shape}
            payload["sensors"][camera.name] = raw
        if camera.calibration is not None:
            pose = observation.cameras[camera.name][f"{camera.calibration.frame}_from_camera"]
            payload.setdefault("extrinsics", {})[camera.name] = _array(pose, "<f8")
    return payload


def in_manifolds_form(signature: PolicySignature) -> PolicySignature:
    """With depth as Manifold defines it, and without the state and calibration that it has no words for."""
    others = dict.fromkeys(signature.proprioception.declared().keys() - _STATE)
    cameras = [_in_manifolds_form(camera) for camera in signature.cameras]
    return signature.replace(proprioception=signature.proprioception.replace(**others), cameras=cameras)


def _in_manifolds_form(camera: Camera) -> Camera:
    if camera.calibration is not None and camera.calibration.intrinsics is None:
        camera = camera.replace(calibration=None)
    if camera.modality is Modality.DEPTH:
        shape = (*camera.height_and_width, 1)
        camera = camera.replace(shape=shape, layout=ImageLayout.HWC, missing_depth=MissingDepth.INFINITY)
    return camera


def inexpressible(signature: PolicySignature) -> Iterator[str]:
    """What the signature asks for that cannot be described to a Manifold server."""
    if signature.chunk_size > 1:
        yield f"chunk_size={signature.chunk_size}: the server keeps each chunk, and sends one action a step"
    if signature.state_vectors or signature.state_history:
        yield "state_vectors and state_history: it takes the present fields of the proprioception"
    for camera in signature.cameras:
        kind_fits = "float" in camera.dtype if camera.modality is Modality.DEPTH else camera.dtype == "uint8"
        if camera.frames or not kind_fits or (camera.modality is Modality.RGB and camera.layout is ImageLayout.CHW):
            yield f"the camera {camera.name}: it takes one frame, as uint8 (height, width, 3) or as float depth"
    space = getattr(signature.action_space, "payload", None) or signature.action_space
    if isinstance(space, CompositeActionSpace) and space.mode_position not in (None, len(space.groups)):
        yield "mode_position: its mode value is always the last"
    for spec in (*getattr(space, "groups", (space,)), *signature.proprioception.declared().values()):
        if isinstance(spec, EEActionSpace | EEObservationSpec) and spec.rotation is RotationFormat.QUATERNION_WXYZ:
            yield "QUATERNION_WXYZ: its quaternions are x, y, z, w"
        if isinstance(spec, JointObservationSpec) and spec.gripper is not None:
            yield "a gripper among the joints: declare it in ee_pose"


def describe(benchmark: str, embodiment: str, signature: PolicySignature) -> dict[str, Any]:
    """Manifold's `Benchmark`, for one that sends and accepts just what the signature declares."""
    fields = signature.model_dump(mode="json")
    action, proprioception, cameras = (_shared(fields[name]) for name in ("action_space", "proprioception", "cameras"))
    return {
        "name": benchmark,
        "embodiment": {"name": embodiment, "action": action, "proprioception": proprioception},
        "sensors": cameras,
        "instruction": signature.instruction,
    }


def _shared(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _shared(each) for name, each in value.items() if name in _FIELDS}
    return [_shared(each) for each in value] if isinstance(value, list) else value


def differences(declared: Mapping[str, Any], benchmark: Mapping[str, Any]) -> Iterator[str]:
    """Where a server's signature is not what `describe` offered. Its adapters may bridge some of them."""
    embodiment = benchmark["embodiment"]
    yield from _differences("action_space", declared["action_space"], embodiment["action"])
    for name, spec in declared["proprioception"].items():
        if spec:
            yield from _differences(f"state {name}", spec, embodiment["proprioception"].get(name))
    offered = {camera["name"]: camera for camera in benchmark["sensors"]}
    for camera in declared["cameras"]:
        compared = {name: value for name, value in camera.items() if value is not None and name != "mount"}
        yield from _differences(f"camera {camera['name']}", compared, offered.get(camera["name"]))


def _differences(path: str, wanted: Any, offered: Any) -> Iterator[str]:
    if isinstance(wanted, dict) and isinstance(offered, dict):
        for name in ("kind",) if wanted.get("kind") != offered.get("kind") else wanted:
            yield from _differences(f"{path}.{name}", wanted.get(name), offered.get(name))
    elif path.endswith(".groups") and len(wanted) == len(offered):
        for place, pair in enumerate(zip(wanted, offered, strict=True)):
            yield from _differences(f"{path}[{place}]", *pair)
    elif offered is None and wanted is not None:
        yield f"{path}: the policy needs it, and this run has none."
    elif wanted != offered:
        yield f"{path}: the policy has {wanted!r:.200}, and this run {offered!r:.200}."
