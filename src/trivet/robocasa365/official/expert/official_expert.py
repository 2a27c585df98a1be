"""The general skills, applied to RoboCasa's own fixtures and objects."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from trivet.robocasa365.expert import ScriptedExpert
from trivet.robocasa365.official.expert.holds import PartHolds, item_holds
from trivet.robocasa365.official.expert.twin import Twin
from trivet.robocasa365.official.scene import OfficialScene
from trivet.robocasa365.official.things import OfficialItem
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulation import articulation, placing
from trivet.skills.manipulation.picking import Graspable, forward_of
from trivet.skills.manipulator import MobileManipulator
from trivet.skills.path_follower import Motion
from trivet.tasks.conditions.tracking import Condition
from trivet.tasks.things import Mechanism

Spot = Callable[[float], Array]
"""Proposes a point for the middle of an object's underside, given the exploration."""


class OfficialExpert(ScriptedExpert):
    def __init__(self, scene: OfficialScene, rng: np.random.Generator, pushing: float) -> None:
        """`pushing` is the share of its tries at a mechanism that push it, and do not grip it."""
        self.scene, self.rng, self.twin, self._pushing = scene, rng, Twin(scene.world), pushing
        super().__init__(scene.world, MobileManipulator(self.twin, self.twin.robot, rng))

    def operate(self, mechanism: Mechanism, position: float, until: Condition) -> Motion[None]:
        world, fixture = self.scene.world, self.scene.fixtures[0]
        holds = PartHolds(mechanism, position, fixture.pose, self._pushing, self.twin, self.rng)
        riders = tuple(name for name in self.scene.items if world.touching(name, mechanism.name))
        yield from articulation.operate(self.manipulator, mechanism, position, self._check(until), riders, holds)

    def move(self, item: OfficialItem, spot: Spot, until: Condition, inward: Array | None = None) -> Motion[None]:
        """`inward` is the way into an opening that the hand must pass through."""
        world = self.scene.world
        start = item.box_at(world.pose(item.name)).pose.position
        graspable = Graspable(item.name, lambda: item_holds(item, world))
        destination, stopover = self._destination(item, spot, inward), self._destination(item, lambda _: start, None)
        yield from placing.move(self.manipulator, graspable, destination, self._check(until), stopover)

    def _destination(self, item: OfficialItem, spot: Spot, inward: Array | None) -> placing.Destination:
        resting = Pose(np.zeros(3), self.world.pose(item.name).rotation)

        def propose(exploration: float, body_from_grip: Pose) -> Pose:
            attitude = resting
            turn_rad = self.rng.uniform(-math.pi, math.pi) * min(0.1 + 5 * exploration, 1)
            x, y, _ = forward_of(attitude @ body_from_grip, attitude)
            if inward is not None and math.hypot(x, y) > 0.3:
                turn_rad = (
                    math.atan2(inward[1], inward[0]) - math.atan2(y, x) + self.rng.normal(0, 0.2 + 0.4 * exploration)
                )
            attitude = attitude.turned((0, 0, turn_rad))
            corners = attitude.apply(item.outline_m)
            return attitude.shifted(spot(exploration) - (*corners.mean(axis=0)[:2], corners[:, 2].min()))

        return propose
