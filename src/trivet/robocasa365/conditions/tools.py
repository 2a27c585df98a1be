"""What RoboCasa365 counts as holding a tool, and as having used it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.robots.panda import FINGERS
from trivet.tasks.arguments import checked_condition
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.objects import In
from trivet.tasks.conditions.robot import Touched
from trivet.tasks.conditions.tracking import Condition, Remembering
from trivet.tasks.things import Movable
from trivet.tasks.world import World


@checked_condition
@dataclass(frozen=True)
class Grasped:
    """The gripper touches the object, and its fingers are not wide open. This is the official test of a grasp."""

    item: Movable

    def holds(self, world: World) -> bool:
        return all(world.joint(finger) < 0.035 for finger in FINGERS) and Touched(self.item).holds(world)


@checked_condition
class Scrubbed(Remembering):
    """The grasped sponge has touched the board at five points, 0.02 m apart, that span 0.1 m."""

    def __init__(self, sponge: Movable, board: Movable) -> None:
        self._sponge, self._board, self.memory = sponge, board, {"points": []}

    def update(self, world: World) -> None:
        if Grasped(self._sponge).holds(world) and world.touching(self._sponge.name, self._board.name):
            here, points = self._sponge.position(world)[:2].tolist(), self.memory["points"]
            if all(math.dist(here, point) >= 0.02 for point in points):
                points.append(here)

    def holds(self, world: World) -> bool:
        points = self.memory["points"]
        return len(points) >= 5 and math.hypot(*np.ptp(points, axis=0)) >= 0.1


@checked_condition
class Stirred(Remembering):
    """On five steps the grasped tool has touched the first food, while all of them moved in the heated pot."""

    def __init__(self, tool: Movable, foods: Sequence[Movable], pot: Movable, heated: Condition) -> None:
        self._tool, self._foods = tool, foods
        self._cooking = All(heated, *(In(food, pot) for food in foods))
        self.memory = {"steps": 0, "last_xy": []}

    def update(self, world: World) -> None:
        if not Grasped(self._tool).holds(world):
            return
        before, now = self.memory["last_xy"], [food.position(world)[:2].tolist() for food in self._foods]
        self.memory["last_xy"] = now
        moved = before and min(map(math.dist, before, now)) > 0.0005
        if moved and world.touching(self._tool.name, self._foods[0].name) and self._cooking.holds(world):
            self.memory["steps"] += 1

    def holds(self, world: World) -> bool:
        return bool(self.memory["steps"] >= 5)
