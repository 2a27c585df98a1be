"""The expert: the general skills, applied to a kitchen's items and fixtures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trivet.contract.errors import UsageError
from trivet.kitchen.fixtures.cabinets import Cabinet, Drawer
from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine, ElectricKettle
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner, Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.geometry.regions import Box, Region
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.conditions import (
    All,
    BoxInside,
    Condition,
    Contained,
    In,
    Inside,
    LidOn,
    Lit,
    Near,
    On,
    OnBurner,
    Running,
    Shut,
    SwitchedOn,
)
from trivet.robocasa365.builtin.expert.grasps import grasp_candidates, stands
from trivet.robocasa365.builtin.expert.places import Place, Places
from trivet.robocasa365.builtin.expert.tool_paths import ToolPaths
from trivet.robocasa365.expert import ScriptedExpert
from trivet.robots.world import MobilePandaWorld
from trivet.skills.manipulation import articulation, placing, tool_use
from trivet.skills.manipulation.picking import Graspable, GraspCandidate
from trivet.skills.manipulation.tool_use import ToolPath
from trivet.skills.manipulator import MobileManipulator, StuckError
from trivet.skills.path_follower import Motion
from trivet.tasks.arguments import checked
from trivet.tasks.conditions.tracking import ask
from trivet.tasks.things import Mechanism

Space = Fixture | Burner | Box | Sequence[Box]

_HANDY_M = 1.2
"""The height of the shelf that is easiest to load."""
_OPEN_TO_LOAD_A_DRAWER = 0.6


class KitchenExpert(ScriptedExpert):
    """The `cook` that a goal's `solve` is given. Its methods return motions, which yield one action for each step.

    A motion does nothing if what it is for has been done, so a plan can be run again after a mishap.

    Example:
        solve=lambda cook: cook.in_turn(cook.put(apple, drawer), cook.shut(drawer))
    """

    def __init__(
        self, world: MobilePandaWorld, kitchen: Kitchen, items: Sequence[Item], rng: np.random.Generator
    ) -> None:
        super().__init__(world, MobileManipulator(world, world.robot, rng))
        self._fixtures, self._items, self.places = kitchen.fixtures, items, Places(kitchen, world, rng)
        self.courses = ToolPaths(self.places, world, rng)

    @checked
    def move(self, item: Item, place: Place, until: Condition) -> Motion[None]:
        """Pick the item up and set it down at the place, again if need be, until the condition holds."""
        if ask(until, self.world) and not self.manipulator.holds(item.name):
            return
        plan = self._parcel(item), self.places.destination(item, place), self._check(until), self.places.stopover(item)
        try:
            yield from placing.move(self.manipulator, *plan)
        except StuckError:
            if not (in_the_way := self._closures_of(item)):
                raise
            yield from self.open(in_the_way, 0.98)
            yield from placing.move(self.manipulator, *plan)

    @checked
    def put(self, item: Item, receptacle: Item | Space, along_m: float = 0.0, across_m: float = 0.0) -> Motion[None]:
        """Put the item in or on another, so far from its middle. With anything else, this is `stow`."""
        if not isinstance(receptacle, Item):
            return self.stow(item, receptacle)
        is_deep = receptacle.shape.cavity and receptacle.shape.cavity.depth_m > 0.05
        until = All(In(item, receptacle), Contained(item, receptacle)) if is_deep else In(item, receptacle)
        return self.move(item, self.places.into(receptacle, along_m, across_m), until)

    @checked
    def put_all(self, items: Sequence[Item], receptacle: Item) -> Motion[None]:
        """Put the items in the receptacle, spread out so that each touches it."""
        if not receptacle.shape.cavity:
            raise UsageError(f"put_all needs a hollow receptacle, which the {receptacle.label} is not. Use put.")
        radius_m = 0.52 * receptacle.shape.cavity.radius_m * (len(items) > 1)
        for number, item in enumerate(items):
            angle = number * math.tau / len(items)
            yield from self.put(item, receptacle, radius_m * math.sin(angle), radius_m * math.cos(angle))

    @checked
    def microwave(self, dish: Item, microwave: Microwave) -> Motion[None]:
        """Put the dish in the microwave, shut it and start it."""
        inside = BoxInside(dish, [microwave.cavity], exactly=True)
        if not inside.holds(self.world):
            yield from self.open(microwave.doors, 0.88)
            yield from self.stow(dish, microwave.box_at_start(microwave.cavity), inside)
        yield from self.shut(microwave.doors)
        yield from self.press(microwave.start, SwitchedOn(microwave))

    @checked
    def stow(self, item: Item, space: Space, until: Condition | None = None) -> Motion[None]:
        """Put the item anywhere in a fixture, which is opened if need be, on a burner, or on a surface."""

        def done(usual: Condition) -> Condition:
            return usual if until is None else until

        if isinstance(space, Stove | Burner):
            burner = _one_burner(space)
            (stove,) = [each for each in self._fixtures if isinstance(each, Stove)]
            return self.move(item, self.places.at(burner.pose), done(OnBurner(item, stove, [burner])))
        if isinstance(space, Blender) and item.name == space.lid_name:
            return self.move(item, self.places.at(space.seat.advanced(space.lid.base_m)), done(LidOn(space)))
        if isinstance(space, Fixture):
            if not space.spaces:
                raise UsageError(f"Nothing can be put in the {space.label}. Name a receptacle, or one of cook.places.")
            return self._stow_in(item, space, done(Inside(item, space.spaces)))
        boxes = [space] if isinstance(space, Box) else space
        return self.move(item, self.places.within(boxes), done(Inside(item, [Region("world", box) for box in boxes])))

    @checked
    def switch_on(self, appliance: Microwave | CoffeeMachine | Blender | Toaster | ElectricKettle) -> Motion[None]:
        """Start a microwave, coffee machine, blender, toaster or kettle."""
        if isinstance(switch := appliance.switch, Button):
            return self.press(switch, SwitchedOn(appliance))
        return self.operate(switch, switch.position_at(1), SwitchedOn(appliance))

    @checked
    def wield(self, tool: Item, tool_path: ToolPath, until: Condition) -> Motion[None]:
        """Pick the tool up and take it along one of the `courses`, until the condition holds."""
        yield from tool_use.wield(
            self.manipulator, self._parcel(tool), tool_path, self._check(until), self.places.stopover(tool)
        )

    @checked
    def light(self, burner: Burner | Stove) -> Motion[None]:
        """Turn the burner's knob until it has a flame. Of a stove's, it is the one that `put` chooses."""
        burner = _one_burner(burner)
        return self.operate(burner.knob, 0.8, Lit(burner))

    @checked
    def run_water(self, sink: Sink) -> Motion[None]:
        """Turn the sink's tap on."""
        return self.operate(sink.lever, sink.lever.position_at(1), Running(sink))

    @checked
    def operate(self, mechanism: Mechanism, position: float, until: Condition) -> Motion[None]:
        """Take the mechanism's handle toward a position of its joint, until the condition holds."""
        riders = tuple(item.name for item in self._items if On(item, [mechanism]).holds(self.world))
        if mechanism.shutting_handle and position < self.world.joint(mechanism.name):
            mechanism = replace(mechanism, handle=mechanism.shutting_handle)
        yield from articulation.operate(self.manipulator, mechanism, position, self._check(until), riders)

    def _stow_in(self, item: Item, fixture: Fixture, until: Condition) -> Motion[None]:
        if ask(until, self.world) and not self.manipulator.holds(item.name):
            return
        if isinstance(fixture, Drawer):
            yield from self.open([fixture.runner], _OPEN_TO_LOAD_A_DRAWER)
        yield from self.open(fixture.doors, 0.88)
        handiest = min(
            fixture.spaces or [], key=lambda each: abs(fixture.box_at_start(each).pose.position[2] - _HANDY_M)
        )
        racks = [each for each in fixture.mechanisms if each.name == handiest.body and not isinstance(fixture, Drawer)]
        yield from self.open(racks, 0.88)
        yield from self.move(item, self.places.within([handiest.placed(self.world.pose(handiest.body))]), until)
        for rack in racks:
            yield from self.operate(rack, rack.position_at(0), Shut([rack], 0.05))

    def _closures_of(self, item: Item) -> Sequence[Mechanism]:
        """The drawer that it is in, or the doors that it is behind."""
        for fixture in self._fixtures:
            if isinstance(fixture, Drawer | Cabinet | Fridge) and On(item, [fixture]).holds(self.world):
                return [fixture.runner] if isinstance(fixture, Drawer) else fixture.doors
        return ()

    def _parcel(self, item: Item) -> Graspable:
        def holds() -> list[GraspCandidate]:
            return grasp_candidates(item.shape, self.world.pose(item.name).rotation)

        others = [each for each in self._items if item.shape.cavity and each.shape.size_m[1] < item.shape.size_m[1]]
        riders = tuple(each.name for each in others if Contained(each, item).holds(self.world))
        close = [each for each in self._items if each is not item and Near(each, [item], 0.15).holds(self.world)]
        neighbours = tuple(each.name for each in close if not stands(each.shape))
        return Graspable(item.name, holds, riders, bool(item.shape.cavity), neighbours)


def _one_burner(given: Burner | Stove) -> Burner:
    """Of a stove, the nearest to its front."""
    if isinstance(given, Burner):
        return given
    return min(given.burners, key=lambda each: math.dist(each.pose.position, given.front.position))
