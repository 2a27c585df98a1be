"""The single changes of convention that are worth trying on a signature."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.layout import ActionLayout
from trivet.adapters.normalizer import Normalizer
from trivet.adapters.parts import gripper_cut
from trivet.adapters.plan import embodiment_for, plan
from trivet.adapters.sensors import lens_of, source_of
from trivet.contract.action_spaces import ActionScale, CompositeActionSpace, EEActionSpace, UnifiedActionSpace
from trivet.contract.benchmark import Contract
from trivet.contract.cameras import Camera
from trivet.contract.conventions import (
    CameraOrientation,
    ChannelOrder,
    Frame,
    GripperFormat,
    Modality,
    ModeCut,
    Prompt,
    RotationFormat,
)
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import EEObservationSpec

_METRES = ActionScale(position=1.0, rotation=1.0)
_CONTROLLER_UNITS = ActionScale(position=0.05, rotation=0.5)
_OTHER_ORDER = {
    RotationFormat.QUATERNION: RotationFormat.QUATERNION_WXYZ,
    RotationFormat.QUATERNION_WXYZ: RotationFormat.QUATERNION,
}
_OTHER_FRAME = {Frame.WORLD: Frame.BASE, Frame.BASE: Frame.WORLD}
_ORDER_NAMES = {RotationFormat.QUATERNION: "x, y, z, w", RotationFormat.QUATERNION_WXYZ: "w, x, y, z"}
_FLIPS = {
    CameraOrientation.FLIPPED_VERTICAL: "flipped vertically",
    CameraOrientation.FLIPPED_HORIZONTAL: "flipped horizontally",
    CameraOrientation.ROTATED_180: "rotated by 180 degrees",
}


@dataclass(frozen=True)
class Change:
    name: str
    family: str
    """Changes of one family are shades of one diagnosis, so when one helps the others are worth a closer look."""
    signature: PolicySignature
    only_camera: str | None = None
    """For a flip of one camera among several."""


def changes_for(
    signature: PolicySignature, contract: Contract, actions: NDArray[np.float64], ignored: Collection[str]
) -> list[Change]:
    """`actions` are the rows that the policy returned as declared, and `ignored` the cameras that it never read."""
    layout = ActionLayout.of(signature.action_space)
    actions = actions[:, : layout.length]
    if signature.action_normalization is not None:
        steps = np.arange(len(actions)) % signature.execution_steps
        actions = Normalizer(signature.action_normalization, layout.length).undo(actions, steps)
    actions = actions[np.isfinite(actions).all(axis=1)]
    found = [
        *_gripper(signature, layout, contract, actions),
        *_mode(signature, layout, actions),
        *_units(signature, layout),
        *_rotations(signature, layout),
        *_frames(signature, layout),
        *_orders(signature),
        *_cameras(signature, contract, ignored),
        *_prompts(signature),
    ]
    return [
        each for each in found if each.signature != signature and not plan(each.signature, contract).findings.mismatches
    ]


def _gripper(
    signature: PolicySignature, layout: ActionLayout, contract: Contract, actions: NDArray[np.float64]
) -> Iterator[Change]:
    if layout.arm is None or layout.arm.gripper is None or not len(actions):
        return
    values = actions[:, layout.spans["gripper"].start]
    closed, opened = layout.arm.gripper.closed_and_open
    # The least value shows the policy's real range, unless it never left the upper end.
    least = min(closed, opened) if values.min() >= 0.25 else 0.0 if values.min() >= -0.1 else -1.0

    def with_format(*, open_low: bool) -> PolicySignature:
        form = GripperFormat(f"{'un' * (least == 0)}signed{'_open_low' * open_low}")
        return _with_arm(signature, gripper=form, gripper_threshold=None)

    yield Change("gripper inverted", "inversion", with_format(open_low=closed < opened))

    embodiment = embodiment_for(signature, contract)
    declared = gripper_cut(layout.arm, ActionLayout.of(embodiment.action).arm or layout.arm, embodiment.gripper_cut)
    # A cut that changes none of the policy's decisions would only repeat the episodes.
    decisions = {int(((values - declared) * (closed - opened) >= 0).sum())}
    for cut in (0.0, 0.5, round(float(values.min() + values.max()) / 2, 2)):
        closings = int(((values - cut) * (closed - opened) >= 0).sum())
        if min(closed, opened) < cut < max(closed, opened) and closings not in decisions:
            decisions.add(closings)
            yield Change(f"gripper cut at {cut:g}", "cut", _with_arm(signature, gripper_threshold=cut))
    if least != min(closed, opened):
        yield Change(f"gripper from {least:g} to 1", "cut", with_format(open_low=closed > opened))


def _mode(signature: PolicySignature, layout: ActionLayout, actions: NDArray[np.float64]) -> Iterator[Change]:
    if layout.mode_cut is not None:
        values = actions[:, layout.spans["mode"].start]
        if ((values > 0) & (values < 0.5)).any():
            other, cut = (ModeCut.BINARY_0, 0) if layout.mode_cut is ModeCut.BINARY_0_5 else (ModeCut.BINARY_0_5, 0.5)
            yield Change(
                f"mode cut at {cut}", "mode", _with_payload(signature, _payload(signature).replace(mode_slot=other))
            )


def _units(signature: PolicySignature, layout: ActionLayout) -> Iterator[Change]:
    if not isinstance(layout.arm, EEActionSpace):
        return
    # `delta` is False unless it is declared, so it is easily left out.
    arm = "arm" if layout.arm.delta else "arm as deltas"
    yield Change(f"{arm} in metres and radians", "metres", _with_arm(signature, delta=True, scale=_METRES))
    if layout.arm.scale is not None or not layout.arm.delta:
        scaled = _with_arm(signature, delta=True, scale=_CONTROLLER_UNITS)
        yield Change(f"{arm} in controller units", "controller units", scaled)


def _rotations(signature: PolicySignature, layout: ActionLayout) -> Iterator[Change]:
    if isinstance(layout.arm, EEActionSpace) and (other := _OTHER_ORDER.get(layout.arm.rotation)):
        yield Change(f"action quaternion as {_ORDER_NAMES[other]}", "quaternion", _with_arm(signature, rotation=other))
    state = signature.proprioception
    poses = {name: spec for name, spec in state.declared().items() if isinstance(spec, EEObservationSpec)}
    if swapped := {name: _OTHER_ORDER[spec.rotation] for name, spec in poses.items() if spec.rotation in _OTHER_ORDER}:
        order = _ORDER_NAMES[next(iter(swapped.values()))]
        reordered = state.replace(**{name: poses[name].replace(rotation=form) for name, form in swapped.items()})
        yield Change(f"state quaternions as {order}", "quaternion", signature.replace(proprioception=reordered))
        if isinstance(layout.arm, EEActionSpace) and (other := _OTHER_ORDER.get(layout.arm.rotation)):
            both = _with_arm(signature, rotation=other).replace(proprioception=reordered)
            yield Change("all quaternions in the other order", "quaternion", both)
    if (hand := state.ee_pose) and hand.rotation is RotationFormat.AXIS_ANGLE:
        turned = hand.replace(wrap=not hand.wrap, quaternion_sign="positive_x" if hand.wrap else None)
        name = f"state axis-angle {'unwrapped' if hand.wrap else 'wrapped'}"
        yield Change(name, "wrapping", signature.replace(proprioception=state.replace(ee_pose=turned)))


def _frames(signature: PolicySignature, layout: ActionLayout) -> Iterator[Change]:
    """A frame is `WORLD` unless it is declared, and most policies work in `BASE`."""
    arm, hand = layout.arm, signature.proprioception.ee_pose
    state = None
    if hand and (state_frame := _OTHER_FRAME.get(hand.frame)):
        state = signature.proprioception.replace(ee_pose=hand.replace(frame=state_frame))
        yield Change(f"hand's state in the {state_frame} frame", "frame", signature.replace(proprioception=state))
    if isinstance(arm, EEActionSpace) and (frame := _OTHER_FRAME.get(arm.frame)):
        moved = _with_arm(signature, frame=frame)
        yield Change(f"action in the {frame} frame", "frame", moved)
        if state and hand and hand.frame is arm.frame:
            yield Change(f"action and hand's state in the {frame} frame", "frame", moved.replace(proprioception=state))


def _orders(signature: PolicySignature) -> Iterator[Change]:
    """RoboCasa's datasets put the base first, in the action and the state, and its Gymnasium wrapper the arm."""
    space, vectors = _payload(signature), []
    for vector in signature.state_vectors:
        base_leads = vector.parts[0].startswith("base_pose")
        vectors.append(
            vector.replace(parts=sorted(vector.parts, key=lambda part: part.startswith("base_pose") == base_leads))
        )
    if isinstance(space, CompositeActionSpace) and len({group.kind == "body" for group in space.groups}) == 2:
        bodies = [group for group in space.groups if group.kind == "body"]
        arms = [group for group in space.groups if group.kind != "body"]
        if space.groups[0].kind == "body":
            name, space = "arm-first order", space.replace(groups=arms + bodies, mode_position=None)
        else:
            place = len(bodies) if space.mode_slot else None
            name, space = "base-first order", space.replace(groups=bodies + arms, mode_position=place)
        reordered = _with_payload(signature, space)
        yield Change(f"{name} of the action", "order", reordered)
        if tuple(vectors) != signature.state_vectors:
            yield Change(
                f"{name} of the action, and the state reordered", "order", reordered.replace(state_vectors=vectors)
            )
    yield Change("base and arm exchanged in the state vector", "order", signature.replace(state_vectors=vectors))


def _cameras(signature: PolicySignature, contract: Contract, ignored: Collection[str]) -> Iterator[Change]:
    def edited(edits: dict[Camera, dict[str, Any]]) -> PolicySignature:
        return signature.replace(cameras=[camera.replace(**edits.get(camera, {})) for camera in signature.cameras])

    # A colour image and its depth image come from one lens, so they are flipped and swapped together.
    sources = {camera: source_of(camera, contract.cameras) for camera in signature.cameras}
    lenses: dict[str, list[Camera]] = {}
    for camera, source in sources.items():
        if source is not None:
            lenses.setdefault(lens_of(source.name), []).append(camera)

    read = [images for images in lenses.values() if any(camera.name not in ignored for camera in images)]
    for flip, words in _FLIPS.items():
        edits = {camera: {"orientation": camera.orientation.flipped(flip)} for camera in signature.cameras}
        yield Change(f"images {words}", words, edited(edits))
        for images in read if len(read) > 1 else ():
            alone = edited({camera: edits[camera] for camera in images})
            yield Change(f"{images[0].name} {words}", words, alone, only_camera=images[0].name)
    if colour := [camera for camera in signature.cameras if camera.modality is Modality.RGB]:
        order = ChannelOrder.BGR if colour[0].channel_order is ChannelOrder.RGB else ChannelOrder.RGB
        yield Change(f"images in {order.name}", "channels", edited({each: {"channel_order": order} for each in colour}))
    for one, other in combinations(lenses, 2):
        swapped = {
            camera: {
                "source": source.name.replace(old, new, 1),
                "calibration": camera.calibration and camera.calibration.replace(intrinsics=None),
            }
            for old, new in ((one, other), (other, one))
            for camera in lenses[old]
            if (source := sources[camera])
        }
        yield Change(f"{lenses[one][0].name} and {lenses[other][0].name} swapped", f"{one} {other}", edited(swapped))


def _prompts(signature: PolicySignature) -> Iterator[Change]:
    """Some datasets label their episodes with the task's name, and a checkpoint does not say which it learned from."""
    if signature.prompt is Prompt.TASK_NAME:
        yield Change("sentence as the instruction", "prompt", signature.replace(prompt=Prompt.SENTENCE))
    elif signature.instruction:
        yield Change("task's name as the instruction", "prompt", signature.replace(prompt=Prompt.TASK_NAME))


def _payload(signature: PolicySignature) -> Any:
    space = signature.action_space
    return space.payload if isinstance(space, UnifiedActionSpace) else space


def _with_payload(signature: PolicySignature, payload: Any) -> PolicySignature:
    space = signature.action_space
    return signature.replace(
        action_space=space.replace(payload=payload) if isinstance(space, UnifiedActionSpace) else payload
    )


def _with_arm(signature: PolicySignature, **fields: Any) -> PolicySignature:
    space = _payload(signature)
    if not isinstance(space, CompositeActionSpace):
        return _with_payload(signature, space.replace(**fields))
    groups = [group if group.kind == "body" else group.replace(**fields) for group in space.groups]
    return _with_payload(signature, space.replace(groups=groups))
