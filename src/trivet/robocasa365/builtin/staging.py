"""What a task's declaration uses to set its scene."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from trivet.kitchen.fixtures.cabinets import Drawer, OpenShelves, WallCabinet
from trivet.kitchen.fixtures.counters import DiningCounter
from trivet.kitchen.fixtures.fixture import Appliance, Fixture
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.furnishing import Furnishing, Item
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, categories_with, make_object
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.placement import NoRoomError, Span, find_spot
from trivet.kitchen.regions import Box
from trivet.kitchen.style import choose
from trivet.sim.mechanisms import Mechanism
from trivet.sim.mobile_base import FOOTPRINT_M
from trivet.sim.pose import Pose

Kind = TypeVar("Kind", bound=Fixture)
Small = TypeVar("Small", bound=Appliance)

ANY_YAW: Span = (-math.pi, math.pi)
FRONT_OF_COUNTER_M: Span = (0.05, 0.22)
_DROP_M = 0.001
_HAND_ROOM_M = 0.05
_UNCOVERED_M = 0.265
"""Of a drawer that is 0.3 m out."""


@dataclass(frozen=True)
class Spawn:
    base: Pose
    sideways_jitter_m: float


def _distance_m(first: Fixture, second: Fixture) -> float:
    return math.dist(first.pose.position[:2], second.pose.position[:2])


class Staging:
    def __init__(self, kitchen: Kitchen, split: str, rng: np.random.Generator) -> None:
        self.kitchen, self.rng, self._split = kitchen, rng, split
        self.furnishing = Furnishing(kitchen, rng)
        self.spawn: Spawn | None = None

    def fixture(self, kind: type[Kind], suits: Callable[[Kind], bool] = lambda fixture: True) -> Kind:
        """One of those that the kitchen has."""
        if not (fixtures := list(filter(suits, self.kitchen.all(kind)))):
            raise NoRoomError(f"no suitable {kind.label}")
        return choose(self.rng, fixtures)

    def top_drawer(self, least_width_m: float = 0.0) -> Drawer:
        """One that is under a worktop along a wall."""

        def suits(drawer: Drawer) -> bool:
            return drawer.pose.position[2] > 0.6 and drawer.size[0] >= least_width_m and bool(self.counter_by(drawer))

        return self.fixture(Drawer, suits)

    def appliance(self, kind: type[Small], surfaces: Sequence[Box] | None = None) -> Small:
        """Stand one on a worktop, with nothing in front of it or close beside it."""
        width, depth, height = kind.size_in(self.kitchen.style)
        surfaces = self.furnishing.worktops if surfaces is None else list(surfaces)
        spot = self.furnishing.spot((width + 2 * _HAND_ROOM_M, depth, height), surfaces, setback_m=kind.setback_m)
        self.keep_clear(Box(spot.pose.advanced((0, -0.15, 0)), (spot.size[0], depth + 0.3, height)))
        return self.furnishing.add_appliance(kind, Box(spot.pose, (width, depth, height)))

    def keep_clear(self, box: Box) -> None:
        self.furnishing.taken.append(box)

    def ajar(self, mechanisms: Sequence[Mechanism], fractions: Span = (0.9, 1.0)) -> None:
        """Start each of them this far open."""
        for mechanism in mechanisms:
            mechanism.start = mechanism.position_at(self.rng.uniform(*fractions))

    def counter_by(self, fixture: Fixture, reach_m: float = 0.5) -> list[Box]:
        """The worktop along the same wall, up to `reach_m` beyond either side of the fixture."""
        return self._counter_along(self.kitchen.edge_before(fixture.pose), fixture.size[0] / 2 + reach_m)

    def counter_near(self, item: Item, reach_m: float = 0.45) -> list[Box]:
        """The worktop that it is on, up to `reach_m` to either side of its middle."""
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

    def wall_unit(self, least_width_m: float = 0.0, apart_from: Fixture | None = None) -> Fixture:
        """A wall cabinet or, one time in five, open shelves. Another that it is `apart_from` is 1 m to 2.5 m away."""

        def suits(unit: Fixture) -> bool:
            return unit.size[0] >= least_width_m and (not apart_from or 1 < _distance_m(unit, apart_from) < 2.5)

        return self.fixture(WallCabinet if self.rng.random() < 0.8 else OpenShelves, suits)

    def double_cabinet(self, near: Fixture | None = None) -> WallCabinet:
        return self.fixture(
            WallCabinet, lambda unit: len(unit.doors) == 2 and (not near or _distance_m(unit, near) < 1.5)
        )

    def fridge_shelves(self, fridge: Fridge) -> list[Box]:
        """Those between 1 m and 1.5 m up."""
        return [shelf for shelf in map(fridge.box_at_start, fridge.shelves) if 1 < shelf.pose.position[2] < 1.5]

    def shelf_of(self, fixture: Fixture) -> Box:
        """A cabinet's lowest, or one of the `fridge_shelves`."""
        if isinstance(fixture, Fridge):
            return choose(self.rng, self.fridge_shelves(fixture))
        return fixture.box_at_start(fixture.regions[0])

    def dining_top(self, middle_m: float = 0.0, width_m: float = 1.2) -> list[Box]:
        """A stretch of the dining counter."""
        counter = self.kitchen.one(DiningCounter)
        top = counter.box_at_start(counter.regions[0])
        return [Box(top.pose.advanced((middle_m, 0, 0)), (width_m, *top.size[1:]))]

    def back_of(self, shelf: Box) -> list[Box]:
        width, depth, height = shelf.size
        return [Box(shelf.pose.advanced((0, depth / 4, 0)), (width, depth / 2 + 0.03, height))]

    def has_tag(self, shape: KitchenObject, *tags: str) -> bool:
        return not CATEGORIES[shape.category].tags.isdisjoint(tags)

    def shape(
        self, *tags: str, but: Collection[str] = (), fits_m: Sequence[float] = (math.inf,) * 3, scale: float = 1.0
    ) -> KitchenObject:
        """Of a category that has all the tags of one of the arguments, in which spaces separate them."""
        names = sorted({name for each in tags for name in categories_with(*each.split())} - set(but))
        instance = choose(self.rng, INSTANCES[self._split])
        for index in self.rng.permutation(len(names)):
            shape = make_object(names[index], instance)
            if (scale * shape.size_m <= fits_m).all():
                return (shape if scale == 1 else shape.scaled(scale)).centred()
        raise NoRoomError(f"no {' or '.join(tags)} is small enough")

    def light_pan(self, scale: float = 1.0) -> KitchenObject:
        """Of thin aluminium. The fingers press with 13 N on a handle, and anything heavier pivots between them."""
        return dataclasses.replace(self.shape("pan", scale=scale).nonstick(), mass_kg=0.32 * scale**2)

    def put(
        self,
        shape: KitchenObject,
        surfaces: Sequence[Box],
        *,
        name: str = "",
        setback_m: Span = FRONT_OF_COUNTER_M,
        yaw_rad: Span = ANY_YAW,
        gap_m: float = _HAND_ROOM_M,
        suits: Callable[[Box], bool] = lambda spot: True,
    ) -> Item:
        """Stand it on one of the surfaces, with `gap_m` left free around it."""
        width, depth, height = shape.size_m
        limits = {"setback_m": setback_m, "yaw_rad": yaw_rad, "gap_m": gap_m, "suits": suits}
        spot = self.furnishing.spot((width, depth, height), list(surfaces), **limits)
        self.keep_clear(spot.grown(gap_m))
        return self.put_at(shape, spot.pose.advanced((0, 0, height / 2)), name)

    def put_in(self, shape: KitchenObject, receptacle: Item) -> Item:
        """Near the middle of its floor."""
        cavity, raised_m = receptacle.shape.cavity, 0.0
        if cavity and cavity.depth_m > 0.05:  # What is wider than a bowl's floor drops onto its sides.
            raised_m = max(shape.horizontal_radius_m + 0.01 - cavity.radius_m, 0.0)
        offset = (*self.rng.uniform(-0.01, 0.01, 2), shape.size_m[2] / 2 + raised_m)
        return self.put_at(shape, receptacle.floor_at(receptacle.start) @ Pose.at(offset, self.rng.uniform(*ANY_YAW)))

    def put_in_row(
        self, shapes: Sequence[KitchenObject], receptacle: Item, gap_m: float = 0.025, along_m: float = 0.0
    ) -> list[Item]:
        """Side by side in any order, lying along the receptacle."""
        widths = np.array([shape.size_m[1] + gap_m for shape in shapes])
        order, middles = self.rng.permutation(len(shapes)), np.zeros(len(shapes))
        middles[order] = np.cumsum(widths[order]) - widths[order] / 2 - widths.sum() / 2
        floor, items = receptacle.floor_at(receptacle.start), []
        for shape, y in zip(shapes, middles, strict=True):
            yaw_rad = math.pi * self.rng.integers(2) + self.rng.uniform(-2, 2) * gap_m
            at = (along_m + self.rng.uniform(-0.003, 0.003), y, shape.size_m[2] / 2)
            items.append(self.put_at(shape, floor @ Pose.at(at, yaw_rad)))
        return items

    def put_on_plate(self, shape: KitchenObject, surfaces: Sequence[Box]) -> Item:
        return self.put_in(shape, self.put(self.shape("plate"), surfaces, gap_m=0.02))

    def put_board(self, surfaces: Sequence[Box], category: str = "cutting_board") -> Item:
        """Something flat, roughly square to the edge."""
        return self.put(self.shape(category), surfaces, setback_m=(0.04, 0.14), yaw_rad=(-0.25, 0.25), gap_m=0.02)

    def put_on_shelf(
        self, shape: KitchenObject, *shelves: Box, turn_rad: Span = (0, math.pi / 4), gap_m: float = _HAND_ROOM_M
    ) -> Item:
        """At the front, clear of the sides, and with its length or handle turned this far from pointing out."""
        inner = [Box(shelf.pose, (shelf.size[0] - 0.14, *shelf.size[1:])) for shelf in shelves]
        low, high = np.sort(self.rng.choice([-1, 1]) * np.array(turn_rad)) - math.pi / 2
        return self.put(shape, inner, setback_m=(0.0 if turn_rad[0] else 0.02, 0.08), yaw_rad=(low, high), gap_m=gap_m)

    def put_on_burner(self, shape: KitchenObject, burner: Burner) -> Item:
        """With any handle turned toward the cook, or a little to one side."""
        turn = Pose.at((0, 0, 0), self.rng.uniform(-0.7, 0.7) - math.pi / 2)
        return self.put_at(shape, (burner.pose @ turn).advanced(-shape.base_m))

    def put_in_drawer(self, shape: KitchenObject, drawer: Drawer) -> Item:
        """In the part that is uncovered when it is out, and far enough from the front for a hand to fit."""
        tray = drawer.box_at_start(drawer.regions[0])
        front = Box(
            tray.pose.advanced((0, (_UNCOVERED_M - tray.size[1]) / 2, 0)), (tray.size[0], _UNCOVERED_M, tray.size[2])
        )

        def is_roomy(spot: Box) -> bool:
            x, y, _ = front.pose.inverse().apply(spot.pose.position)
            return abs(y) < 0.015 and abs(x) < tray.size[0] / 2 - 0.11

        return self.put(shape, [front], setback_m=(0.01, 0.14), gap_m=0.02, suits=is_roomy)

    def put_in_sink(self, shape: KitchenObject, sink: Sink) -> Item:
        return self.put(shape, [sink.box_at_start(sink.basin).grown(-0.05)], setback_m=(0.01, 0.15))

    def put_in_slot(self, slice_: KitchenObject, toaster: Toaster) -> Item:
        """Standing on its end."""
        slot = toaster.box_at_start(choose(self.rng, toaster.regions)).pose
        return self.put_at(
            slice_, slot.advanced((0, 0, slice_.size_m[0] / 2)).turned(slot.rotation[:, 1] * -math.pi / 2)
        )

    def put_at(self, shape: KitchenObject, centre: Pose, name: str = "") -> Item:
        name = name or self.kitchen.site(shape.category, centre).name
        return self.furnishing.add_item(name, shape, centre.shifted((0, 0, _DROP_M)))

    def distract(self, surfaces: Sequence[Box], count: int = 1, *tags: str) -> None:
        """Add as many as there is room for, of categories that the scene does not have yet."""
        for _ in range(count):
            present = [item.shape.category for item in self.furnishing.items]
            room_m = (0.25, 0.2, min((surface.size[2] for surface in surfaces), default=0.0) - 0.01)
            with contextlib.suppress(NoRoomError):
                shape = self.shape(*tags or ["graspable"], but=present, fits_m=room_m)
                width, depth, height = shape.size_m
                spot = find_spot(self.rng, (width, depth, height), surfaces, self.furnishing.taken, yaw_rad=ANY_YAW)
                self.keep_clear(spot)
                self.put_at(shape, spot.pose.advanced((0, 0, height / 2)))

    def distract_near(self, fixture: Fixture) -> None:
        """One to three things on the worktop."""
        self.distract(self.counter_by(fixture, 0.7), int(self.rng.integers(1, 4)))

    def stance_before(self, fixture: Fixture) -> Pose:
        """The pose of a base that faces it, 0.2 m from the worktop's edge or 0.3 m from a fridge."""
        standoff_m = 0.3 if isinstance(fixture, Fridge) else 0.2
        return self.kitchen.edge_before(fixture.pose) @ Pose.at((0, -standoff_m, 0), math.pi / 2)

    def face(self, fixture: Fixture, *, right_m: float = 0.0, back_m: float = 0.0, jitter_m: float = 0.15) -> None:
        """Start the robot before it."""
        self.spawn = Spawn(self.stance_before(fixture).advanced((-back_m, -right_m, 0)), jitter_m)

    def face_beside(self, fixture: Fixture, *, back_m: float = 0.0, jitter_m: float = 0.15) -> str:
        """Start the robot to one side, clear of what comes out of it. Returns the side that it is on, for the robot."""
        offset_m = fixture.size[0] / 2 + FOOTPRINT_M[1] / 2 + 0.08
        room = self.kitchen.layout
        # Near the end of a run there may be a wall, or another run, on one side.
        sides = [
            side
            for side in (-1, 1)
            if room.is_open_floor(self.stance_before(fixture).apply((-0.2, -side * (offset_m + 0.3), 0)))
        ]
        side = choose(self.rng, sides or [1])
        self.face(fixture, right_m=side * offset_m, back_m=back_m, jitter_m=jitter_m)
        return "left" if side > 0 else "right"

    def face_item(self, item: Item) -> None:
        self.spawn = Spawn(self.kitchen.edge_before(item.start) @ Pose.at((0, -0.2, 0), math.pi / 2), 0.15)

    def face_between(self, fixture: Fixture, item: Item) -> None:
        """Start the robot halfway from the fixture to the item, so that it sees both."""
        self.face(fixture, right_m=fixture.pose.inverse().apply(item.start.position)[0] / 2)
