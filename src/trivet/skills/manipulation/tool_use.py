"""Using what is in the hand: scrubbing, stirring, pouring and rinsing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from trivet.sim.pose import Pose
from trivet.skills.manipulation.picking import Graspable, load_in_hand, pick, way_out
from trivet.skills.manipulation.placing import Destination, move
from trivet.skills.manipulator import ATTEMPTS, CLOSE_PACE, MobileManipulator, StuckError
from trivet.skills.path_follower import Motion, PathFollower
from trivet.skills.planning.base_placement import MotionPlan, Segment, SegmentSampler
from trivet.skills.planning.collisions import AttachedBody, CollisionContext


@dataclass(frozen=True)
class ToolPath:
    """A tool's way through its work."""

    poses: Callable[[float, Pose], Sequence[Pose]]
    """Proposes the tool's, given the exploration and the grip's pose in the tool's frame."""
    meets: tuple[str, ...] = ()
    """The bodies that it is meant to press on, once it has reached the first pose."""
    pace: float = CLOSE_PACE
    dwell_steps: int = 0
    """At the last pose, before it goes back the way that it came."""


def wield(
    manipulator: MobileManipulator,
    tool: Graspable,
    tool_path: ToolPath,
    done: Callable[[], bool],
    stopover: Destination,
) -> Motion[None]:
    """Take it there and back until `done`. It is still in the hand at the end.

    If the grip on it turns out not to serve, it is put down at the `stopover`, to be gripped afresh.
    """
    purpose, misses = functools.partial(_workings, manipulator, tool_path), 0
    for _ in range(2 * ATTEMPTS):
        if done():
            return
        if not (yield from pick(manipulator, tool, purpose)):
            continue
        draw = purpose(load_in_hand(manipulator, tool), float(manipulator.robot.fingers_m[0]))
        plan = yield from manipulator.go_to(manipulator.plans(draw))
        misses = 0 if plan else misses + 1
        if plan:
            yield from _work(manipulator.follower, plan, tool_path, done)
        elif misses % 2 == 0:
            yield from move(manipulator, tool, stopover, lambda: True, stopover)
    if not done():
        raise StuckError(f"could not get the {tool.name} to do its work")


def _work(follower: PathFollower, plan: MotionPlan, tool_path: ToolPath, done: Callable[[], bool]) -> Motion[None]:
    entry, work = plan.paths
    yield from follower.follow(entry, CLOSE_PACE)
    yield from follower.settle(plan.segments[1].keys[0], steps=6)
    yield from follower.follow(work, tool_path.pace)
    yield from follower.wait(tool_path.dwell_steps, until=done)
    yield from follower.follow(work.backward(), CLOSE_PACE)
    yield from follower.follow(entry.backward(), CLOSE_PACE)


def _workings(
    manipulator: MobileManipulator, tool_path: ToolPath, load: AttachedBody, finger_m: float
) -> SegmentSampler:
    entering, body_from_grip = CollisionContext(finger_m, load), load.grip_from_body.inverse()
    working = CollisionContext(finger_m, replace(load, riders=load.riders + tool_path.meets))

    def draw(exploration: float) -> list[Segment]:
        poses = tool_path.poses(exploration, body_from_grip)
        keys = [pose @ body_from_grip for pose in poses]
        return [
            Segment(way_out(keys[0], manipulator.rng, exploration, poses[0])[::-1], entering),
            Segment(keys, working),
        ]

    return draw
