"""Taking things from one place to another."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from trivet.sim.pose import Pose, turn_between
from trivet.skills.clearance import Load
from trivet.skills.picking import Parcel, let_go, load_in_hand, opened_round, pick, way_out
from trivet.skills.pilot import Motion
from trivet.skills.visits import Draw, Stroke, Visit
from trivet.skills.worker import ATTEMPTS, CLOSE_PACE, StuckError, Worker

Destination = Callable[[float, Pose], Pose]
"""Proposes a pose for the body to be let go in, given a `Draw`'s argument and the grip's pose in the body's frame."""

_DROP_M = 0.003
_SLIP_RAD = 0.1
"""A load that has turned further than this in the fingers needs a new plan."""


def move(
    worker: Worker, parcel: Parcel, destination: Destination, arrived: Callable[[], bool], stopover: Destination
) -> Motion[None]:
    """Pick it up, put it down and let go, again if need be, until it has `arrived`.

    If no grip will serve both here and there, it is first put down at the `stopover`, to be gripped afresh.
    """
    misses = 0
    for _ in range(2 * ATTEMPTS):
        before, target = worker.world.pose(parcel.name), stopover if misses == 2 else destination
        if not (yield from pick(worker, parcel, functools.partial(_placings, worker, target))):
            misses += 1
            if misses == 4:
                break
            continue
        misses = 0
        for fallback in (target, stopover, _back_to(before)):
            if (yield from _bring(worker, parcel, fallback)):
                break
        yield from let_go(worker)
        yield from worker.pilot.wait(8, until=arrived)
        if arrived():
            return
    raise StuckError(f"could not move the {parcel.name}")


def _back_to(pose: Pose) -> Destination:
    return lambda whim, body_from_grip: pose


def _bring(worker: Worker, parcel: Parcel, destination: Destination) -> Motion[bool]:
    """Returns False if there is no way there, or the parcel is lost on it."""
    for attempt in range(4):
        yield from worker.pilot.wait(4, until=lambda: worker.holds(parcel.name))
        if not worker.holds(parcel.name):
            break
        load = load_in_hand(worker, parcel)
        draw = _placings(worker, destination, load, float(worker.robot.fingers_m[0]))
        visit = yield from worker.go_to(worker.visits(draw))
        turn = turn_between(load.grip_from_body.rotation, load_in_hand(worker, parcel).grip_from_body.rotation)
        if visit and (attempt or math.hypot(*turn) < _SLIP_RAD):
            yield from _lower(worker, parcel, visit, load)
            return True
    return False


def _lower(worker: Worker, parcel: Parcel, visit: Visit, planned: Load) -> Motion[None]:
    # It may have shifted between the fingers on the way, and it is the body that has to arrive.
    def made_up(grip: Pose) -> Pose:
        shift = (grip @ planned.grip_from_body).position - (grip @ load_in_hand(worker, parcel).grip_from_body).position
        return grip.shifted(np.clip(shift, -0.02, 0.02))

    keys = visit.strokes[0].keys
    yield from worker.pilot.settle(keys[0], tolerance_m=0.006)
    yield from worker.pilot.follow(visit.paths[0], CLOSE_PACE)
    yield from worker.pilot.settle(made_up(keys[-1]), steps=10)


def _placings(worker: Worker, destination: Destination, load: Load, finger_m: float) -> Draw:
    context, body_from_grip = opened_round(load, finger_m), load.grip_from_body.inverse()

    def draw(whim: float) -> list[Stroke]:
        body = destination(whim, body_from_grip).shifted((0, 0, _DROP_M + worker.rng.uniform(0, 0.015) * whim))
        return [Stroke(way_out(body @ body_from_grip, worker.rng, whim, body)[::-1], context)]

    return draw
