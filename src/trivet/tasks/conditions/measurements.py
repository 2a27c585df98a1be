"""Conditions on what a task measures for itself, such as the water in a vessel."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from trivet.tasks.world import World


@dataclass(frozen=True)
class Between:
    """The measurement is within these limits, or on one of them."""

    measure: Callable[[], float]
    least: float = -math.inf
    most: float = math.inf

    def holds(self, world: World) -> bool:
        return bool(self.least <= self.measure() <= self.most)


@dataclass(frozen=True)
class IsTrue:
    """The flag is set."""

    flag: Callable[[], bool]

    def holds(self, world: World) -> bool:
        return bool(self.flag())
