"""Wrong signatures for a network whose true one is known, each with the verdict that the doctor should reach."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from trivet import ActionScale, CompositeActionSpace, PolicySignature


def planted(true: PolicySignature) -> Iterator[tuple[str, PolicySignature]]:
    """They are written apart from the doctor's own changes, so that a mistake in those shows here."""
    scene, wrist = true.cameras
    space, state = true.action_space, true.proprioception
    is_mobile = isinstance(space, CompositeActionSpace)

    def cameras(**fields: Any) -> PolicySignature:
        return true.replace(cameras=[each.replace(**fields) for each in true.cameras])

    def arm(**fields: Any) -> PolicySignature:
        if not is_mobile:
            return true.replace(action_space=space.replace(**fields))
        return true.replace(action_space=space.replace(groups=[space.groups[0].replace(**fields), *space.groups[1:]]))

    yield "images rotated by 180 degrees", cameras(orientation="rotated_180")
    yield "images flipped vertically", cameras(orientation="flipped_vertical")
    yield "images flipped horizontally", cameras(orientation="flipped_horizontal")
    yield "wrist flipped vertically", true.replace(cameras=[scene, wrist.replace(orientation="flipped_vertical")])
    yield "images in RGB", cameras(channel_order="bgr")
    swapped = [scene.replace(source=wrist.name), wrist.replace(source=scene.name)]
    yield f"{scene.name} and {wrist.name} swapped", true.replace(cameras=swapped)

    poses = {name: spec.replace(rotation="quaternion_wxyz") for name, spec in state if spec and name.endswith("_pose")}
    yield "state quaternions as x, y, z, w", true.replace(proprioception=state.replace(**poses))
    frame, other = ("base", "world") if is_mobile else ("world", "base")
    elsewhere = state.replace(ee_pose=state.ee_pose.replace(frame=other))
    yield f"hand's state in the {frame} frame", true.replace(proprioception=elsewhere)

    yield "gripper inverted", arm(gripper="signed" if is_mobile else "unsigned_open_low")
    yield f"action in the {frame} frame", arm(frame=other)
    if not is_mobile:
        yield "action quaternion as x, y, z, w", arm(rotation="quaternion_wxyz")
        return
    yield "arm in controller units", arm(scale=ActionScale(position=1.0, rotation=1.0))
    base_first = space.replace(groups=[*space.groups[1:], space.groups[0]], mode_position=2)
    yield "arm-first order of the action", true.replace(action_space=base_first)
    vectors = [each.replace(parts=each.parts[::-1]) for each in true.state_vectors]
    yield "base and arm exchanged in the state vector", true.replace(state_vectors=vectors)
