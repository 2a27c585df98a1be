"""The robot as skills see it: something that can plan its way to a piece of close work, and away again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from trivet.robots.mobile_panda.robot import HOME_RAD, MobilePanda
from trivet.robots.panda import FINGER_TRAVEL_M, HAND, LINKS, ROOT
from trivet.sim.pose import Array, Pose
from trivet.sim.world import MujocoWorld
from trivet.skills.path_follower import Motion, PathFollower
from trivet.skills.planning.base_placement import BasePlacementPlanner, MotionPlan, Segment, SegmentSampler
from trivet.skills.planning.collisions import AttachedBody, CollisionChecker, CollisionContext
from trivet.skills.planning.floor_plan import FloorPlan
from trivet.skills.planning.kinematics import arm_for, arms_along
from trivet.skills.planning.paths import Path, Posture, stance_at
from trivet.skills.planning.rrt_connect import RrtConnect

ATTEMPTS = 5
"""How often a skill starts again from wherever things stand, before it gives up."""
CLOSE_PACE = 0.65
_STRAIGHT_ELBOW_RAD = -0.5


class StuckError(Exception):
    """A skill has run out of attempts."""


class MobileManipulator:
    def __init__(self, world: MujocoWorld, robot: MobilePanda, rng: np.random.Generator) -> None:
        self.world, self.robot, self.rng = world, robot, rng
        self.follower, self._collisions = PathFollower(robot), CollisionChecker(world)

    @property
    def posture(self) -> Posture:
        return Posture.of(self.robot)

    def planner(self, moving: Sequence[str] = ()) -> BasePlacementPlanner:
        """Of the scene as it stands. The robot may stand where the `moving` bodies are now."""
        self._collisions.refresh()
        return BasePlacementPlanner(self._collisions, self._floor(moving), self.rng)

    def plans(self, draw: SegmentSampler, moving: Sequence[str] = (), draws: int = 200) -> Iterable[MotionPlan]:
        return self.planner(moving).plans(draw, self.posture.stance, draws)

    def go_to(self, plans: Iterable[MotionPlan]) -> Motion[MotionPlan | None]:
        """Travel to the start of the first plan that there is a route to."""
        rrt = None
        for plan in map(self._wide_open_if_there_is_room, itertools.islice(plans, 4)):
            context = plan.segments[0].context
            # Fingers that must be part open for the work travel shut, which takes no alternating.
            finger_m = FINGER_TRAVEL_M * (context.finger_m == FINGER_TRAVEL_M)
            if context.load:
                rrt = rrt or self._rrt_connect(replace(context, touches=(), joints={}))
            else:
                rrt = self._rrt_connect(CollisionContext(finger_m))
            if route := rrt.route(plan.paths[0][0]):
                if not context.load:
                    self.follower.finger_m = finger_m
                return plan if (yield from self._travel(route, context.load)) and self._can_still_make(plan) else None
        return None

    def take_hold(self, plan: MotionPlan, name: str) -> Motion[bool]:
        """Make the plan's first segment, and close the fingers. Returns whether they have that body between them."""
        approach, follower = plan.segments[0], self.follower
        yield from follower.move_fingers(approach.context.finger_m)
        yield from follower.settle(approach.keys[0], tolerance_m=0.006)
        if not (yield from follower.follow(plan.paths[0], CLOSE_PACE)):
            return False
        yield from follower.settle(approach.keys[-1])
        yield from follower.move_fingers(0.0)
        return self._pinches(name)

    def let_go(self, finger_m: float) -> Motion[None]:
        """Open the fingers at least this far, and draw the hand out."""
        finger_m = min(finger_m, FINGER_TRAVEL_M)
        has_room = self._can_open(self.posture, CollisionContext(finger_m))
        yield from self.follower.move_fingers(FINGER_TRAVEL_M if has_room else finger_m)
        yield from self.back_off()
        if not has_room:
            self.follower.finger_m = FINGER_TRAVEL_M * self._can_open(self.posture, CollisionContext(finger_m))

    def free_hand(self) -> Motion[None]:
        """Get clear of whatever another policy has left the hand gripping or pressing on."""
        is_gripping = not self.follower.finger_m and self.robot.fingers_m[0] > 0.002
        yield from self.let_go(float(self.robot.fingers_m[0]) + 0.01) if is_gripping else self.back_off()

    def holds(self, name: str) -> bool:
        """A jolt can break a contact for a step, but only a loss lets the fingers close."""
        is_propped = np.ptp(self.robot.fingers_m) > 0.002 and np.ptp(self.robot.qvel[-2:]) < 0.004
        is_near = math.dist(self.world.pose(name).position, self.robot.world_from_grip.position) < 0.15
        return not self.follower.finger_m and (self._pinches(name) or bool(is_propped and is_near))

    def make(self, segment: Segment) -> Motion[bool]:
        """From where the hand is, if that takes it no closer to anything than it may come."""
        path = self._trace(segment, self.planner())
        return path is not None and (yield from self.follower.follow(path, CLOSE_PACE))

    def back_off(self) -> Motion[None]:
        """Draw an empty hand out of whatever it was working on: by a clear way, or else straight back."""
        grip, context, planner = (
            self.posture.world_from_grip,
            CollisionContext(float(self.robot.fingers_m[0])),
            self.planner(),
        )
        back, up = -grip.rotation[:, 2], np.array([0, 0, 1.0])
        for distance_m, direction in itertools.product(
            (0.08, 0.04), (back, back * (1, 1, 0) + 0.1 * up, back + 1.01 * up)
        ):
            segment = Segment([grip, grip.shifted(direction * distance_m / math.hypot(*direction))], context)
            if path := self._trace(segment, planner):
                yield from self.follower.follow(path, CLOSE_PACE)
                return
        yield from self.follower.settle(grip.shifted(0.05 * back), tolerance_m=0.01, steps=8)

    def keep_away(self, points: Sequence[Array], distance_m: float) -> Motion[None]:
        """Take the empty hand further than this from all of the points."""

        def spare_m(posture: Posture) -> float:
            return min(math.dist(point, posture.world_from_grip.position) for point in points) - distance_m

        for attempt in range(2 * ATTEMPTS):
            if attempt >= ATTEMPTS and spare_m(self.posture) <= 0.01:  # It is still too hemmed in for any route.
                yield from self.back_off()
            start = self.posture
            if spare_m(start) > 0.01:
                return
            rrt = self._rrt_connect(CollisionContext(self.follower.finger_m))
            detours = [via for _ in range(40) if (via := rrt.detour(start, start)) and spare_m(via) > 0.04]
            goals = sorted(detours, key=start.seconds_to)[:3]
            if route := next(filter(None, (rrt.route(goal, attempts=30) for goal in goals)), None):
                yield from self._travel(route)
        raise StuckError("found no way to take the hand clear")

    def drive_to(self, base: Pose, tolerance_m: float) -> Motion[None]:
        """Stand with the base frame over that pose or, if that is too tight, as near as will do."""
        grid = itertools.product(np.linspace(-tolerance_m, 0, 6), np.linspace(-tolerance_m, tolerance_m, 11), [0])
        offsets = sorted((offset for offset in grid if math.hypot(*offset) <= tolerance_m), key=np.linalg.norm)
        for _ in range(ATTEMPTS):
            rrt = self._rrt_connect(CollisionContext(self.follower.finger_m))
            stances = (stance_at(base.advanced(offset)) * (1, 1, 1, 0) for offset in offsets)
            goal = next(filter(rrt.is_free, (Posture.with_arm(stance, HOME_RAD) for stance in stances)), None)
            if goal and (route := rrt.route(goal, attempts=300)) and (yield from self._travel(route)):
                return
        raise StuckError("found no way to drive there")

    def _wide_open_if_there_is_room(self, plan: MotionPlan) -> MotionPlan:
        """Part-open fingers take alternating, which is no good to a policy that learns from the expert."""
        (approach, *rest), path, collisions = plan.segments, plan.paths[0], self._collisions
        if approach.context.load or not approach.context.finger_m:
            return plan
        wide = replace(approach.context, finger_m=FINGER_TRAVEL_M)
        if (
            not self._can_open(path[-1], approach.context)
            or collisions.obstruction(path[0], wide, collisions.margins(wide, close=False))
            or collisions.along(path, wide, collisions.margins(wide, close=True))
        ):
            return plan
        return MotionPlan([replace(approach, context=wide), *rest], plan.paths)

    def _can_open(self, posture: Posture, context: CollisionContext) -> bool:
        """Whether the fingers meet nothing, all the way from there to wide open."""
        self._collisions.refresh()
        openings_m = np.linspace(context.finger_m, FINGER_TRAVEL_M, 5)
        return all(self._collisions.fingers_fit(posture, replace(context, finger_m=each)) for each in openings_m)

    def _pinches(self, name: str) -> bool:
        return all(self.world.touching(finger, name) for finger in self.robot.fingers)

    def _trace(self, segment: Segment, planner: BasePlacementPlanner) -> Path | None:
        start = self.posture
        path = planner.trace(segment, start, start.stance, tolerant=True)
        return path if isinstance(path, Path) else None

    def _can_still_make(self, plan: MotionPlan) -> bool:
        """Near a straight wrist, the arm can roll over into a posture other than the one foreseen."""
        arm_rad = self.robot.arm_rad
        if np.abs(arm_rad - plan.paths[0].arms_rad[0]).max() < 0.6:
            return True
        for path in plan.paths:
            settled = arm_for(path[0].base_from_grip, arm_rad)
            if settled is None or (arms := arms_along(settled, path.positions, path.rotations)) is None:
                return False
            arm_rad = arms[-1]
        return True

    def _travel(self, route: Sequence[Path], load: AttachedBody | None = None) -> Motion[bool]:
        def lost() -> bool:
            return load is not None and not (self.world.touching(HAND, load.name) or self.holds(load.name))

        for path in route:
            if not (yield from self.follower.follow(path, until=lost)) or lost():
                yield from self._bend_elbow()
                return False
        return True

    def _bend_elbow(self) -> Motion[None]:
        """Nothing can be planned from an arm that the controller has run straight."""
        if self.robot.arm_rad[3] > _STRAIGHT_ELBOW_RAD:
            grip, shoulder = self.robot.world_from_grip, self.robot.world_from_base.apply(LINKS[0].position)
            yield from self.follower.settle(grip.shifted(0.25 * (shoulder - grip.position)), tolerance_m=0.02, steps=20)

    def _rrt_connect(self, context: CollisionContext) -> RrtConnect:
        self._collisions.refresh()
        return RrtConnect(self._collisions, self._floor(), context, self.posture, self.rng)

    def _floor(self, moving: Sequence[str] = ()) -> FloorPlan:
        ignored = np.any([self.world.contacts.geoms(name) for name in (ROOT, *moving)], axis=0)
        return FloorPlan(self.world, self._collisions.solid & ~ignored)
