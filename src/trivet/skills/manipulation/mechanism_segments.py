"""Draws the hand's way in to a handle or a button, and its way while it works that. Each is one try for the planner."""

from __future__ import annotations

import math

import numpy as np

from trivet.robots.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array, Pose
from trivet.skills.planning.base_placement import Segment
from trivet.skills.planning.collisions import CollisionContext
from trivet.tasks.things import Mechanism

LONG_PUSH_M = 0.1
"""Beyond this, the base may have to move too."""
_FINGERTIP_M = 0.009
"""Beyond the grip site."""
_OVERSHOOT_M = 0.006
_WIDE_ARC_RAD = 0.6


def _pointing(direction: Array, rng: np.random.Generator, exploration: float) -> Pose:
    """A hand at the origin that points roughly that way, with its fingers side by side."""
    hand = Pose.from_axes((0, 0, 0), np.cross(direction, (0, 0, 1)) * rng.choice([-1, 1]), direction)
    return hand.turned(hand.rotation[:, 2] * rng.normal(0, 0.6 * exploration)).turned(
        (0, 0, rng.normal(0, 0.3 * exploration))
    )


def _positions(mechanism: Mechanism, start: float, end: float) -> Array:
    """From start to a little past the end, which makes up for the give in the arm and the grip."""
    lever_m = max(
        float(np.linalg.norm(np.cross(np.subtract(mechanism.handle.position, mechanism.anchor), mechanism.axis))), 0.08
    )
    past = end + math.copysign(_OVERSHOOT_M / (lever_m if mechanism.turns else 1.0), end - start)
    return np.linspace(start, past, math.ceil(abs(past - start) / 0.15) + 1 if mechanism.turns else 2)


def pushing(
    mechanism: Mechanism, start: float, goal: float, rng: np.random.Generator, exploration: float
) -> list[Segment]:
    handle, end, following = mechanism.handle, goal, 0.0
    if is_wide := mechanism.turns and abs(goal - start) > _WIDE_ARC_RAD:
        following = rng.random() ** 2  # The share of the part's turn that the hand makes too.
    if not handle.thickness_m and exploration == 1 and rng.random() < 0.3:
        end = start + (goal - start) * rng.uniform(0.35, 0.8)
    positions = _positions(mechanism, start, end)
    points = [mechanism.pose_at(at).apply(handle.position) for at in positions]
    along = (points[1] - points[0]) / math.dist(points[0], points[1])
    outward = mechanism.pose_at(start).rotation @ handle.outward
    if is_spot := not handle.thickness_m:
        # Nothing is known to be clear round a spot, so the fingers must come in without touching.
        hand, gap_m = _pointing(-outward, rng, exploration * rng.random() ** 2), 0.008 + rng.exponential(0.014)
        way_in_m = rng.uniform(0.06, 0.14)
    else:
        # Where there is no room behind a lever, the sides of the fingertips push it.
        slant = rng.uniform(0.5 - 0.4 * exploration, 0.9 + exploration * rng.choice([1, 5]))
        hand = _pointing(along - outward * slant, rng, exploration)
        gap_m, way_in_m = 0.012 + 0.002 * slant, 0.06
        points = [point - outward * min(0.002 * slant, 0.006) for point in points]
    axis = mechanism.world_from_rest.rotation @ mechanism.axis
    hands = [hand.turned(axis * following * (at - start)) if is_wide else hand for at in positions]
    keys = [
        each.shifted(point - along * handle.thickness_m / 2).advanced((0, 0, -_FINGERTIP_M))
        for each, point in zip(hands, points, strict=True)
    ]
    above, moved = keys[0].shifted(-gap_m * along), {mechanism.name: (start, end)}
    is_long = math.dist(points[0], points[-1]) > LONG_PUSH_M
    return [
        Segment(
            [above.advanced((0, 0, -way_in_m)), above],
            CollisionContext(0.0, touches=() if is_spot else (mechanism.name,)),
        ),
        Segment([above, *keys], CollisionContext(0.0, None, (mechanism.name,), moved), base_may_move=is_long),
    ]


def pulling(
    mechanism: Mechanism,
    start: float,
    goal: float,
    riders: tuple[str, ...],
    rng: np.random.Generator,
    exploration: float,
) -> list[Segment]:
    handle = mechanism.handle
    end = goal if exploration < 1 or rng.random() < 0.6 else start + (goal - start) * rng.uniform(0.35, 0.8)
    across = np.array(handle.across) * rng.choice([-1, 1])
    hold = Pose.from_axes(handle.position, across, np.negative(handle.outward))
    hold = hold.turned(across * rng.uniform(-1, 1) * (0.15 + 0.7 * exploration)).advanced((0, 0, -0.003 * rng.random()))
    positions = _positions(mechanism, start, end)
    # A round handle can turn between the fingers, so the hand need not turn as far as the door does.
    swivels, axis = np.zeros(len(positions)), np.cross(across, handle.outward)
    if handle.round:
        axis = mechanism.axis if mechanism.turns else axis
        lag = -rng.uniform(0, 0.4 + 0.6 * exploration) * positions * mechanism.turns
        swivels = lag + rng.uniform(-1, 1) * (0.1 + 0.7 * exploration)
    keys = [mechanism.pose_at(at) @ hold.turned(axis * swivel) for at, swivel in zip(positions, swivels, strict=True)]
    finger_m = min(handle.thickness_m / 2 + rng.uniform(0.011 - 0.006 * exploration, 0.013), FINGER_TRAVEL_M)
    moved = {mechanism.name: (start, end)}
    return [
        Segment(
            [keys[0].advanced((0, 0, -rng.uniform(0.06, 0.08 + 0.06 * exploration))), keys[0]],
            CollisionContext(finger_m),
        ),
        Segment(
            keys,
            CollisionContext(handle.thickness_m / 2 + 0.002, None, (mechanism.name,), moved, riders),
            base_may_move=True,
        ),
    ]


def pressing(panel: str, face: Array, inward: Array, rng: np.random.Generator, exploration: float) -> list[Segment]:
    hand = _pointing(
        inward + np.array([0, 0, -rng.uniform(-0.1, 0.3 + 0.5 * exploration)]),
        rng,
        exploration,
    )
    touching = hand.shifted(face + 0.002 * inward).advanced((0, 0, -_FINGERTIP_M))
    near, context = touching.shifted(-0.015 * inward), CollisionContext(0.0, touches=(panel,))
    return [Segment([near.shifted(-0.05 * inward), near], context), Segment([near, touching], context)]
