"""The states of a kitchen's appliances, and where objects lie in relation to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from trivet.kitchen.fixtures.cabinets import Drawer
from trivet.kitchen.fixtures.fixture import Fixture
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner, Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.sampling.furnishing import Item
from trivet.sim.pose import flat_distance_m
from trivet.tasks.world import World

_BURNER_ORDER = ("rear left", "rear right", "front left", "front right", "centre")


@dataclass(frozen=True)
class PulledOut:
    """The drawer is at least 95% open."""

    drawer: Drawer

    def holds(self, world: World) -> bool:
        return self.drawer.opening(world) >= 0.95


@dataclass(frozen=True)
class SwitchedOn:
    """The appliance is on."""

    appliance: Fixture

    def holds(self, world: World) -> bool:
        return bool(self.appliance.memory["on"])


@dataclass(frozen=True)
class Running:
    """Water runs from the sink's tap."""

    sink: Sink

    def holds(self, world: World) -> bool:
        return self.sink.running(world)


@dataclass(frozen=True)
class LidOn:
    """The blender's lid is seated on its jar."""

    blender: Blender

    def holds(self, world: World) -> bool:
        return self.blender.lid_is_on(world)


@dataclass(frozen=True)
class Lit:
    """The burner has a flame."""

    burner: Burner

    def holds(self, world: World) -> bool:
        return self.burner.lit(world)


@dataclass(frozen=True)
class SpoutAt:
    """The sink's spout is turned to this side."""

    sink: Sink
    side: Literal["left", "centre", "right"]

    def holds(self, world: World) -> bool:
        return self.sink.spout_side(world) == self.side


@dataclass(frozen=True)
class UnderSpout:
    """The mug is within 4 cm of the coffee machine's cup spot, and within 10 cm of its height."""

    mug: Item
    machine: CoffeeMachine

    def holds(self, world: World) -> bool:
        mug, spot = self.mug.position(world), self.machine.cup_spot.position
        return flat_distance_m(mug, spot) < 0.04 and abs(mug[2] - spot[2]) < 0.1


@dataclass(frozen=True)
class InSlot:
    """The object touches the floor of one of the toaster's slots."""

    item: Item
    toaster: Toaster

    def holds(self, world: World) -> bool:
        return any(world.touching(self.item.name, floor) for floor in self.toaster.slot_floors)


@dataclass(frozen=True)
class OnBurner:
    """The object touches the stove, less than this far from the middle of one of the burners."""

    item: Item
    stove: Stove
    burners: Sequence[Burner]
    within_m: float = 0.08

    def holds(self, world: World) -> bool:
        here = self.item.position(world)
        near = any(flat_distance_m(here, burner.pose.position) < self.within_m for burner in self.burners)
        return near and world.touching(self.item.name, self.stove.name)


@dataclass(frozen=True)
class Heated:
    """The object is within 0.15 m of a lit burner. If one is named, it is the first such, from the rear left."""

    item: Item
    stove: Stove
    burner: Burner | None = None

    def holds(self, world: World) -> bool:
        lit = [each for each in self.stove.burners if each.lit(world)]
        under = [each for each in lit if OnBurner(self.item, self.stove, [each], 0.15).holds(world)]
        first = min(under, key=lambda each: _BURNER_ORDER.index(each.label), default=None)
        return first is not None and self.burner in (None, first)


@dataclass(frozen=True)
class UnderWater:
    """The water runs, and passes the item's origin within this distance: by default, the item's own radius."""

    item: Item
    sink: Sink
    within_m: float | None = None

    def holds(self, world: World) -> bool:
        here, outlet = self.item.position(world), self.sink.outlet(world)
        near = flat_distance_m(here, outlet) < (self.within_m or self.item.radius_m)
        return bool(near and here[2] < outlet[2] and self.sink.running(world))
