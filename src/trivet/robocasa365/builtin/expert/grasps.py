"""The ways in which the expert may grip an item."""

from __future__ import annotations

import itertools
import math

import numpy as np

from trivet.kitchen.objects.design import FINGER_REACH_M
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.parts import Part
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulation.picking import WIDEST_GRIP_M, GraspCandidate
from trivet.skills.manipulator import StuckError

_END_M = 0.012
"""The nearest that the fingers go to the end of something long."""
_FINGERTIP_ROOM_M = 0.0115


def stands(shape: KitchenObject) -> bool:
    """Whether it has a right way up, as a bottle or a bowl has and a carrot has not."""
    sideways = any(grasp.approach[0] > 0.9 for grasp in shape.grasps)
    is_built = any(collider.method is not Part.collide_hull for collider in shape.colliders)
    return bool(shape.cavity) or sideways or is_built or _has_handle(shape)


def is_long(shape: KitchenObject) -> bool:
    return not shape.cavity and shape.size_m[0] > 1.4 * shape.size_m[1:].max()


def grasp_candidates(shape: KitchenObject, rotation: Array) -> list[GraspCandidate]:
    """For an item that lies with this rotation in the world."""
    if not shape.grasps:
        raise StuckError(f"knows no way to grip a {shape.category}")
    own = _own_holds(shape)
    is_level = rotation[2, 2] > 0.9
    if shape.cavity or (is_level and stands(shape)):
        return own
    # Fingers cannot get underneath it, so a hold that has rolled over with it is of no use.
    usable = [hold for hold in own if abs(rotation[2] @ hold.body_from_grip.rotation[:, 1]) < 0.4]
    return usable + _holds_from_above(shape, rotation) or own


def _has_handle(shape: KitchenObject) -> bool:
    return any(collider.label == "handle" for collider in shape.colliders)


def _is_on_rim(grip: Pose, width_m: float) -> bool:
    return bool(width_m < 0.016 and grip.rotation[2, 2] < -0.5)


def _own_holds(shape: KitchenObject) -> list[GraspCandidate]:
    """Its own grasps, then those that follow from its symmetry about the upright axis."""
    width, depth, _ = shape.size_m
    is_centred = math.hypot(*shape.base_m[:2]) < 0.002
    is_square = is_centred and abs(width - depth) < 0.03 * width
    is_round = is_square and np.hypot(*shape.outline_m[:, :2].T).max() < 0.53 * width
    turns, holds = 8 if is_round else 4 if is_square else 2, []
    for turn, grasp in itertools.product(range(turns), shape.grasps):
        if turn == 0 or turns > 2 or (is_centred and abs(grasp.approach[2]) < 0.1):
            pose = Pose.from_axes(grasp.position_m, grasp.closing_axis, grasp.approach)
            pose = Pose.at((0, 0, 0), turn * math.tau / turns) @ pose
            holds.append(_hold(shape, pose, grasp.width_m))
    if shape.is_round_vessel and not is_centred and _is_on_rim(holds[0].body_from_grip, holds[0].width_m):
        about_base = Pose.at(shape.base_m)
        for turn_rad in (-math.pi / 4, math.pi / 4, 3 * math.pi / 4, -3 * math.pi / 4):
            pose = about_base @ Pose.at((0, 0, 0), turn_rad) @ about_base.inverse() @ holds[0].body_from_grip
            holds.append(_hold(shape, pose, holds[0].width_m))
    return holds


def _holds_from_above(shape: KitchenObject, rotation: Array) -> list[GraspCandidate]:
    """Across its outline as it lies, the narrowest way first."""
    points, holds = shape.outline_m @ rotation.T, []
    for yaw_rad in np.arange(8) * math.pi / 8:
        turn = Pose.at((0, 0, 0), yaw_rad)
        low, high = (points @ turn.rotation).min(axis=0), (points @ turn.rotation).max(axis=0)
        x, y, z = (low + high) / 2
        grip = turn @ Pose.from_axes((x, y, max(z, high[2] - FINGER_REACH_M)), (0, 1, 0), (0, 0, -1))
        pose = Pose(np.zeros(3), rotation.T) @ grip
        holds.append(_hold(shape, pose, high[1] - low[1]))
    holds.sort(key=lambda hold: hold.width_m)
    return [hold for hold in holds if hold.width_m < min(WIDEST_GRIP_M, 1.15 * holds[0].width_m)]


def _hold(shape: KitchenObject, grip: Pose, width_m: float) -> GraspCandidate:
    points = grip.inverse().apply(np.concatenate([mesh.vertices for mesh, _ in shape.visuals]))
    if shape.cavity:
        return GraspCandidate(grip, width_m, 0.016 if _is_on_rim(grip, width_m) else 0.002)
    leeway_m = np.clip(-points[:, 2].min() - 0.001, 0, _leeway_m(shape, width_m))
    leeway_m = max(leeway_m, _FINGERTIP_ROOM_M - points[:, 2].max())
    along = grip.rotation[0, 0]
    flanks = [points[side * points[:, 1] > 0.38 * width_m, 0] for side in (-1, 1)]
    if abs(along) < 0.9 or not is_long(shape) or not all(map(len, flanks)):
        return GraspCandidate(grip, width_m, leeway_m)
    low = min(max(*map(np.min, flanks), points[:, 0].min() + _END_M), 0.0)
    high = max(min(*map(np.max, flanks), points[:, 0].max() - _END_M), 0.0)
    if _has_handle(shape):  # Which lies along +x.
        low, high = (0.0, high) if along > 0 else (low, 0.0)
    return GraspCandidate(grip, width_m, leeway_m, (low, high))


def _leeway_m(shape: KitchenObject, width_m: float) -> float:
    if _has_handle(shape):
        return 0.005
    if shape.size_m[2] < 0.03:
        return 0.008
    # Held short of its middle, something round is squeezed out of the fingers.
    return 0.004 if width_m >= 0.05 else 0.012 if stands(shape) else 0.007
