"""Conditions that depend on what has happened, and not only on how things stand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from trivet.contract.errors import UsageError
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.conditions.items import In, position_of
from trivet.robocasa365.builtin.conditions.logic import All
from trivet.robocasa365.builtin.conditions.robot import Grasped
from trivet.robocasa365.builtin.conditions.tracking import Condition, Remembering
from trivet.sim.world import MujocoWorld


def remembering_among(conditions: Iterable[Condition]) -> list[Remembering]:
    """Those that show through `All` and its kin, each once. This is the order in which memories are recorded."""
    found: list[Remembering] = []
    for condition in conditions:
        found += remembering_among(condition.conditions) if isinstance(condition, All) else []
        found += [condition] if isinstance(condition, Remembering) else []
    return list({id(each): each for each in found}.values())


class Ever(All, Remembering):
    """All have held together on this many steps, which need not be in a row."""

    def __init__(self, *conditions: Condition, steps: int = 1) -> None:
        if not conditions or steps < 1:
            raise UsageError(f"Ever needs a condition and steps of 1 or more. It has {len(conditions)} and {steps}.")
        super().__init__(*conditions)
        self._steps, self.memory = steps, {"steps": 0}

    def update(self, world: MujocoWorld) -> None:
        if self.memory["steps"] < self._steps:
            self.memory["steps"] += super().holds(world)

    def holds(self, world: MujocoWorld) -> bool:
        return bool(self.memory["steps"] >= self._steps)


class Scrubbed(Remembering):
    """The grasped sponge has touched the board at five points, 0.02 m apart, that span 0.1 m."""

    def __init__(self, sponge: Item, board: Item) -> None:
        self._sponge, self._board, self.memory = sponge, board, {"points": []}

    def update(self, world: MujocoWorld) -> None:
        if Grasped(self._sponge).holds(world) and world.contacts.touching(self._sponge.name, self._board.name):
            here, points = position_of(self._sponge, world)[:2].tolist(), self.memory["points"]
            if all(math.dist(here, point) >= 0.02 for point in points):
                points.append(here)

    def holds(self, world: MujocoWorld) -> bool:
        points = self.memory["points"]
        return len(points) >= 5 and math.hypot(*np.ptp(points, axis=0)) >= 0.1


class Stirred(Remembering):
    """On five steps the grasped tool has touched the first food, while all of them moved in the heated pot."""

    def __init__(self, tool: Item, foods: Sequence[Item], pot: Item, heated: Condition) -> None:
        self._tool, self._foods = tool, foods
        self._cooking = All(heated, *(In(food, pot) for food in foods))
        self.memory = {"steps": 0, "last_xy": []}

    def update(self, world: MujocoWorld) -> None:
        if not Grasped(self._tool).holds(world):
            return
        before, now = self.memory["last_xy"], [position_of(food, world)[:2].tolist() for food in self._foods]
        self.memory["last_xy"] = now
        moved = before and min(map(math.dist, before, now)) > 0.0005
        if moved and world.contacts.touching(self._tool.name, self._foods[0].name) and self._cooking.holds(world):
            self.memory["steps"] += 1

    def holds(self, world: MujocoWorld) -> bool:
        return bool(self.memory["steps"] >= 5)
