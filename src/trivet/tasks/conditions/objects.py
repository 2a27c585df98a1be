"""Where loose objects are, and how they lie. Positions are of body origins."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from trivet.sim.pose import flat_distance_m
from trivet.tasks.arguments import checked_condition
from trivet.tasks.things import Movable, Named
from trivet.tasks.world import World, supports_of


@checked_condition
@dataclass(frozen=True)
class On:
    """The object touches one of the supports."""

    item: Movable
    supports: Sequence[Named]

    def holds(self, world: World) -> bool:
        return any(world.touching(self.item.name, support.name) for support in self.supports)


@checked_condition
@dataclass(frozen=True)
class In:
    """The object touches the receptacle, near its middle seen from above: by default, within 0.7 of its radius."""

    item: Movable
    receptacle: Movable
    within_m: float | None = None

    def holds(self, world: World) -> bool:
        apart_m = flat_distance_m(self.item.position(world), self.receptacle.position(world))
        near = apart_m < (self.within_m or 0.7 * self.receptacle.radius_m)
        return near and world.touching(self.item.name, self.receptacle.name)


@checked_condition
@dataclass(frozen=True)
class Upright:
    """The object's roll and pitch are each under 15 degrees."""

    item: Movable

    def holds(self, world: World) -> bool:
        return max(map(abs, world.pose(self.item.name).roll_pitch_rad)) < math.radians(15)


@checked_condition
@dataclass(frozen=True)
class HoldsOne:
    """Exactly one of the items is `In` the receptacle."""

    receptacle: Movable
    items: Sequence[Movable]

    def holds(self, world: World) -> bool:
        return sum(In(item, self.receptacle).holds(world) for item in self.items) == 1


@checked_condition
@dataclass(frozen=True)
class Near:
    """The object is at most this far from one of the others, seen from above."""

    item: Movable
    others: Sequence[Movable]
    within_m: float

    def holds(self, world: World) -> bool:
        here = self.item.position(world)
        return any(flat_distance_m(here, other.position(world)) <= self.within_m for other in self.others)


@checked_condition
@dataclass(frozen=True)
class Gathered:
    """The outsider is further from one of the items than 1.5 times the widest gap between them."""

    items: Sequence[Movable]
    outsider: Movable

    def holds(self, world: World) -> bool:
        points, other = [item.position(world) for item in self.items], self.outsider.position(world)
        spread_m = max(itertools.starmap(math.dist, itertools.combinations(points, 2)))
        return 1.5 * spread_m < max(math.dist(point, other) for point in points)


@checked_condition
@dataclass(frozen=True)
class BorneBy:
    """The support presses on the object. If `alone`, nothing else does but the robot."""

    item: Movable
    support: str
    alone: bool = True

    def holds(self, world: World) -> bool:
        supports = supports_of(self.item.name, world)
        return supports == {self.support} if self.alone else self.support in supports


@checked_condition
@dataclass(frozen=True)
class Level:
    """The object's own vertical is less than this far from the world's."""

    item: Movable
    within_deg: float

    def holds(self, world: World) -> bool:
        return world.pose(self.item.name).tilt_deg < self.within_deg


@checked_condition
@dataclass(frozen=True)
class AtRest:
    """The object moves and turns more slowly than this."""

    item: Named
    speed_m_s: float
    spin_rad_s: float

    def holds(self, world: World) -> bool:
        speed, spin = world.speeds(self.item.name)
        return speed < self.speed_m_s and spin < self.spin_rad_s
