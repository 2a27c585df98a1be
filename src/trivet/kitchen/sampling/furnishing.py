"""Puts appliances, objects and ornaments into a kitchen, keeping track of the space that they take."""

from __future__ import annotations

import contextlib
import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from trivet.kitchen import shadows
from trivet.kitchen.fixtures import clutter
from trivet.kitchen.fixtures.cabinets import OpenShelves
from trivet.kitchen.fixtures.counters import Counter, DiningCounter
from trivet.kitchen.fixtures.fixture import Appliance
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine, ElectricKettle
from trivet.kitchen.fixtures.mixers import Blender, StandMixer
from trivet.kitchen.fixtures.ovens import ToasterOven
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.objects.catalogue import CATEGORIES
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.sampling.placement import NoRoomError, find_spot
from trivet.sim.geoms import GRIPPED_SOLIMP
from trivet.sim.pose import Array, Pose
from trivet.tasks.things import Movable
from trivet.tasks.world import World

Kind = TypeVar("Kind", bound=Appliance)
APPLIANCES: tuple[type[Appliance], ...] = (
    CoffeeMachine,
    Toaster,
    ElectricKettle,
    ToasterOven,
    StandMixer,
    Blender,
)


@dataclass(frozen=True, eq=False)
class Item:
    """A loose object in a kitchen. Its body's origin is the centre of its bounding box."""

    name: str
    shape: KitchenObject
    start: Pose

    @property
    def label(self) -> str:
        category = CATEGORIES.get(self.shape.category)
        return category.label if category else self.shape.category.replace("_", " ")

    @property
    def radius_m(self) -> float:
        return self.shape.horizontal_radius_m

    @property
    def outline_m(self) -> Array:
        return self.shape.outline_m

    def position(self, world: World) -> Array:
        return world.pose(self.name).position

    def distance_m(self, point: Array, world: World) -> float:
        """To its bounding box."""
        pose = world.pose(self.name)
        return math.hypot(*np.maximum(np.abs((point - pose.position) @ pose.rotation) - self.shape.size_m / 2, 0))

    def box_at(self, pose: Pose) -> Box:
        width, depth, height = self.shape.size_m
        return Box(pose.advanced((0, 0, -height / 2)), (width, depth, height))

    def contains(self, other: Movable, world: World) -> bool:
        """Whether the other's middle is over this one's mouth, and some of it is below the rim."""
        shape, cavity = self.shape, self.shape.cavity
        assert cavity, f"The {self.label} is not hollow."
        pose = world.pose(self.name).advanced(shape.base_m).inverse() @ world.pose(other.name)
        lowest_m = pose.apply(other.outline_m)[:, 2].min()
        (x, y, _), (length, width, _) = np.abs(pose.position), shape.size_m / 2
        is_over = math.hypot(x, y) < width if shape.is_round_vessel else x < length and y < width
        return bool(is_over and 0 < lowest_m < cavity.rim_m)

    def floor_at(self, pose: Pose) -> Pose:
        """The middle of the surface that other things rest on: the floor of its hollow, or else its top."""
        cavity = self.shape.cavity
        return pose.advanced(self.shape.base_m + np.array([0, 0, cavity.floor_m if cavity else self.shape.size_m[2]]))


class Furnishing:
    def __init__(self, kitchen: Kitchen) -> None:
        self.kitchen = kitchen
        self.items: list[Item] = []
        self.taken: list[Box] = []
        """What stands in the kitchen, and space that must stay empty."""
        counters = [counter for counter in kitchen.all(Counter) if not isinstance(counter, DiningCounter)]
        self.worktops = [counter.box_at_start(region) for counter in counters for region in counter.regions]
        """Those along the walls."""
        self._filled = False

    def add_appliance(self, kind: type[Kind], spot: Box) -> Kind:
        self.taken.append(spot)
        shadows.add_halo(self.kitchen.scene, spot.pose, (spot.size[0] - 0.08, spot.size[1] - 0.08), 0.1, 0.9)
        site = self.kitchen.site(kind.label.replace(" ", "_"), spot.pose)
        return self.kitchen.add(kind(site, self.kitchen.style))

    def add_item(self, name: str, shape: KitchenObject, pose: Pose) -> Item:
        """`shape` must be centred, and `pose` is that of its centre."""
        body = shape.add_to(self.kitchen.scene, name, pose.position).body
        body.quat = pose.quat_wxyz
        for geom in body.geoms:
            if not geom.priority and geom.solimp[0] < GRIPPED_SOLIMP[0]:
                geom.solimp = GRIPPED_SOLIMP
        self.items.append(Item(name, shape, pose))
        return self.items[-1]

    def spot(
        self, rng: np.random.Generator, size: tuple[float, float, float], surfaces: list[Box], **limits: Any
    ) -> Box:
        """A free place that the robot can get at. `limits` are those of `find_spot`."""
        return find_spot(rng, size, surfaces, [*self.taken, *self.kitchen.corners], **limits)

    def fill(self, rng: np.random.Generator) -> None:
        """Add the other appliances and some ornaments, at the back of whatever space is left."""
        kitchen = self.kitchen
        if self._filled:
            return
        self._filled = True
        for blender in kitchen.all(Blender):  # A task that says nothing of the lid has it on.
            if all(item.name != blender.lid_name for item in self.items):
                self.add_item(blender.lid_name, blender.lid, blender.seat)
        for kind in APPLIANCES:
            if not kitchen.all(kind) and rng.random() < 0.7:
                size = kind.size_in(kitchen.style)
                back = self.worktops[0].size[1] - size[1]
                with contextlib.suppress(NoRoomError):
                    added = self.add_appliance(
                        kind, self.spot(rng, size, self.worktops, setback_m=(back - 0.06, back), gap_m=0.08)
                    )
                    if isinstance(added, Blender):
                        self.add_item(added.lid_name, added.lid, added.seat)
        for index in rng.permutation(len(clutter.ON_COUNTERS))[: rng.integers(3, 6)]:
            self._add_ornament(rng, clutter.ON_COUNTERS[index], self.worktops, 0.41)
        for shelves in kitchen.all(OpenShelves):
            for region in shelves.regions * 2:
                draw = clutter.ON_SHELVES[rng.integers(len(clutter.ON_SHELVES))]
                self._add_ornament(rng, draw, [shelves.box_at_start(region)], 0.08)
        dining = kitchen.one(DiningCounter)
        self._add_ornament(rng, clutter.plant, [dining.box_at_start(dining.regions[0])], 0.4)

    def _add_ornament(
        self, rng: np.random.Generator, draw: clutter.Draw, surfaces: list[Box], setback_m: float
    ) -> None:
        with contextlib.suppress(NoRoomError):
            spot = find_spot(rng, clutter.FOOTPRINT_M, surfaces, self.taken, setback_m=(setback_m, math.inf))
            self.taken.append(spot)
            shadows.add_halo(self.kitchen.scene, spot.pose, (0.04, 0.02), 0.09, 0.8)
            site = self.kitchen.site(draw.__name__, spot.pose)
            draw(site.scene.world.add_part(site.name, spot.pose.position, spot.pose.yaw_rad), self.kitchen.style, rng)
