"""A layout built in a style."""

from __future__ import annotations

import itertools
from collections import Counter as Tally
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from trivet.kitchen import decor, room
from trivet.kitchen.fixtures import cabinets, clutter, fronts
from trivet.kitchen.fixtures.cabinets import (
    DRAWER_HEIGHT_M,
    PLINTH_M,
    UNIT_DEPTH_M,
    UNIT_HEIGHT_M,
    WALL_UNIT_DEPTH_M,
    WALL_UNIT_HEIGHT_M,
    WALL_UNIT_UNDERSIDE_M,
    Cabinet,
    Drawer,
    OpenShelves,
    TallUnit,
    WallCabinet,
)
from trivet.kitchen.fixtures.counters import WORKTOP_DEPTH_M, WORKTOP_HEIGHT_M, Counter, DiningCounter, Stool
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fixture import Fixture, Site
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Hood, Stove
from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.parts import Part, Scene
from trivet.kitchen.sampling.layout import WALLS, CabinetRun, Layout, Slot, Wall
from trivet.kitchen.sampling.style import Style
from trivet.sim.pose import Array, Pose

Kind = TypeVar("Kind", bound=Fixture)
_OVER_STOVE_M = 1.38
"""The height of the underside of a microwave that hangs there."""


class Kitchen:
    """The room and its built-in fixtures. Nothing stands on its counters yet."""

    def __init__(self, layout: Layout, style: Style, scene: Scene) -> None:
        self.layout, self.style, self.scene = layout, style, scene
        self.fixtures: list[Fixture] = []
        self.corners: list[Box] = []
        """The stretches of worktop that the robot cannot stand in front of."""
        self._names: Tally[str] = Tally()
        room.add_room(scene, style, layout.width_m, layout.depth_m)
        for run in layout.runs:
            self._add_run(run)
        self._add_dining()
        self._decorate_bare_walls()
        decor.decorate(scene, layout, style, self.fixtures)

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [fixture for fixture in self.fixtures if isinstance(fixture, kind)]

    def one(self, kind: type[Kind]) -> Kind:
        (fixture,) = self.all(kind)
        return fixture

    def site(self, noun: str, pose: Pose) -> Site:
        """Named `noun`, then `noun_2` and so on."""
        self._names[noun] += 1
        return Site(self.scene, noun if self._names[noun] == 1 else f"{noun}_{self._names[noun]}", pose)

    def add(self, fixture: Kind) -> Kind:
        self.fixtures.append(fixture)
        return fixture

    def unit_at(self, point: Array) -> Fixture:
        """The worktop, stove, fridge or tall unit that is nearest to a point, seen from above."""
        units = [unit for unit in self.fixtures if isinstance(unit, Counter | Stove | Fridge | TallUnit)]
        return min(units, key=lambda unit: unit.box.distance_m(point))

    def edge_before(self, thing: Pose) -> Pose:
        """On the floor, level with the thing, at the front of the unit under it."""
        front = self.unit_at(thing.position).front
        return front.advanced((front.inverse().apply(thing.position)[0], 0, 0))

    def _add_run(self, run: CabinetRun) -> None:
        wall_pose = self.layout.wall_pose(run.wall)
        trim = self.scene.world.add_part(f"{run.wall}_run", wall_pose.position, wall_pose.yaw_rad)
        edges = run.start_m + np.cumsum([0, *(slot.width_m for slot in run.slots)])
        placed = list(zip(run.slots, (edges[:-1] + edges[1:]) / 2, strict=True))
        for slot, x in placed:
            self._add_unit(slot, x, wall_pose, trim)
            self._add_above(slot, x, run.wall, trim)
        for has_worktop, group in itertools.groupby(
            placed, lambda each: each[0].unit not in ("stove", "fridge", "tall")
        ):
            if has_worktop:
                self._add_counter(list(group), wall_pose)

    def _add_unit(self, slot: Slot, x: float, wall: Pose, trim: Part) -> None:
        """`x` is the middle of the slot along `wall`, whose frame `trim` shares."""
        style, width = self.style, slot.width_m

        def site(noun: str, depth: float = UNIT_DEPTH_M, z: float = 0.0) -> Site:
            return self.site(noun, wall.advanced((x, -depth / 2, z)))

        if slot.unit == "stove":
            self.add(Stove(site("stove", WORKTOP_DEPTH_M), style, width))
            return
        if slot.unit == "fridge":
            self.add(Fridge(site("fridge", Fridge.DEPTH_M + 0.04), style, width, self.layout.fridge))
            return
        if slot.unit == "tall":
            self.add(TallUnit(site("tall_unit"), style, width, Microwave.SIZE_M))
            self.add(
                Microwave(site("microwave", 2 * UNIT_DEPTH_M - Microwave.SIZE_M[1], TallUnit.NICHE_FLOOR_M), style)
            )
            return
        cabinets.add_plinth(trim, width, x, -UNIT_DEPTH_M / 2)
        drawer_z = UNIT_HEIGHT_M - DRAWER_HEIGHT_M
        lower = (width, UNIT_DEPTH_M, drawer_z - PLINTH_M)
        if slot.unit in ("cabinet", "drawers"):
            self.add(Drawer(site("drawer", z=drawer_z), style, width))
        if slot.unit in ("cabinet", "sink"):
            self.add(Cabinet(site("floor_cabinet", z=PLINTH_M), style, style.lower_fronts, lower, handles_low=False))
        if slot.unit == "drawers":
            for z in (PLINTH_M, PLINTH_M + lower[2] / 2):
                self.add(Drawer(site("low_drawer", z=z), style, width, lower[2] / 2))
        elif slot.unit == "sink":
            self.add(Sink(site("sink", WORKTOP_DEPTH_M), style, width))
            at = (x, -UNIT_DEPTH_M, drawer_z + DRAWER_HEIGHT_M / 2)
            fronts.add_front(trim, style, style.lower_fronts, width, DRAWER_HEIGHT_M, at)
        elif slot.unit == "dishwasher":
            self.add(Dishwasher(site("dishwasher"), style, width))
        elif slot.unit in ("corner", "filler"):
            size = (width, UNIT_DEPTH_M + fronts.THICKNESS_M, UNIT_HEIGHT_M - PLINTH_M)
            trim.slab(size, (x, -size[1] / 2, PLINTH_M + size[2] / 2), style.lower_fronts)
            top = wall.advanced((x, -WORKTOP_DEPTH_M / 2, WORKTOP_HEIGHT_M))
            self.corners.append(Box(top, (width, WORKTOP_DEPTH_M, 0.47)))

    def _add_above(self, slot: Slot, x: float, wall: Wall, trim: Part) -> None:
        style, width, wall_pose = self.style, slot.width_m, self.layout.wall_pose(wall)
        hung = wall_pose.advanced((x, -WALL_UNIT_DEPTH_M / 2, WALL_UNIT_UNDERSIDE_M))
        left, right = x - width / 2, x + width / 2
        if slot.unit == "filler":  # A side run's tiles and wall units carry on over the north run's worktop.
            left, right = (left, right + WORKTOP_DEPTH_M) if wall == "west" else (left - WORKTOP_DEPTH_M, right)
        if slot.above == "cabinet":
            self.add(WallCabinet(self.site("cabinet", hung), style, width))
            if width > 0.65:
                clutter.add_socket(trim, x)
        elif slot.above == "shelves":
            self.add(OpenShelves(self.site("shelves", hung), style, width))
        elif slot.above == "hood":
            self.add(
                Hood(self.site("hood", wall_pose.advanced((x, -Hood.DEPTH_M / 2, Hood.UNDERSIDE_M))), style, width)
            )
        elif slot.above == "microwave":
            _, depth, height = Microwave.SIZE_M
            self.add(Microwave(self.site("microwave", wall_pose.advanced((x, -depth / 2, _OVER_STOVE_M))), style))
            above = WALL_UNIT_UNDERSIDE_M + WALL_UNIT_HEIGHT_M - _OVER_STOVE_M - height - 0.004
            z = WALL_UNIT_UNDERSIDE_M + WALL_UNIT_HEIGHT_M - above / 2
            trim.slab((width, WALL_UNIT_DEPTH_M, above), (x, -WALL_UNIT_DEPTH_M / 2, z), style.upper_fronts)
            fronts.add_front(trim, style, style.upper_fronts, width, above, (x, -WALL_UNIT_DEPTH_M, z))
        elif slot.above == "window":
            room.add_window(trim, width - 0.14, 1.14, 2.12, x)
            clutter.add_blind(trim, style, width - 0.1, 2.17, x)
        elif slot.above == "blank":
            z, size = (
                WALL_UNIT_UNDERSIDE_M + WALL_UNIT_HEIGHT_M / 2,
                (right - left, WALL_UNIT_DEPTH_M, WALL_UNIT_HEIGHT_M),
            )
            trim.slab(size, ((left + right) / 2, -WALL_UNIT_DEPTH_M / 2, z), style.upper_fronts)
            # The panel covers the half that is not hidden behind the other run's units.
            toward_room = 1 if left < WORKTOP_DEPTH_M else -1
            shown = size[0] - WALL_UNIT_DEPTH_M - fronts.THICKNESS_M
            at = ((left + right + toward_room * (size[0] - shown)) / 2, -WALL_UNIT_DEPTH_M, z)
            fronts.add_front(trim, style, style.upper_fronts, shown, WALL_UNIT_HEIGHT_M, at)
        if slot.unit not in ("fridge", "tall"):
            top = Hood.UNDERSIDE_M if slot.unit == "stove" else WALL_UNIT_UNDERSIDE_M
            corners = [(left, WORKTOP_HEIGHT_M), (right, WORKTOP_HEIGHT_M), (right, top), (left, top)]
            trim.show(shapes.quad([(u, -0.004, z) for u, z in corners]), style.backsplash)

    def _add_counter(self, placed: Sequence[tuple[Slot, float]], wall: Pose) -> None:
        width = sum(slot.width_m for slot, _ in placed)
        middle = placed[0][1] - placed[0][0].width_m / 2 + width / 2
        hole = None
        for slot, x in placed:
            if slot.unit == "sink":
                left, right, front, back = self.one(Sink).hole
                hole = (left + x - middle, right + x - middle, front, back)
        site = self.site("counter", wall.advanced((middle, -WORKTOP_DEPTH_M / 2, 0)))
        self.add(Counter(site, self.style, width, hole=hole))

    def _add_dining(self) -> None:
        dining, style = self.layout.dining, self.style
        pose = Pose.at((dining.x_m, dining.y_m, 0), dining.yaw_rad)
        site = self.site("dining_counter", pose)
        self.add(DiningCounter(site, style, dining.width_m, dining.depth_m, over_units=dining.is_island))
        pitch = (dining.width_m - 0.1) / dining.stools
        for x in (np.arange(dining.stools) - (dining.stools - 1) / 2) * pitch:
            self.add(Stool(self.site("stool", pose.advanced((x, dining.depth_m / 2 + 0.06, 0))), style))
        if dining.is_island:
            backs = pose.advanced((0, WORKTOP_DEPTH_M - dining.depth_m / 2, 0))
            trim = self.scene.world.add_part("island_run", backs.position, backs.yaw_rad)
            width = (dining.width_m - 0.07) / 3
            for x in (-width, 0.0, width):
                self._add_unit(Slot("cabinet", width, "nothing"), x, backs, trim)

    def _decorate_bare_walls(self) -> None:
        rng = np.random.default_rng([self.layout.number, self.style.number])
        bare = [wall for wall in WALLS if wall not in {run.wall for run in self.layout.runs}]
        for index, wall in enumerate(bare):
            pose = self.layout.wall_pose(wall)
            part = self.scene.world.add_part(f"{wall}_wall", pose.position, pose.yaw_rad)
            middle = (self.layout.width_m if wall == "south" else self.layout.depth_m) / 2
            if index == 0:
                clutter.add_room_door(part, self.style, middle - 0.2)
                clutter.add_picture(part, rng, middle + 0.85)
                clutter.add_clock(part, middle - 1.1, 2.0)
            else:
                room.add_window(part, 1.4, 0.95, 2.15, middle)
                clutter.add_blind(part, self.style, 1.46, 2.2, middle)
