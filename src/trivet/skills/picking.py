"""Picking things up."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.sim.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array, Pose, turn_between
from trivet.skills.clearance import Context, Load
from trivet.skills.pilot import Motion
from trivet.skills.visits import Draw, Stroke, Visit
from trivet.skills.worker import CLOSE_PACE, StuckError, Worker

Purpose = Callable[[Load, float], Draw]
"""What is to be done with a load, given how far each finger is open round it."""

_LOWEST_REACH_M = 0.25
_ASKEW_RAD = np.array([0.35, 0.0, 0.45])
"""About the grip's own axes."""
_RELEASE_M = 0.01
"""How much further each finger opens to let go."""


@dataclass(frozen=True, eq=False)
class Hold:
    """One way to grip a body."""

    body_from_grip: Pose
    width_m: float
    leeway_m: float = 0.0
    """How much less deep the fingers would hold as well."""
    slide_m: tuple[float, float] = (0.0, 0.0)
    """How far they may be moved along the grip's x axis, which gets a long body out of the way of a tilted palm."""


@dataclass(frozen=True, eq=False)
class Parcel:
    name: str
    holds: Callable[[], Sequence[Hold]]
    """As it lies now. The best comes first."""
    riders: tuple[str, ...] = ()
    """The bodies that it contains."""
    keep_level: bool = False
    neighbours: tuple[str, ...] = ()
    """Small things that the fingers may nudge aside, if there is no other way."""


def pick(worker: Worker, parcel: Parcel, purpose: Purpose) -> Motion[bool]:
    """Lift it with a grip that will serve the purpose."""
    pilot = worker.pilot
    if worker.holds(parcel.name):
        return True
    if worker.world.pose(parcel.name).position[2] < _LOWEST_REACH_M:
        raise StuckError(f"dropped the {parcel.name} on the floor")
    visit = yield from worker.go_to(_pickings(worker, parcel, purpose))
    if visit is None:
        return False
    if (yield from worker.take_hold(visit, parcel.name)):
        resting, pilot.is_careful = worker.world.pose(parcel.name), parcel.keep_level
        yield from pilot.follow(visit.paths[1], CLOSE_PACE)
        if parcel.keep_level:
            yield from _level(worker, parcel, resting)
        if worker.holds(parcel.name):
            return True
    yield from pilot.move_fingers(visit.strokes[1].context.finger_m + _RELEASE_M)
    yield from worker.back_off()
    return False


def let_go(worker: Worker) -> Motion[None]:
    worker.pilot.is_careful = False
    yield from worker.pilot.move_fingers(float(worker.robot.fingers_m[0]) + _RELEASE_M)
    yield from worker.back_off()


def opened_round(load: Load, finger_m: float) -> Context:
    """With room for the fingers to let go."""
    return Context(min(finger_m + _RELEASE_M, FINGER_TRAVEL_M), load)


def load_in_hand(worker: Worker, parcel: Parcel) -> Load:
    return Load(parcel.name, worker.robot.world_from_grip.inverse() @ worker.world.pose(parcel.name), parcel.riders)


def way_out(grip: Pose, rng: np.random.Generator, whim: float, body: Pose) -> list[Pose]:
    """Straight up or, as from under a shelf, a little way up and then back, away from the body that is held."""
    if rng.random() < (0.4 if math.hypot(*forward_of(grip, body)) > 0.3 else 1 - 0.5 * whim):
        return [grip, grip.shifted((*rng.normal(0, 0.02 * whim, 2), rng.uniform(0.06, 0.1 + 0.18 * whim)))]
    raised = grip.shifted((0, 0, rng.uniform(0.025, 0.07)))
    return [grip, raised, raised.shifted(_backward(grip, body, rng) * rng.uniform(0.06, 0.28 + 0.1 * whim))]


def forward_of(grip: Pose, body: Pose) -> Array:
    """The level direction in which the hand points and its load sticks out. It is short if there is no such."""
    return (grip.rotation[:, 2] + 6 * (body.position - grip.position)) * (1, 1, 0)


def _level(worker: Worker, parcel: Parcel, resting: Pose) -> Motion[None]:
    """A vessel droops from its rim or handle. Turn the hand to make up for that, if there is room."""
    for _ in range(2):
        yield from worker.pilot.wait(3)
        start, load = worker.posture, load_in_hand(worker, parcel)
        grip, droop = start.world_from_grip, turn_between(worker.world.pose(parcel.name).rotation, resting.rotation)
        if math.hypot(*droop[:2]) < 0.12 or not worker.holds(parcel.name):
            return
        stroke = Stroke([grip, grip.turned(droop * (1, 1, 0))], Context(float(worker.robot.fingers_m[0]), load))
        if not (yield from worker.make(stroke)):
            return


def _pickings(worker: Worker, parcel: Parcel, purpose: Purpose) -> Iterator[Visit]:
    rng, body, holds = worker.rng, worker.world.pose(parcel.name), parcel.holds()

    draws = itertools.count()

    def draw(whim: float) -> list[Stroke]:
        number = next(draws)
        nudged = parcel.neighbours if number > 100 else ()
        hold = holds[int(rng.random() ** (2 - whim) * len(holds))]
        grip = _varied_grip(body, hold, rng, whim)
        if number > (400 if parcel.keep_level else 100):  # Held a little askew, it turns to suit the fingers.
            grip = grip.turned(grip.rotation @ (rng.uniform(-1, 1, 3) * _ASKEW_RAD))
        finger_m = min(hold.width_m / 2 + rng.uniform(0.016 - 0.011 * whim, 0.02 - 0.005 * whim), FINGER_TRAVEL_M)
        load = Load(parcel.name, grip.inverse() @ body, parcel.riders)
        return [
            Stroke(_way_in(grip, body, rng, whim), Context(finger_m, touches=nudged)),
            Stroke(way_out(grip, rng, whim, body), Context(hold.width_m / 2, load, nudged), ends_clear=True),
        ]

    surveyor = worker.survey()
    for visit in surveyor.visits(draw, worker.posture.stance, draws=900):
        lifted = visit.strokes[1].context
        assert lifted.load is not None
        if next(surveyor.visits(purpose(lifted.load, lifted.finger_m), visit.paths[-1].stances[-1], draws=40), None):
            yield visit


def _backward(grip: Pose, body: Pose, rng: np.random.Generator) -> Array:
    """A level unit vector. Openings face along the world's axes, so one of those may be better than straight back."""
    x, y, _ = forward_of(grip, body)
    heading_rad = math.atan2(-y, -x) if math.hypot(x, y) > 0.3 else rng.uniform(0, math.tau)
    if math.hypot(x, y) < 0.3 or rng.random() < 0.5:
        heading_rad = round(heading_rad / (math.pi / 2)) * math.pi / 2
    return np.array([math.cos(heading_rad), math.sin(heading_rad), 0.0])


def _way_in(grip: Pose, body: Pose, rng: np.random.Generator, whim: float) -> list[Pose]:
    """Along the fingers or, where a shelf is overhead, in from the front and down for the last little way."""
    if rng.random() < 0.4 * whim:
        near = grip.advanced((0, 0, -rng.uniform(0.03, 0.05)))
        return [near.shifted(_backward(grip, body, rng) * rng.uniform(0.06, 0.22)), near, grip]
    return [grip.advanced((0, 0, -rng.uniform(0.07, 0.1 + 0.12 * whim))), grip]


def _varied_grip(body: Pose, hold: Hold, rng: np.random.Generator, whim: float) -> Pose:
    shallow_m = hold.leeway_m * min(1.5 * min(3 * whim, 1) * rng.random(), 1) * (rng.random() < 0.75)
    grip = body @ hold.body_from_grip.advanced((0, 0, -shallow_m))
    along = grip.rotation[:, 0]
    grip = grip.turned(grip.rotation[:, 2] * math.pi * rng.integers(2))
    grip = grip.turned(grip.rotation[:, 1] * _tilt_rad(grip, rng, whim))
    if (lean := -float(grip.rotation[:, 2] @ along)) ** 2 > 0.1:
        grip = grip.shifted(along * hold.slide_m[int(lean > 0)] * min(rng.uniform(0, 2.5) * abs(lean), 1))
    return grip


def _tilt_rad(grip: Pose, rng: np.random.Generator, whim: float) -> float:
    """About the closing axis. A hand that would point up at a toppled body is first turned to point down."""
    x, _, z = grip.rotation[2]
    downward = math.atan2(-x, -z) if z > 0.2 or rng.random() < whim / 2 else 0.0
    return downward + rng.uniform(-1, 1) * (0.15 + 1.25 * whim * rng.choice([0.3, 1, 1]))
