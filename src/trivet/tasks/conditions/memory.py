"""Conditions that depend on what has happened, and not only on how things stand."""

from __future__ import annotations

from collections.abc import Iterable

from trivet.contract.errors import UsageError
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.tracking import Condition, Remembering, ask
from trivet.tasks.things import Movable
from trivet.tasks.world import World, supports_of


def remembering_among(conditions: Iterable[Condition]) -> list[Remembering]:
    """Those that show through `All` and its kin, each once. This is the order in which memories are recorded."""
    found: list[Remembering] = []
    for condition in conditions:
        found += remembering_among(condition.conditions) if isinstance(condition, All) else []
        found += [condition] if isinstance(condition, Remembering) else []
    return list({id(each): each for each in found}.values())


class Ever(All, Remembering):
    """The conditions have held together on this many steps, which need not be in a row."""

    def __init__(self, *conditions: Condition, steps: int = 1) -> None:
        if not conditions or steps < 1:
            raise UsageError(f"Ever needs a condition and steps of 1 or more. It has {len(conditions)} and {steps}.")
        super().__init__(*conditions)
        self._steps, self.memory = steps, {"steps": 0}

    def update(self, world: World) -> None:
        if self.memory["steps"] < self._steps:
            self.memory["steps"] += super().holds(world)

    def holds(self, world: World) -> bool:
        return bool(self.memory["steps"] >= self._steps)


class Steadily(All, Remembering):
    """The conditions have held together on each of the last so many steps."""

    def __init__(self, *conditions: Condition, steps: int) -> None:
        super().__init__(*conditions)
        self._steps, self.memory = steps, {"steps": 0}

    def update(self, world: World) -> None:
        self.memory["steps"] = self.memory["steps"] + 1 if super().holds(world) else 0

    def holds(self, world: World) -> bool:
        return bool(self.memory["steps"] >= self._steps)


class Lifted(Remembering):
    """While it was `held` and touched nothing else, the object's lowest point has risen by `height_m`.

    The rise counts from where it was last borne, so that to slide it up onto something higher is no lift.
    """

    def __init__(self, item: Movable, held: Condition, height_m: float) -> None:
        self._item, self._held, self._height_m = item, held, height_m
        self.memory = {"rise_m": 0.0, "borne_at_m": None}

    def update(self, world: World) -> None:
        if self.holds(world):
            return
        lowest_m = float(world.pose(self._item.name).apply(self._item.outline_m)[:, 2].min())
        if self.memory["borne_at_m"] is None or supports_of(self._item.name, world):
            self.memory["borne_at_m"] = lowest_m
        elif ask(self._held, world):
            self.memory["rise_m"] = max(self.memory["rise_m"], lowest_m - self.memory["borne_at_m"])

    def holds(self, world: World) -> bool:
        return bool(self.memory["rise_m"] >= self._height_m)
