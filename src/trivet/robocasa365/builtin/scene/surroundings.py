"""The part of a task's scene that stands still: its fixtures, its surfaces and where the robot starts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from trivet.contract.errors import UsageError
from trivet.kitchen.fixtures.cabinets import Drawer, OpenShelves, WallCabinet
from trivet.kitchen.fixtures.counters import DiningCounter
from trivet.kitchen.fixtures.fixture import Appliance, Fixture
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.sampling.furnishing import Furnishing, Item
from trivet.kitchen.sampling.placement import NoRoomError, Span
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.scene.streams import SceneStreams
from trivet.sim.pose import Pose
from trivet.tasks.arguments import checked
from trivet.tasks.things import Mechanism

Kind = TypeVar("Kind", bound=Fixture)

HAND_ROOM_M = 0.05


@dataclass(frozen=True)
class Spawn:
    base: Pose
    sideways_jitter_m: float


def _distance_m(first: Fixture, second: Fixture) -> float:
    return math.dist(first.pose.position[:2], second.pose.position[:2])


class Surroundings:
    def __init__(self, kitchen: Kitchen, streams: SceneStreams) -> None:
        self.kitchen, self.streams, self.rng = kitchen, streams, streams.objects
        self.furnishing = Furnishing(kitchen)
        self.spawn: Spawn | None = None

    @checked
    def fixture(self, kind: type[Kind], suits: Callable[[Kind], bool] = lambda fixture: True) -> Kind:
        """One of the kitchen's fixtures of this kind, such as `Sink`. An appliance is added, if there is none yet."""
        if issubclass(kind, Appliance) and not self.kitchen.all(kind):
            self.appliance(kind)
        if not (fixtures := list(filter(suits, self.kitchen.all(kind)))):
            raise NoRoomError(f"no suitable {kind.label}")
        return choose(self.rng, fixtures)

    @checked
    def every(self, kind: type[Kind]) -> list[Kind]:
        """All of the kitchen's fixtures of this kind, for a rule that any of them should satisfy."""
        if not (fixtures := self.kitchen.all(kind)):
            raise NoRoomError(f"no {kind.label}")
        return fixtures

    @checked
    def top_drawer(self, least_width_m: float = 0.0) -> Drawer:
        """A drawer that is just under a worktop along a wall."""

        def suits(drawer: Drawer) -> bool:
            return drawer.pose.position[2] > 0.6 and drawer.size[0] >= least_width_m and bool(self.counter_by(drawer))

        return self.fixture(Drawer, suits)

    @checked
    def wall_unit(self, least_width_m: float = 0.0, apart_from: Fixture | None = None) -> Fixture:
        """A wall cabinet or, one time in five, open shelves. Another that it is `apart_from` is 1 m to 2.5 m away."""

        def suits(unit: Fixture) -> bool:
            return unit.size[0] >= least_width_m and (not apart_from or 1 < _distance_m(unit, apart_from) < 2.5)

        return self.fixture(WallCabinet if self.rng.random() < 0.8 else OpenShelves, suits)

    @checked
    def double_cabinet(self, near: Fixture | None = None) -> WallCabinet:
        """A wall cabinet with two doors, within 1.5 m of the fixture that it is `near`."""
        return self.fixture(
            WallCabinet, lambda unit: len(unit.doors) == 2 and (not near or _distance_m(unit, near) < 1.5)
        )

    @checked
    def appliance(self, kind: type[Kind], surfaces: Sequence[Box] | None = None) -> Kind:
        """Stand an appliance of this kind on a worktop, with nothing in front of it or close beside it.

        One that is built in, as the microwave is, stays where it is.
        """
        if not issubclass(kind, Appliance):
            return self.fixture(kind)
        width, depth, height = kind.size_in(self.kitchen.style)
        if surfaces is None:
            surfaces = self.dining_top() if kind.needs_headroom else self.furnishing.worktops
        room_m = width + 2 * HAND_ROOM_M, depth, height
        spot = self.furnishing.spot(self.rng, room_m, list(surfaces), setback_m=kind.setback_m)
        self.keep_clear(Box(spot.pose.advanced((0, -0.15, 0)), (spot.size[0], depth + 0.3, height)))
        return self.furnishing.add_appliance(kind, Box(spot.pose, (width, depth, height)))

    @checked
    def keep_clear(self, box: Box) -> None:
        """Put nothing else in this space."""
        self.furnishing.taken.append(box)

    @checked
    def ajar(self, mechanisms: Sequence[Mechanism], fractions: Span = (0.9, 1.0)) -> None:
        """Start a fixture, or each door or drawer, this far open."""
        for mechanism in mechanisms:
            mechanism.start = mechanism.position_at(self.rng.uniform(*fractions))

    @checked
    def counter_by(self, fixture: Fixture, reach_m: float = 0.5) -> list[Box]:
        """The worktop along the same wall, up to `reach_m` beyond either side of the fixture."""
        return self._counter_along(self.kitchen.edge_before(fixture.pose), fixture.size[0] / 2 + reach_m)

    @checked
    def counter_near(self, item: Item, reach_m: float = 0.45) -> list[Box]:
        """The worktop that the item is on, up to `reach_m` to either side of its middle."""
        return self._counter_along(self.kitchen.edge_before(item.start), reach_m)

    def _counter_along(self, edge: Pose, half_m: float) -> list[Box]:
        found = []
        for worktop in self.furnishing.worktops:
            width, depth, height = worktop.size
            x, y, _ = worktop.pose.inverse().apply(edge.position)
            left, right = max(x - half_m, -width / 2), min(x + half_m, width / 2)
            if abs(y + depth / 2) < 0.2 and right > left and worktop.pose.rotation[:, 0] @ edge.rotation[:, 0] > 0.9:
                found.append(Box(worktop.pose.advanced(((left + right) / 2, 0, 0)), (right - left, depth, height)))
        return found

    @checked
    def dining_top(self, middle_m: float = 0.0, width_m: float = 1.2) -> list[Box]:
        """A stretch of the dining counter."""
        counter = self.kitchen.one(DiningCounter)
        top = counter.box_at_start(counter.regions[0])
        return [Box(top.pose.advanced((middle_m, 0, 0)), (width_m, *top.size[1:]))]

    @checked
    def fridge_shelves(self, fridge: Fridge) -> list[Box]:
        """The fridge's shelves that are between 1 m and 1.5 m up."""
        return [shelf for shelf in map(fridge.box_at_start, fridge.shelves) if 1 < shelf.pose.position[2] < 1.5]

    @checked
    def shelf_of(self, fixture: Fixture) -> Box:
        """A cabinet's lowest shelf, or one of the `fridge_shelves`."""
        if isinstance(fixture, Fridge):
            return choose(self.rng, self.fridge_shelves(fixture))
        if not fixture.regions:
            raise UsageError(f"The {fixture.label} has no shelf. For the worktop beside it, use scene.counter_by.")
        return fixture.box_at_start(fixture.regions[0])

    @checked
    def back_of(self, shelf: Box) -> list[Box]:
        """The back half of a shelf, where distractors are out of the way."""
        width, depth, height = shelf.size
        return [Box(shelf.pose.advanced((0, depth / 4, 0)), (width, depth / 2 + 0.03, height))]

    @checked
    def stance_before(self, fixture: Fixture) -> Pose:
        """The pose of a base that faces the fixture, 0.2 m from the worktop's edge or 0.3 m from a fridge."""
        standoff_m = 0.3 if isinstance(fixture, Fridge) else 0.2
        return self.kitchen.edge_before(fixture.pose) @ Pose.at((0, -standoff_m, 0), math.pi / 2)

    @checked
    def face(self, fixture: Fixture, *, right_m: float = 0.0, back_m: float = 0.0, jitter_m: float = 0.15) -> None:
        """Start the robot in front of the fixture."""
        self.spawn = Spawn(self.stance_before(fixture).advanced((-back_m, -right_m, 0)), jitter_m)

    @checked
    def face_beside(self, fixture: Fixture, *, gap_m: float = 0.2, back_m: float = 0.0, jitter_m: float = 0.15) -> str:
        """Start the robot with its middle `gap_m` to one side. Returns the side that it then has the fixture on."""
        offset_m = fixture.size[0] / 2 + gap_m
        room = self.kitchen.layout
        # Near the end of a run there may be a wall, or another run, on one side.
        sides = [
            side
            for side in (-1, 1)
            if room.is_open_floor(self.stance_before(fixture).apply((-0.2, -side * (offset_m + 0.3), 0)))
        ]
        side = choose(self.streams.robot, sides or [1])
        self.face(fixture, right_m=side * offset_m, back_m=back_m, jitter_m=jitter_m)
        return "left" if side > 0 else "right"

    @checked
    def face_item(self, item: Item) -> None:
        """Start the robot in front of the item."""
        self.spawn = Spawn(self.kitchen.edge_before(item.start) @ Pose.at((0, -0.2, 0), math.pi / 2), 0.15)

    @checked
    def face_between(self, fixture: Fixture, item: Item) -> None:
        """Start the robot halfway from the fixture to the item, so that it sees both."""
        self.face(fixture, right_m=fixture.pose.inverse().apply(item.start.position)[0] / 2)
