"""Using what is in the hand: scrubbing, stirring, pouring and rinsing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from trivet.sim.pose import Pose
from trivet.skills.carrying import Destination, move
from trivet.skills.clearance import Context, Load
from trivet.skills.picking import Parcel, load_in_hand, pick, way_out
from trivet.skills.pilot import Motion, Pilot
from trivet.skills.visits import Draw, Stroke, Visit
from trivet.skills.worker import ATTEMPTS, CLOSE_PACE, StuckError, Worker


@dataclass(frozen=True)
class Course:
    """A tool's way through its work."""

    poses: Callable[[float, Pose], Sequence[Pose]]
    """Proposes the tool's, given a `Draw`'s argument and the grip's pose in the tool's frame."""
    meets: tuple[str, ...] = ()
    """The bodies that it is meant to press on, once it has reached the first pose."""
    pace: float = CLOSE_PACE
    dwell_steps: int = 0
    """At the last pose, before it goes back the way that it came."""


def wield(
    worker: Worker, tool: Parcel, course: Course, done: Callable[[], bool], stopover: Destination
) -> Motion[None]:
    """Take it there and back until `done`. It is still in the hand at the end.

    If the grip on it turns out not to serve, it is put down at the `stopover`, to be gripped afresh.
    """
    purpose, misses = functools.partial(_workings, worker, course), 0
    for _ in range(2 * ATTEMPTS):
        if done():
            return
        if not (yield from pick(worker, tool, purpose)):
            continue
        draw = purpose(load_in_hand(worker, tool), float(worker.robot.fingers_m[0]))
        visit = yield from worker.go_to(worker.visits(draw))
        misses = 0 if visit else misses + 1
        if visit:
            yield from _work(worker.pilot, visit, course, done)
        elif misses % 2 == 0:
            yield from move(worker, tool, stopover, lambda: True, stopover)
    if not done():
        raise StuckError(f"could not get the {tool.name} to do its work")


def _work(pilot: Pilot, visit: Visit, course: Course, done: Callable[[], bool]) -> Motion[None]:
    entry, work = visit.paths
    yield from pilot.follow(entry, CLOSE_PACE)
    yield from pilot.settle(visit.strokes[1].keys[0], steps=6)
    yield from pilot.follow(work, course.pace)
    yield from pilot.wait(course.dwell_steps, until=done)
    yield from pilot.follow(work.backward(), CLOSE_PACE)
    yield from pilot.follow(entry.backward(), CLOSE_PACE)


def _workings(worker: Worker, course: Course, load: Load, finger_m: float) -> Draw:
    entering, body_from_grip = Context(finger_m, load), load.grip_from_body.inverse()
    working = Context(finger_m, replace(load, riders=load.riders + course.meets))

    def draw(whim: float) -> list[Stroke]:
        poses = course.poses(whim, body_from_grip)
        keys = [pose @ body_from_grip for pose in poses]
        return [Stroke(way_out(keys[0], worker.rng, whim, poses[0])[::-1], entering), Stroke(keys, working)]

    return draw
