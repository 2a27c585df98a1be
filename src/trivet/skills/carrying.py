"""Picking things up and putting them down."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.sim.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array, Pose
from trivet.skills.clearance import Context, Load
from trivet.skills.pilot import Motion
from trivet.skills.visits import Draw, Stroke, Visit
from trivet.skills.worker import ATTEMPTS, CLOSE_PACE, StuckError, Worker

Destination = Callable[[float, Array], Pose]
"""Proposes a pose for the body to rest in, given a `Draw`'s argument and where the hand points in the body's frame."""

_DROP_M = 0.003
_RELEASE_M = 0.01
"""How much further each finger opens to let go."""


@dataclass(frozen=True, eq=False)
class Hold:
    """One way to grip a body."""

    body_from_grip: Pose
    width_m: float
    leeway_m: float = 0.0
    """How much higher on the body the fingers would hold as well."""


@dataclass(frozen=True, eq=False)
class Parcel:
    name: str
    holds: Sequence[Hold]
    """The best comes first."""
    riders: tuple[str, ...] = ()


def move(worker: Worker, parcel: Parcel, destination: Destination, arrived: Callable[[], bool]) -> Motion[None]:
    """Pick it up, put it down and let go, again if need be, until it has `arrived`."""
    for _ in range(ATTEMPTS):
        if (yield from pick(worker, parcel, destination)):
            yield from place(worker, parcel, destination)
            yield from worker.pilot.wait(8, until=arrived)
            if arrived():
                return
    raise StuckError(f"could not move the {parcel.name}")


def pick(worker: Worker, parcel: Parcel, destination: Destination) -> Motion[bool]:
    """Lift it with a grip that will also serve at the destination."""
    pilot = worker.pilot
    visit = yield from worker.go_to(_pickings(worker, parcel, destination))
    if visit is None:
        return False
    if (yield from worker.take_hold(visit, parcel.name)):
        yield from pilot.follow(visit.paths[1], CLOSE_PACE)
        if worker.world.contacts.pinched(parcel.name):
            return True
    yield from pilot.move_fingers(visit.strokes[1].context.finger_m + _RELEASE_M)
    yield from worker.back_off()
    return False


def place(worker: Worker, parcel: Parcel, destination: Destination) -> Motion[None]:
    """Put down what is held. If it is lost on the way, or there is no way, this ends with the hand empty and open."""
    pilot = worker.pilot
    for _ in range(3):
        if not worker.world.contacts.pinched(parcel.name):
            break
        load = load_in_hand(worker, parcel)
        draw = _placings(worker, load, float(worker.robot.fingers_m[0]), destination)
        if visit := (yield from worker.go_to(worker.visits(draw))):
            yield from _lower(worker, parcel, visit, load)
            break
    yield from pilot.move_fingers(float(worker.robot.fingers_m[0]) + _RELEASE_M)
    yield from worker.back_off()


def load_in_hand(worker: Worker, parcel: Parcel) -> Load:
    return Load(parcel.name, worker.robot.world_from_grip.inverse() @ worker.world.pose(parcel.name), parcel.riders)


def _lower(worker: Worker, parcel: Parcel, visit: Visit, planned: Load) -> Motion[None]:
    keys = visit.strokes[0].keys
    yield from worker.pilot.settle(keys[0], tolerance_m=0.006)
    yield from worker.pilot.follow(visit.paths[0], CLOSE_PACE)
    # It may have shifted between the fingers on the way, and it is the body that has to arrive.
    shift = (keys[-1] @ planned.grip_from_body).position - (
        keys[-1] @ load_in_hand(worker, parcel).grip_from_body
    ).position
    yield from worker.pilot.settle(keys[-1].shifted(np.clip(shift, -0.02, 0.02)), steps=10)


def _pickings(worker: Worker, parcel: Parcel, destination: Destination) -> Iterator[Visit]:
    rng, body = worker.rng, worker.world.pose(parcel.name)

    def draw(whim: float) -> list[Stroke]:
        hold = parcel.holds[int(rng.random() ** (2 - whim) * len(parcel.holds))]
        grip = body @ hold.body_from_grip.shifted((0, 0, hold.leeway_m * min(1.5 * whim * rng.random(), 1)))
        grip = grip.turned(grip.rotation[:, 2] * math.pi * rng.integers(2))
        grip = grip.turned(grip.rotation[:, 1] * _tilt_rad(grip, rng, whim))
        # Held short of its middle, something fat is squeezed out of the fingers.
        shallow_m = rng.uniform(0, 0.012) * rng.integers(2) * min(4 * whim, 1) * (hold.width_m < 0.05)
        grip = grip.advanced((0, 0, -shallow_m))
        finger_m = min(hold.width_m / 2 + rng.uniform(0.016 - 0.01 * whim, 0.02), FINGER_TRAVEL_M)
        load = Load(parcel.name, grip.inverse() @ body, parcel.riders)
        return [
            Stroke([grip.advanced((0, 0, -rng.uniform(0.07, 0.1 + 0.12 * whim))), grip], Context(finger_m)),
            Stroke(_way_out(grip, rng, whim), Context(hold.width_m / 2, load), ends_clear=True),
        ]

    surveyor = worker.survey()
    for visit in surveyor.visits(draw, worker.posture.stance, draws=300):
        lifted = visit.strokes[1].context
        assert lifted.load is not None
        placings = _placings(worker, lifted.load, lifted.finger_m, destination)
        if next(surveyor.visits(placings, visit.paths[-1].stances[-1], draws=24), None):
            yield visit


def _tilt_rad(grip: Pose, rng: np.random.Generator, whim: float) -> float:
    """About the closing axis. A hand that would point up at a toppled body is first turned to point down."""
    x, _, z = grip.rotation[2]
    downward = math.atan2(-x, -z) if z > 0.2 or rng.random() < whim / 2 else 0.0
    return downward + rng.uniform(-1, 1) * (0.15 + 1.25 * whim)


def _placings(worker: Worker, load: Load, finger_m: float, destination: Destination) -> Draw:
    context = Context(min(finger_m + _RELEASE_M, FINGER_TRAVEL_M), load)

    def draw(whim: float) -> list[Stroke]:
        drop_m = _DROP_M + worker.rng.uniform(0, 0.015) * whim
        grip = (
            destination(whim, load.grip_from_body.rotation[2]).shifted((0, 0, drop_m)) @ load.grip_from_body.inverse()
        )
        return [Stroke(_way_out(grip, worker.rng, whim)[::-1], context)]

    return draw


def _way_out(grip: Pose, rng: np.random.Generator, whim: float) -> list[Pose]:
    """Straight up or, as from under a shelf, a little way up and then back toward the wrist."""
    back = grip.rotation[:, 2] * (-1, -1, 0)
    if math.hypot(*back) < 0.3 or rng.random() < 0.4:
        return [grip, grip.shifted((0, 0, rng.uniform(0.06, 0.1 + 0.15 * whim)))]
    raised = grip.shifted((0, 0, rng.uniform(0.025, 0.07)))
    return [grip, raised, raised.shifted(back / math.hypot(*back) * rng.uniform(0.06, 0.28))]
