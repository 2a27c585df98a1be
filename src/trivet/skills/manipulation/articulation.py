"""Working what is built in: doors, drawers, knobs, levers and buttons."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from trivet.robots.mobile_panda.control import OFFSET_M, OFFSET_RAD
from trivet.robots.panda import HAND
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulation.mechanism_segments import LONG_PUSH_M, pressing, pulling, pushing
from trivet.skills.manipulator import ATTEMPTS, CLOSE_PACE, MobileManipulator, StuckError
from trivet.skills.path_follower import FIRMEST_M, Motion
from trivet.skills.planning.base_placement import MotionPlan, Segment
from trivet.skills.planning.paths import SAMPLE_SECONDS
from trivet.tasks.things import Mechanism

_LEANING_STEPS = 50
_RELEASE_M = 0.008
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
        if held.handle.is_pushed or not held.handle.thickness_m:
            return pushing(held, start, goal, rng, exploration)
        # The wrist has most room when the hand points a little downward, and none when it points up.
        drawn = [pulling(held, start, goal, riders, rng, max(exploration, 0.3 * number)) for number in range(4)]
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
            lean = _lean(manipulator, holds(0.0) if holds else mechanism, goal, done)
            is_pull = plan.segments[0].context.finger_m
            yield from (
                _pull(manipulator, mechanism.name, plan, lean) if is_pull else _thrust(manipulator, plan, done, lean)
            )
    if not done():
        raise StuckError(f"could not work the {mechanism.name}")


def press(
    manipulator: MobileManipulator, panel: str, face: Array, inward: Array, done: Callable[[], bool]
) -> Motion[None]:
    """Touch a button of the panel, whose face is centred on a point of the world, until `done`."""

    def draw(exploration: float) -> list[Segment]:
        return pressing(panel, face, inward, manipulator.rng, exploration)

    for _ in range(ATTEMPTS):
        if done():
            return
        if plan := (yield from manipulator.go_to(manipulator.plans(draw))):
            touch = manipulator.follower.settle(plan.segments[1].keys[-1], tolerance_m=0.0005, until=done)
            yield from _thrust(manipulator, plan, done, touch)
    if not done():
        raise StuckError(f"could not press the button of the {panel}")


def _pull(manipulator: MobileManipulator, name: str, plan: MotionPlan, then: Iterable[Array]) -> Motion[None]:
    follower, (_, pull) = manipulator.follower, plan.segments

    def slipped() -> bool:
        return manipulator.robot.fingers_m[0] < 0.001 and not manipulator.world.touching(HAND, name)

    if (yield from manipulator.take_hold(plan, name)):
        yield from follower.follow(plan.paths[1], CLOSE_PACE, until=slipped, firmly=True)
        yield from then
    yield from manipulator.let_go(pull.context.finger_m + _RELEASE_M)


def _thrust(
    manipulator: MobileManipulator, plan: MotionPlan, done: Callable[[], bool], then: Iterable[Array]
) -> Motion[None]:
    follower, (approach, poke) = manipulator.follower, plan.segments
    yield from follower.move_fingers(0.0)
    yield from follower.follow(plan.paths[0], CLOSE_PACE)
    yield from follower.settle(approach.keys[-1])
    pace = CLOSE_PACE if poke.base_may_move else CLOSE_PACE / 2
    yield from follower.follow(plan.paths[1], pace, until=done, firmly=bool(poke.context.joints))
    yield from then
    yield from manipulator.back_off()


def _lean(manipulator: MobileManipulator, mechanism: Mechanism, goal: float, done: Callable[[], bool]) -> Motion[None]:
    """The arm gives like a spring, so a stiff joint stops short. Aim ever further ahead, while that moves it."""
    world, robot = manipulator.world, manipulator.robot
    start, grip = world.joint(mechanism.name), robot.world_from_grip
    held_at = mechanism.pose_at(start).inverse().apply(grip.position)
    if math.dist(mechanism.pose_at(goal).apply(held_at), grip.position) > LONG_PUSH_M:
        return
    axis = mechanism.world_from_rest.rotation @ mechanism.axis * math.copysign(1, goal - start)
    left = [abs(goal - start)]
    for step in range(_LEANING_STEPS):
        if done() or (step > 20 and left[-6] - left[-1] < 0.01 * left[0]):
            return
        pose, effort = mechanism.pose_at(world.joint(mechanism.name)), 0.3 + 0.1 * step
        here = pose.apply(held_at)
        along = np.cross(axis, here - pose.apply(mechanism.anchor)) if mechanism.turns else axis
        if math.hypot(*along) < 0.015:  # A knob.
            target = Pose(here, robot.world_from_grip.rotation).turned(axis * min(effort, 1.0) * OFFSET_RAD)
        else:
            target = Pose(here + along / math.hypot(*along) * min(effort * OFFSET_M, FIRMEST_M), grip.rotation)
        yield from manipulator.follower.bear_toward(target)
        left.append(abs(goal - world.joint(mechanism.name)))
