"""Working what is built in: doors, drawers, knobs, levers and buttons."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from trivet.robots.mobile_panda.control import OFFSET_M, OFFSET_RAD
from trivet.robots.panda import FINGER_TRAVEL_M, HAND
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulator import ATTEMPTS, CLOSE_PACE, MobileManipulator, StuckError
from trivet.skills.path_follower import Motion
from trivet.skills.planning.base_placement import MotionPlan, Segment, SegmentSampler
from trivet.skills.planning.collisions import CollisionContext
from trivet.skills.planning.paths import SAMPLE_SECONDS
from trivet.tasks.things import Mechanism

_FINGERTIP_M = 0.009
"""Beyond the grip site."""
_OVERSHOOT_M = 0.006
_WIDE_ARC_RAD, _LONG_PUSH_M = 0.6, 0.1
_LEANING_STEPS = 40
_PLANS_COMPARED, _FRESH_HOLD_SECONDS = 8, 8.0


def operate(
    manipulator: MobileManipulator,
    mechanism: Mechanism,
    goal: float,
    done: Callable[[], bool],
    riders: tuple[str, ...] = (),
    holds: Callable[[float], Mechanism] | None = None,
) -> Motion[None]:
    """Take its handle toward a position of its joint until `done`, with a fresh grip as often as that takes.

    Where no one handle is known, `holds` proposes the mechanism with another for each draw, given the exploration.
    """

    def draw(exploration: float) -> list[Segment]:
        start, rng = manipulator.world.joint(mechanism.name), manipulator.rng
        held = holds(exploration) if holds else mechanism
        if not held.handle.thickness_m:
            return _pushing(held, start, goal, rng, exploration)
        # The wrist has most room when the hand points a little downward, and none when it points up.
        drawn = [_pulling(held, start, goal, riders, rng, max(exploration, 0.3 * number)) for number in range(4)]
        rises = [max(-0.35, *(key.rotation[2, 2] for key in segments[1].keys)) for segments in drawn]
        return drawn[np.argmin(rises + 0.05 * np.arange(4) + rng.normal(0, 0.3 * exploration, 4))]

    def seconds_for(plan: MotionPlan) -> float:
        _, end = plan.segments[1].context.joints[mechanism.name]
        working = SAMPLE_SECONDS * sum(map(len, plan.paths)) / CLOSE_PACE
        return manipulator.posture.seconds_to(plan.paths[0][0]) + working + _FRESH_HOLD_SECONDS * (end != goal)

    for _ in range(2 * ATTEMPTS):
        if done():
            return
        plans = manipulator.plans(draw, [mechanism.name], draws=600 if holds else 200)
        if holds:  # Such holds differ far more than those on one handle do, so it pays to choose.
            plans = sorted(itertools.islice(plans, _PLANS_COMPARED), key=seconds_for)
        if plan := (yield from manipulator.go_to(plans)):
            lean = _lean(manipulator, holds(0.0), goal, done) if holds else ()
            is_pull = plan.segments[0].context.finger_m
            yield from (
                _pull(manipulator, mechanism.name, plan, lean) if is_pull else _thrust(manipulator, plan, done, lean)
            )
    if not done():
        raise StuckError(f"could not work the {mechanism.name}")


def push(manipulator: MobileManipulator, mechanism: Mechanism, goal: float, done: Callable[[], bool]) -> Motion[None]:
    """Push its handle toward a position of its joint with closed fingertips, until `done`."""

    def draw(exploration: float) -> list[Segment]:
        return _pushing(mechanism, manipulator.world.joint(mechanism.name), goal, manipulator.rng, exploration)

    yield from _poke(manipulator, draw, done, mechanism.name)


def press(
    manipulator: MobileManipulator, geom: str, face: Array, inward: Array, done: Callable[[], bool]
) -> Motion[None]:
    """Touch a button, whose face is centred on a point of the world, until `done`."""

    def draw(exploration: float) -> list[Segment]:
        hand = _pointing(
            inward + np.array([0, 0, -manipulator.rng.uniform(-0.1, 0.3 + 0.5 * exploration)]),
            manipulator.rng,
            exploration,
        )
        touching = hand.shifted(face + 0.002 * inward).advanced((0, 0, -_FINGERTIP_M))
        near, context = touching.shifted(-0.015 * inward), CollisionContext(0.0, touches=(geom,))
        return [Segment([near.shifted(-0.05 * inward), near], context), Segment([near, touching], context)]

    yield from _poke(manipulator, draw, done, geom)


def _pull(manipulator: MobileManipulator, name: str, plan: MotionPlan, then: Iterable[Array] = ()) -> Motion[None]:
    follower, (approach, pull) = manipulator.follower, plan.segments

    def slipped() -> bool:
        return manipulator.robot.fingers_m[0] < 0.001 and not manipulator.world.touching(HAND, name)

    if (yield from manipulator.take_hold(plan, name)):
        yield from follower.follow(plan.paths[1], CLOSE_PACE, until=slipped)
        yield from follower.settle(pull.keys[-1], steps=6)
        yield from then
    yield from follower.move_fingers(approach.context.finger_m)
    yield from manipulator.back_off()


def _poke(manipulator: MobileManipulator, draw: SegmentSampler, done: Callable[[], bool], name: str) -> Motion[None]:
    for _ in range(ATTEMPTS):
        if done():
            return
        if plan := (yield from manipulator.go_to(manipulator.plans(draw))):
            yield from _thrust(manipulator, plan, done)
    if not done():
        raise StuckError(f"could not press the {name}")


def _thrust(
    manipulator: MobileManipulator, plan: MotionPlan, done: Callable[[], bool], then: Iterable[Array] = ()
) -> Motion[None]:
    follower, (approach, poke) = manipulator.follower, plan.segments
    yield from follower.move_fingers(0.0)
    yield from follower.follow(plan.paths[0], CLOSE_PACE)
    yield from follower.settle(approach.keys[-1])
    yield from follower.follow(plan.paths[1], CLOSE_PACE if poke.base_may_move else CLOSE_PACE / 2, until=done)
    yield from follower.settle(poke.keys[-1], tolerance_m=0.0005, until=done)
    yield from then
    yield from manipulator.back_off()


def _lean(manipulator: MobileManipulator, mechanism: Mechanism, goal: float, done: Callable[[], bool]) -> Motion[None]:
    """The arm gives like a spring, so a stiff joint stops short. Aim ever further ahead, while that moves it."""
    world, robot = manipulator.world, manipulator.robot
    start, grip = world.joint(mechanism.name), robot.world_from_grip
    held_at = mechanism.pose_at(start).inverse().apply(grip.position)
    if math.dist(mechanism.pose_at(goal).apply(held_at), grip.position) > _LONG_PUSH_M:
        return
    axis = mechanism.world_from_rest.rotation @ mechanism.axis * math.copysign(1, goal - start)
    left = [abs(goal - start)]
    for step in range(_LEANING_STEPS):
        if done() or (step > 12 and left[-6] - left[-1] < 0.01 * left[0]):
            return
        pose, effort = mechanism.pose_at(world.joint(mechanism.name)), min(0.2 + 0.1 * step, 1.0)
        here = pose.apply(held_at)
        along = np.cross(axis, here - pose.apply(mechanism.anchor)) if mechanism.turns else axis
        if math.hypot(*along) < 0.015:  # A knob.
            target = Pose(here, robot.world_from_grip.rotation).turned(axis * effort * OFFSET_RAD)
        else:
            target = Pose(here + along / math.hypot(*along) * effort * OFFSET_M, grip.rotation)
        yield from manipulator.follower.settle(target, steps=1)
        left.append(abs(goal - world.joint(mechanism.name)))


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


def _pushing(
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
        hand = _pointing(along - outward * rng.uniform(0.5 - 0.4 * exploration, 0.9 + exploration), rng, exploration)
        gap_m, way_in_m = 0.012, 0.06
    axis = mechanism.world_from_rest.rotation @ mechanism.axis
    hands = [hand.turned(axis * following * (at - start)) if is_wide else hand for at in positions]
    keys = [
        each.shifted(point - along * handle.thickness_m / 2).advanced((0, 0, -_FINGERTIP_M))
        for each, point in zip(hands, points, strict=True)
    ]
    above, moved = keys[0].shifted(-gap_m * along), {mechanism.name: (start, end)}
    is_long = math.dist(points[0], points[-1]) > _LONG_PUSH_M
    return [
        Segment(
            [above.advanced((0, 0, -way_in_m)), above],
            CollisionContext(0.0, touches=() if is_spot else (mechanism.name,)),
        ),
        Segment([above, *keys], CollisionContext(0.0, None, (mechanism.name,), moved), base_may_move=is_long),
    ]


def _pulling(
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
