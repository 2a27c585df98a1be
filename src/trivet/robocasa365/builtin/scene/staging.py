"""What a task's declaration uses to set its scene: its surroundings, and the loose things in them."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from trivet.kitchen.fixtures.cabinets import Drawer
from trivet.kitchen.fixtures.fixture import Fixture
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Burner, Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, categories_with, make_object
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.placement import NoRoomError, Span, find_spot
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.scene.streams import SceneStreams
from trivet.robocasa365.builtin.scene.surroundings import HAND_ROOM_M, Surroundings
from trivet.sim.pose import Pose
from trivet.tasks.arguments import checked

ANY_YAW: Span = (-math.pi, math.pi)
FRONT_OF_COUNTER_M: Span = (0.05, 0.22)
_DROP_M = 0.001


@dataclasses.dataclass(frozen=True)
class Placement:
    """Where `put` stood an object, and where else it might have."""

    item: Item
    spot: Box
    surfaces: list[Box]
    gap_m: float


class Staging(Surroundings):
    """The `scene` that a task's function is given, to choose fixtures, place objects and start the robot.

    A method that finds no room raises an error, which makes Trivet call the function again in another kitchen.

    Example:
        sink = scene.fixture(Sink)
        fruit = scene.put(scene.shape("graspable fruit"), scene.counter_by(sink))
        scene.face(sink)
    """

    def __init__(self, kitchen: Kitchen, split: str, streams: SceneStreams) -> None:
        super().__init__(kitchen, streams)
        self._split = split
        self.placements: list[Placement] = []

    @checked
    def has_tag(self, shape: KitchenObject, *tags: str) -> bool:
        """Whether the shape's category has any of these tags."""
        return not CATEGORIES[shape.category].tags.isdisjoint(tags)

    @checked
    def shape(
        self,
        *tags: str,
        but: Sequence[str] = (),
        fits_m: tuple[float, float, float] = (math.inf,) * 3,
        scale: float = 1.0,
    ) -> KitchenObject:
        """An object of a category that has all the tags in one of the arguments, as in `"graspable fruit"`."""
        return self._draw_shape(self.rng, tags, but, fits_m, scale)

    def _draw_shape(
        self, rng: np.random.Generator, tags: Sequence[str], but: Collection[str], fits_m: Sequence[float], scale: float
    ) -> KitchenObject:
        names = sorted({name for each in tags for name in categories_with(*each.split())} - set(but))
        instance = choose(rng, INSTANCES[self._split])
        for index in rng.permutation(len(names)):
            shape = make_object(names[index], instance)
            if (scale * shape.size_m <= fits_m).all():
                return (shape if scale == 1 else shape.scaled(scale)).centred()
        raise NoRoomError(f"no {' or '.join(tags)} is small enough")

    @checked
    def light_pan(self, scale: float = 1.0) -> KitchenObject:
        """A thin aluminium pan. The fingers press with 13 N on a handle, and anything heavier pivots between them."""
        return dataclasses.replace(self.shape("pan", scale=scale).nonstick(), mass_kg=0.32 * scale**2)

    @checked
    def put(
        self,
        shape: KitchenObject,
        surfaces: Sequence[Box],
        *,
        name: str = "",
        setback_m: Span = FRONT_OF_COUNTER_M,
        yaw_rad: Span = ANY_YAW,
        gap_m: float = HAND_ROOM_M,
        suits: Callable[[Box], bool] = lambda spot: True,
    ) -> Item:
        """Stand the object on one of the surfaces, with `gap_m` left free around it."""
        limits = {"setback_m": setback_m, "yaw_rad": yaw_rad, "gap_m": gap_m, "suits": suits}
        spot = self.furnishing.spot(self.rng, self._room_for(shape), list(surfaces), **limits)
        self.keep_clear(spot.grown(gap_m))
        item = self.put_at(shape, spot.pose.advanced((0, 0, shape.size_m[2] / 2)), name)
        self.placements.append(Placement(item, spot, list(surfaces), gap_m))
        return item

    def _room_for(self, shape: KitchenObject) -> tuple[float, float, float]:
        width, depth, height = shape.size_m
        return width, depth, height

    @checked
    def put_in(self, shape: KitchenObject, receptacle: Item) -> Item:
        """Put the object near the middle of the receptacle's floor."""
        cavity, raised_m = receptacle.shape.cavity, 0.0
        if cavity and cavity.depth_m > 0.05:  # What is wider than a bowl's floor drops onto its sides.
            raised_m = max(shape.horizontal_radius_m + 0.01 - cavity.radius_m, 0.0)
        offset = (*self.rng.uniform(-0.01, 0.01, 2), shape.size_m[2] / 2 + raised_m)
        return self.put_at(shape, receptacle.floor_at(receptacle.start) @ Pose.at(offset, self.rng.uniform(*ANY_YAW)))

    @checked
    def put_all_in(self, shapes: Sequence[KitchenObject], receptacle: Item) -> list[Item]:
        """Put the objects round the middle of the receptacle. If its floor is too narrow, they drop onto its sides."""
        widest_m = max(shape.size_m[:2].max() for shape in shapes) / 2 + 0.003
        ring_m = widest_m / math.sin(math.pi / len(shapes)) if len(shapes) > 1 else 0.0
        if ring_m + widest_m > receptacle.shape.size_m[1] / 2:
            raise NoRoomError(f"no room for {len(shapes)} such objects in the {receptacle.label}")
        cavity, floor = receptacle.shape.cavity, receptacle.floor_at(receptacle.start)
        raised_m = min(max(ring_m + widest_m - cavity.radius_m, 0.0), cavity.depth_m) if cavity else 0.0
        turns = self.rng.uniform(*ANY_YAW) + np.arange(len(shapes)) * math.tau / len(shapes)
        return [
            self.put_at(shape, floor @ Pose.at((0, 0, raised_m), turn) @ Pose.at((0, ring_m, shape.size_m[2] / 2)))
            for shape, turn in zip(shapes, turns, strict=True)
        ]

    @checked
    def put_in_row(
        self, shapes: Sequence[KitchenObject], receptacle: Item, gap_m: float = 0.025, along_m: float = 0.0
    ) -> list[Item]:
        """Put the objects side by side in any order, lying along the receptacle."""
        widths = np.array([shape.size_m[1] + gap_m for shape in shapes])
        order, middles = self.rng.permutation(len(shapes)), np.zeros(len(shapes))
        middles[order] = np.cumsum(widths[order]) - widths[order] / 2 - widths.sum() / 2
        floor, items = receptacle.floor_at(receptacle.start), []
        for shape, y in zip(shapes, middles, strict=True):
            yaw_rad = math.pi * self.rng.integers(2) + self.rng.uniform(-2, 2) * gap_m
            at = (along_m + self.rng.uniform(-0.003, 0.003), y, shape.size_m[2] / 2)
            items.append(self.put_at(shape, floor @ Pose.at(at, yaw_rad)))
        return items

    @checked
    def put_on_plate(self, shape: KitchenObject, surfaces: Sequence[Box]) -> Item:
        """Put a plate on one of the surfaces, and the object on it."""
        return self.put_in(shape, self.put(self.shape("plate"), surfaces, gap_m=0.02))

    @checked
    def put_board(self, surfaces: Sequence[Box], category: str = "cutting_board") -> Item:
        """Put down something flat, roughly square to the edge."""
        return self.put(self.shape(category), surfaces, setback_m=(0.04, 0.14), yaw_rad=(-0.25, 0.25), gap_m=0.02)

    @checked
    def put_on_shelf(
        self,
        shape: KitchenObject,
        *shelves: Box | Fixture,
        turn_rad: Span = (0, math.pi / 4),
        gap_m: float = HAND_ROOM_M,
    ) -> Item:
        """Put the object at the front of a shelf, with its length or handle turned this far from pointing out."""
        boxes = [self.shelf_of(each) if isinstance(each, Fixture) else each for each in shelves]
        inner = [Box(shelf.pose, (shelf.size[0] - 0.14, *shelf.size[1:])) for shelf in boxes]
        low, high = np.sort(self.rng.choice([-1, 1]) * np.array(turn_rad)) - math.pi / 2
        return self.put(shape, inner, setback_m=(0.0 if turn_rad[0] else 0.02, 0.08), yaw_rad=(low, high), gap_m=gap_m)

    @checked
    def put_on_burner(self, shape: KitchenObject, burner: Burner | Stove) -> Item:
        """Put the object on the burner, or any of a stove's, with any handle turned roughly toward the cook."""
        if isinstance(burner, Stove):
            burner = choose(self.rng, burner.burners)
        turn = Pose.at((0, 0, 0), self.rng.uniform(-0.7, 0.7) - math.pi / 2)
        return self.put_at(shape, (burner.pose @ turn).advanced(-shape.base_m))

    @checked
    def put_in_drawer(self, shape: KitchenObject, drawer: Drawer) -> Item:
        """Put the object toward the middle of the drawer."""
        tray = drawer.box_at_start(drawer.regions[0])
        width, depth, _ = tray.size

        def is_central(spot: Box) -> bool:
            x, y, _ = tray.pose.inverse().apply(spot.pose.position)
            return 0.13 < y + depth / 2 < 0.33 and abs(x) < min(width / 2 - 0.11, 0.15)

        return self.put(shape, [tray], setback_m=(0.01, 0.33), gap_m=0.02, suits=is_central)

    @checked
    def put_in_sink(self, shape: KitchenObject, sink: Sink) -> Item:
        """Put the object in the basin."""
        return self.put(shape, [sink.box_at_start(sink.basin).grown(-0.04)], setback_m=(0.05, math.inf))

    @checked
    def put_in_slot(self, slice_: KitchenObject, toaster: Toaster) -> Item:
        """Stand the slice on its end in one of the toaster's slots."""
        slot = toaster.box_at_start(choose(self.rng, toaster.regions)).pose
        return self.put_at(
            slice_, slot.advanced((0, 0, slice_.size_m[0] / 2)).turned(slot.rotation[:, 1] * -math.pi / 2)
        )

    @checked
    def put_at(self, shape: KitchenObject, centre: Pose, name: str = "") -> Item:
        """Put the object exactly here, whatever is in the way."""
        name = name or self.kitchen.site(shape.category, centre).name
        return self.furnishing.add_item(name, shape, centre.shifted((0, 0, _DROP_M)))

    @checked
    def distract(self, surfaces: Sequence[Box], count: int = 1, *tags: str) -> None:
        """Add up to `count` objects that are no part of the task, of categories that the scene does not have yet."""
        for _ in range(count):
            with contextlib.suppress(NoRoomError):
                self.add_distractor(self.streams.clutter, surfaces, tags or tuple(CATEGORIES))

    def add_distractor(
        self, rng: np.random.Generator, surfaces: Sequence[Box], tags: Sequence[str], **limits: Any
    ) -> Item:
        """`limits` are those of `find_spot`."""
        present = [item.shape.category for item in self.furnishing.items]
        room_m = (0.25, 0.2, min((surface.size[2] for surface in surfaces), default=0.0) - 0.01)
        shape = self._draw_shape(rng, tags, present, room_m, 1.0)
        width, depth, height = shape.size_m
        spot = find_spot(rng, (width, depth, height), surfaces, self.furnishing.taken, yaw_rad=ANY_YAW, **limits)
        self.keep_clear(spot)
        return self.put_at(shape, spot.pose.advanced((0, 0, height / 2)))

    @checked
    def distract_near(self, fixture: Fixture) -> None:
        """Add one to three such objects to the worktop by the fixture."""
        self.distract(self.counter_by(fixture, 0.7), int(self.streams.clutter.integers(1, 4)))
