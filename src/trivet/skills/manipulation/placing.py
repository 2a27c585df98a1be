"""Taking things from one place to another."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from trivet.sim.pose import Pose, turn_between
from trivet.skills.manipulation.picking import Graspable, let_go, load_in_hand, opened_round, pick, way_out
from trivet.skills.manipulator import ATTEMPTS, CLOSE_PACE, MobileManipulator, StuckError
from trivet.skills.path_follower import Motion
from trivet.skills.planning.base_placement import MotionPlan, Segment, SegmentSampler
from trivet.skills.planning.collisions import AttachedBody

Destination = Callable[[float, Pose], Pose]
"""Proposes a pose for the body to be let go in, given the exploration and the grip's pose in the body's frame."""

_DROP_M = 0.003
_SLIP_RAD = 0.1
"""A load that has turned further than this in the fingers needs a new plan."""


def move(
    manipulator: MobileManipulator,
    graspable: Graspable,
    destination: Destination,
    arrived: Callable[[], bool],
    stopover: Destination,
) -> Motion[None]:
    """Pick it up, put it down and let go, again if need be, until it has `arrived`.

    If no grip will serve both here and there, it is first put down at the `stopover`, to be gripped afresh.
    """
    misses = 0
    for _ in range(2 * ATTEMPTS):
        before, target = manipulator.world.pose(graspable.name), stopover if misses == 2 else destination
        if not (yield from pick(manipulator, graspable, functools.partial(_placings, manipulator, target))):
            misses += 1
            if misses == 4:
                break
            continue
        misses = 0
        for fallback in (target, stopover, _back_to(before)):
            if (yield from _bring(manipulator, graspable, fallback)):
                break
        yield from let_go(manipulator)
        yield from manipulator.follower.wait(8, until=arrived)
        if arrived():
            return
    raise StuckError(f"could not move the {graspable.name}")


def _back_to(pose: Pose) -> Destination:
    return lambda exploration, body_from_grip: pose


def _bring(manipulator: MobileManipulator, graspable: Graspable, destination: Destination) -> Motion[bool]:
    """Returns False if there is no way there, or the object is lost on it."""
    for attempt in range(4):
        yield from manipulator.follower.wait(4, until=lambda: manipulator.holds(graspable.name))
        if not manipulator.holds(graspable.name):
            break
        load = load_in_hand(manipulator, graspable)
        draw = _placings(manipulator, destination, load, float(manipulator.robot.fingers_m[0]))
        plan = yield from manipulator.go_to(manipulator.plans(draw))
        turn = turn_between(load.grip_from_body.rotation, load_in_hand(manipulator, graspable).grip_from_body.rotation)
        if plan and (attempt or math.hypot(*turn) < _SLIP_RAD):
            yield from _lower(manipulator, graspable, plan, load)
            return True
    return False


def _lower(
    manipulator: MobileManipulator, graspable: Graspable, plan: MotionPlan, planned: AttachedBody
) -> Motion[None]:
    # It may have shifted between the fingers on the way, and it is the body that has to arrive.
    def made_up(grip: Pose) -> Pose:
        shift = (grip @ planned.grip_from_body).position - (
            grip @ load_in_hand(manipulator, graspable).grip_from_body
        ).position
        return grip.shifted(np.clip(shift, -0.02, 0.02))

    keys = plan.segments[0].keys
    yield from manipulator.follower.settle(keys[0], tolerance_m=0.006)
    yield from manipulator.follower.follow(plan.paths[0], CLOSE_PACE)
    yield from manipulator.follower.settle(made_up(keys[-1]), steps=10)


def _placings(
    manipulator: MobileManipulator, destination: Destination, load: AttachedBody, finger_m: float
) -> SegmentSampler:
    context, body_from_grip = opened_round(load, finger_m), load.grip_from_body.inverse()

    def draw(exploration: float) -> list[Segment]:
        body = destination(exploration, body_from_grip).shifted(
            (0, 0, _DROP_M + manipulator.rng.uniform(0, 0.015) * exploration)
        )
        return [Segment(way_out(body @ body_from_grip, manipulator.rng, exploration, body)[::-1], context)]

    return draw
