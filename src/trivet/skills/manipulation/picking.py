"""Picking things up."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.robots.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array, Pose, turn_between
from trivet.skills.manipulator import CLOSE_PACE, MobileManipulator, StuckError
from trivet.skills.path_follower import Motion
from trivet.skills.planning.base_placement import MotionPlan, Segment, SegmentSampler
from trivet.skills.planning.collisions import AttachedBody, CollisionContext

Purpose = Callable[[AttachedBody, float], SegmentSampler]
"""What is to be done with a load, given how far each finger is open round it."""

WIDEST_GRIP_M = 0.071
"""The most that the open fingers can be brought round."""
_LOWEST_REACH_M = 0.25
_ASKEW_RAD = np.array([0.35, 0.0, 0.45])
"""About the grip's own axes."""
_RELEASE_M = 0.01
"""How much further each finger opens to let go."""


@dataclass(frozen=True, eq=False)
class GraspCandidate:
    """One way to grip a body."""

    body_from_grip: Pose
    width_m: float
    leeway_m: float = 0.0
    """How much less deep the fingers would hold as well."""
    slide_m: tuple[float, float] = (0.0, 0.0)
    """How far they may be moved along the grip's x axis, which gets a long body out of the way of a tilted palm."""


@dataclass(frozen=True, eq=False)
class Graspable:
    name: str
    holds: Callable[[], Sequence[GraspCandidate]]
    """As it lies now. The best comes first."""
    riders: tuple[str, ...] = ()
    """The bodies that it contains."""
    keep_level: bool = False
    neighbours: tuple[str, ...] = ()
    """Small things that the fingers may nudge aside, if there is no other way."""


def pick(manipulator: MobileManipulator, graspable: Graspable, purpose: Purpose) -> Motion[bool]:
    """Lift it with a grip that will serve the purpose."""
    follower = manipulator.follower
    if manipulator.holds(graspable.name):
        return True
    if manipulator.world.pose(graspable.name).position[2] < _LOWEST_REACH_M:
        raise StuckError(f"dropped the {graspable.name} on the floor")
    plan = yield from manipulator.go_to(_pickings(manipulator, graspable, purpose))
    if plan is None:
        return False
    if (yield from manipulator.take_hold(plan, graspable.name)):
        resting, follower.is_careful = manipulator.world.pose(graspable.name), graspable.keep_level
        yield from follower.follow(plan.paths[1], CLOSE_PACE)
        if graspable.keep_level:
            yield from _level(manipulator, graspable, resting)
        if manipulator.holds(graspable.name):
            return True
    yield from manipulator.let_go(plan.segments[1].context.finger_m + _RELEASE_M)
    return False


def let_go(manipulator: MobileManipulator) -> Motion[None]:
    manipulator.follower.is_careful = False
    yield from manipulator.let_go(float(manipulator.robot.fingers_m[0]) + _RELEASE_M)


def opened_round(load: AttachedBody, finger_m: float) -> CollisionContext:
    """With room for the fingers to let go."""
    return CollisionContext(min(finger_m + _RELEASE_M, FINGER_TRAVEL_M), load)


def load_in_hand(manipulator: MobileManipulator, graspable: Graspable) -> AttachedBody:
    return AttachedBody(
        graspable.name,
        manipulator.robot.world_from_grip.inverse() @ manipulator.world.pose(graspable.name),
        graspable.riders,
    )


def way_out(grip: Pose, rng: np.random.Generator, exploration: float, body: Pose) -> list[Pose]:
    """Straight up or, as from under a shelf, a little way up and then back, away from the body that is held."""
    if rng.random() < (0.4 if math.hypot(*forward_of(grip, body)) > 0.3 else 1 - 0.5 * exploration):
        return [
            grip,
            grip.shifted((*rng.normal(0, 0.02 * exploration, 2), rng.uniform(0.06, 0.1 + 0.18 * exploration))),
        ]
    raised = grip.shifted((0, 0, rng.uniform(0.025, 0.07)))
    return [grip, raised, raised.shifted(_backward(grip, body, rng) * rng.uniform(0.06, 0.28 + 0.1 * exploration))]


def forward_of(grip: Pose, body: Pose) -> Array:
    """The level direction in which the hand points and its load sticks out. It is short if there is no such."""
    return (grip.rotation[:, 2] + 6 * (body.position - grip.position)) * (1, 1, 0)


def _level(manipulator: MobileManipulator, graspable: Graspable, resting: Pose) -> Motion[None]:
    """A vessel droops from its rim or handle. Turn the hand to make up for that, if there is room."""
    for _ in range(2):
        yield from manipulator.follower.wait(3)
        start, load = manipulator.posture, load_in_hand(manipulator, graspable)
        grip, droop = (
            start.world_from_grip,
            turn_between(manipulator.world.pose(graspable.name).rotation, resting.rotation),
        )
        if math.hypot(*droop[:2]) < 0.12 or not manipulator.holds(graspable.name):
            return
        segment = Segment(
            [grip, grip.turned(droop * (1, 1, 0))], CollisionContext(float(manipulator.robot.fingers_m[0]), load)
        )
        if not (yield from manipulator.make(segment)):
            return


def _pickings(manipulator: MobileManipulator, graspable: Graspable, purpose: Purpose) -> Iterator[MotionPlan]:
    rng, body, holds = manipulator.rng, manipulator.world.pose(graspable.name), graspable.holds()

    draws = itertools.count()

    def draw(exploration: float) -> list[Segment]:
        number = next(draws)
        nudged = graspable.neighbours if number > 100 else ()
        hold = holds[int(rng.random() ** (2 - exploration) * len(holds))]
        grip = _varied_grip(body, hold, rng, exploration)
        if number > (400 if graspable.keep_level else 100):  # Held a little askew, it turns to suit the fingers.
            grip = grip.turned(grip.rotation @ (rng.uniform(-1, 1, 3) * _ASKEW_RAD))
        finger_m = min(
            hold.width_m / 2 + rng.uniform(0.016 - 0.011 * exploration, 0.02 - 0.005 * exploration), FINGER_TRAVEL_M
        )
        load = AttachedBody(graspable.name, grip.inverse() @ body, graspable.riders)
        return [
            Segment(_way_in(grip, body, rng, exploration), CollisionContext(finger_m, touches=nudged)),
            Segment(
                way_out(grip, rng, exploration, body), CollisionContext(hold.width_m / 2, load, nudged), ends_clear=True
            ),
        ]

    planner = manipulator.planner()
    for plan in planner.plans(draw, manipulator.posture.stance, draws=900):
        lifted = plan.segments[1].context
        assert lifted.load is not None
        if next(planner.plans(purpose(lifted.load, lifted.finger_m), plan.paths[-1].stances[-1], draws=40), None):
            yield plan


def _backward(grip: Pose, body: Pose, rng: np.random.Generator) -> Array:
    """A level unit vector. Openings face along the world's axes, so one of those may be better than straight back."""
    x, y, _ = forward_of(grip, body)
    heading_rad = math.atan2(-y, -x) if math.hypot(x, y) > 0.3 else rng.uniform(0, math.tau)
    if math.hypot(x, y) < 0.3 or rng.random() < 0.5:
        heading_rad = round(heading_rad / (math.pi / 2)) * math.pi / 2
    return np.array([math.cos(heading_rad), math.sin(heading_rad), 0.0])


def _way_in(grip: Pose, body: Pose, rng: np.random.Generator, exploration: float) -> list[Pose]:
    """Along the fingers or, where a shelf is overhead, in from the front and down for the last little way."""
    if rng.random() < 0.4 * exploration:
        near = grip.advanced((0, 0, -rng.uniform(0.03, 0.05)))
        return [near.shifted(_backward(grip, body, rng) * rng.uniform(0.06, 0.22)), near, grip]
    return [grip.advanced((0, 0, -rng.uniform(0.07, 0.1 + 0.12 * exploration))), grip]


def _varied_grip(body: Pose, hold: GraspCandidate, rng: np.random.Generator, exploration: float) -> Pose:
    shallow_m = hold.leeway_m * min(1.5 * min(3 * exploration, 1) * rng.random(), 1) * (rng.random() < 0.75)
    grip = body @ hold.body_from_grip.advanced((0, 0, -shallow_m))
    along = grip.rotation[:, 0]
    grip = grip.turned(grip.rotation[:, 2] * math.pi * rng.integers(2))
    grip = grip.turned(grip.rotation[:, 1] * _tilt_rad(grip, rng, exploration))
    if (lean := -float(grip.rotation[:, 2] @ along)) ** 2 > 0.1:
        grip = grip.shifted(along * hold.slide_m[int(lean > 0)] * min(rng.uniform(0, 2.5) * abs(lean), 1))
    return grip


def _tilt_rad(grip: Pose, rng: np.random.Generator, exploration: float) -> float:
    """About the closing axis. A hand that would point up at a toppled body is first turned to point down."""
    x, _, z = grip.rotation[2]
    downward = math.atan2(-x, -z) if z > 0.2 or rng.random() < exploration / 2 else 0.0
    return downward + rng.uniform(-1, 1) * (0.15 + 1.25 * exploration * rng.choice([0.3, 1, 1]))
