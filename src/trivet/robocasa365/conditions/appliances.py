"""The states of a kitchen's appliances, and where objects lie in relation to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from trivet.contract.errors import UsageError
from trivet.kitchen.controls import SpoutSide, lid_is_seated, spout_side, water_runs
from trivet.kitchen.fixtures.stove import Burner
from trivet.robocasa365.conditions.things import Brewer, Hob, Lidded, Sliding, Slotted, Switched, Tap
from trivet.sim.pose import flat_distance_m
from trivet.tasks.arguments import checked_condition, described
from trivet.tasks.things import Movable
from trivet.tasks.world import World

BURNER_ORDER = (
    "rear left",
    "rear centre",
    "rear right",
    "front left",
    "front centre",
    "front right",
    "centre",
    "left",
    "right",
)


@checked_condition
@dataclass(frozen=True)
class PulledOut:
    """The drawer is at least 95% open."""

    drawer: Sliding

    def holds(self, world: World) -> bool:
        return world.joint(self.drawer.runner.name) / self.drawer.full_pull_m >= 0.95


@checked_condition
@dataclass(frozen=True)
class SwitchedOn:
    """The appliance is on."""

    appliance: Switched

    def __post_init__(self) -> None:
        if "on" not in self.appliance.memory:
            raise UsageError(
                f"SwitchedOn is for a microwave, coffee machine, blender, toaster or kettle, not "
                f"{described(self.appliance)}. Use Lit for a stove, Running for a sink, and "
                "Open(oven.timer, 0.1) for a toaster oven."
            )

    def holds(self, world: World) -> bool:
        return bool(self.appliance.memory["on"])


@checked_condition
@dataclass(frozen=True)
class Running:
    """Water runs from the sink's tap."""

    sink: Tap

    def holds(self, world: World) -> bool:
        return water_runs(self.sink.lever, world)


@checked_condition
@dataclass(frozen=True)
class LidOn:
    """The blender's lid is seated on its jar."""

    blender: Lidded

    def holds(self, world: World) -> bool:
        return lid_is_seated(world.pose(self.blender.lid_name), self.blender.seat)


@checked_condition
@dataclass(frozen=True)
class Lit:
    """The burner has a flame, or any of a stove's has."""

    burner: Burner | Hob

    def holds(self, world: World) -> bool:
        burners = [self.burner] if isinstance(self.burner, Burner) else self.burner.burners
        return any(burner.lit(world) for burner in burners)


@checked_condition
@dataclass(frozen=True)
class SpoutAt:
    """The sink's spout is turned to this side."""

    sink: Tap
    side: SpoutSide

    def holds(self, world: World) -> bool:
        return spout_side(self.sink.spout, world) == self.side


@checked_condition
@dataclass(frozen=True)
class UnderSpout:
    """The mug is within 4 cm of the coffee machine's cup spot, and within 10 cm of its height."""

    mug: Movable
    machine: Brewer

    def holds(self, world: World) -> bool:
        mug, spot = self.mug.position(world), self.machine.cup_spot.position
        return flat_distance_m(mug, spot) < 0.04 and abs(mug[2] - spot[2]) < 0.1


@checked_condition
@dataclass(frozen=True)
class InSlot:
    """The object touches the floor of one of the toaster's slots."""

    item: Movable
    toaster: Slotted

    def holds(self, world: World) -> bool:
        return any(world.touching(self.item.name, floor) for floor in self.toaster.slot_floors)


@checked_condition
@dataclass(frozen=True)
class OnBurner:
    """The object touches the stove, less than this far from the middle of one of the burners: by default, any."""

    item: Movable
    stove: Hob
    burners: Sequence[Burner] | None = None
    within_m: float = 0.08

    def holds(self, world: World) -> bool:
        here = self.item.position(world)
        burners = self.stove.burners if self.burners is None else self.burners
        near = any(flat_distance_m(here, burner.pose.position) < self.within_m for burner in burners)
        return near and world.touching(self.item.name, self.stove.name)


@checked_condition
@dataclass(frozen=True)
class Heated:
    """The object is within 0.15 m of a lit burner. If one is named, it is the first such, from the rear left."""

    item: Movable
    stove: Hob
    burner: Burner | None = None

    def holds(self, world: World) -> bool:
        lit = [each for each in self.stove.burners if each.lit(world)]
        under = [each for each in lit if OnBurner(self.item, self.stove, [each], 0.15).holds(world)]
        first = min(under, key=lambda each: BURNER_ORDER.index(each.label), default=None)
        return first is not None and self.burner in (None, first)


@checked_condition
@dataclass(frozen=True)
class UnderWater:
    """The water runs, and passes the item's origin within this distance: by default, the item's own radius."""

    item: Movable
    sink: Tap
    within_m: float | None = None

    def holds(self, world: World) -> bool:
        here, outlet = self.item.position(world), self.sink.outlet(world)
        near = flat_distance_m(here, outlet) < (self.within_m or self.item.radius_m)
        return bool(near and here[2] < outlet[2] and water_runs(self.sink.lever, world))
