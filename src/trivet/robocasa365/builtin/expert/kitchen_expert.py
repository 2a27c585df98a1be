"""The expert: the general skills, applied to a kitchen's items and fixtures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trivet.kitchen.fixtures.cabinets import Cabinet, Drawer
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.conditions import (
    All,
    Condition,
    Contained,
    In,
    Inside,
    Lit,
    Near,
    On,
    Running,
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
from trivet.tasks.conditions.tracking import ask
from trivet.tasks.things import Mechanism


class KitchenExpert(ScriptedExpert):
    """The `cook` that a goal's `solve` is given. Its methods return motions, which yield one action for each step.

    A motion does nothing if what it is for has been done, so a plan can be run again after a mishap.

    Example:
        solve=lambda cook: cook.in_turn(cook.open(cabinet.doors), cook.put(apple, bowl))
    """

    def __init__(
        self, world: MobilePandaWorld, kitchen: Kitchen, items: Sequence[Item], rng: np.random.Generator
    ) -> None:
        super().__init__(world, MobileManipulator(world, world.robot, rng))
        self._fixtures, self._items, self.places = kitchen.fixtures, items, Places(kitchen, world, rng)
        self.courses = ToolPaths(self.places, world, rng)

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

    def put(self, item: Item, receptacle: Item, along_m: float = 0.0, across_m: float = 0.0) -> Motion[None]:
        """Put the item in or on the receptacle, so far from its middle."""
        is_deep = receptacle.shape.cavity and receptacle.shape.cavity.depth_m > 0.05
        until = All(In(item, receptacle), Contained(item, receptacle)) if is_deep else In(item, receptacle)
        return self.move(item, self.places.into(receptacle, along_m, across_m), until)

    def put_all(self, items: Sequence[Item], receptacle: Item) -> Motion[None]:
        """Put the items in the receptacle, spread out so that each touches it."""
        assert receptacle.shape.cavity
        radius_m = 0.52 * receptacle.shape.cavity.radius_m * (len(items) > 1)
        for number, item in enumerate(items):
            angle = number * math.tau / len(items)
            yield from self.put(item, receptacle, radius_m * math.sin(angle), radius_m * math.cos(angle))

    def microwave(self, dish: Item, microwave: Microwave) -> Motion[None]:
        """Put the dish in the microwave, shut it and start it."""
        inside = Inside(dish, [microwave.cavity], exactly=True)
        if not inside.holds(self.world):
            yield from self.open(microwave.doors, 0.88)
            yield from self.stow(dish, microwave.box_at_start(microwave.cavity), inside)
        yield from self.shut(microwave.doors)
        yield from self.press(microwave.start, SwitchedOn(microwave))

    def stow(self, item: Item, space: Box, until: Condition) -> Motion[None]:
        """Put the item anywhere in the space, such as a shelf."""
        return self.move(item, self.places.within([space]), until)

    def wield(self, tool: Item, tool_path: ToolPath, until: Condition) -> Motion[None]:
        """Pick the tool up and take it along one of the `courses`, until the condition holds."""
        yield from tool_use.wield(
            self.manipulator, self._parcel(tool), tool_path, self._check(until), self.places.stopover(tool)
        )

    def light(self, burner: Burner) -> Motion[None]:
        """Turn the burner's knob until it has a flame."""
        return self.operate(burner.knob, 0.8, Lit(burner))

    def run_water(self, sink: Sink) -> Motion[None]:
        """Turn the sink's tap on."""
        return self.operate(sink.lever, sink.lever.position_at(1), Running(sink))

    def operate(self, mechanism: Mechanism, position: float, until: Condition) -> Motion[None]:
        """Take the mechanism's handle toward a position of its joint, until the condition holds."""
        riders = tuple(item.name for item in self._items if On(item, [mechanism]).holds(self.world))
        if mechanism.shutting_handle and position < self.world.joint(mechanism.name):
            mechanism = replace(mechanism, handle=mechanism.shutting_handle)
        yield from articulation.operate(self.manipulator, mechanism, position, self._check(until), riders)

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
