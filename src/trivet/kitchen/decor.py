"""What a kitchen has for its looks alone: shadows, cornices, lamps and a rug. Nothing here is solid."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from trivet.kitchen import shadows
from trivet.kitchen.fixtures.cabinets import (
    UNIT_DEPTH_M,
    WALL_UNIT_DEPTH_M,
    WALL_UNIT_HEIGHT_M,
    WALL_UNIT_UNDERSIDE_M,
    OpenShelves,
    TallUnit,
)
from trivet.kitchen.fixtures.counters import WORKTOP_DEPTH_M, WORKTOP_HEIGHT_M, Counter, DiningCounter, Stool
from trivet.kitchen.fixtures.fixture import Fixture
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Hood
from trivet.kitchen.geometry import materials, shapes
from trivet.kitchen.geometry.mesh import Mesh
from trivet.kitchen.parts import Scene
from trivet.kitchen.room import HEIGHT_M
from trivet.kitchen.sampling.layout import WALLS, CabinetRun, Layout
from trivet.kitchen.sampling.style import Style, choose
from trivet.sim.pose import Pose, rotation_about

_UNITS_TOP_M = WALL_UNIT_UNDERSIDE_M + WALL_UNIT_HEIGHT_M
_LAMPS_FROM_M = 2.12
"""Above the robot's cameras, even with its torso raised."""
_BULB = materials.glow((1.0, 0.97, 0.88))
_DOWNLIGHT = shapes.lathe([(0, -0.006), (0.055, -0.006), (0.06, 0)], 10)
_SHADES = [
    shapes.lathe(profile, 14)
    for profile in (
        [(0.15, 0), (0.135, 0.07), (0.085, 0.13), (0.025, 0.15), (0.02, 0.19), (0.004, 0.19)],
        [(0.15, 0), (0.025, 0.14), (0.025, 0.2), (0.004, 0.2)],
        [(0.15, 0), (0.15, 0.16), (0.004, 0.16)],
    )
]
_OPENING = shapes.lathe([(0, 0), (0.15, 0)], 14)
_RUGS = [(0.72, 0.4, 0.32), (0.42, 0.52, 0.64), (0.98, 0.96, 0.9), (0.45, 0.58, 0.5), (0.36, 0.37, 0.4)]


def decorate(scene: Scene, layout: Layout, style: Style, fixtures: Sequence[Fixture]) -> None:
    _shade_room(scene, layout)
    for run in layout.runs:
        _decorate_run(scene, layout.wall_pose(run.wall), run, style)
    rng = style.generator("decor")
    rug, shade = materials.woven(choose(rng, _RUGS)), choose(rng, _SHADES)
    has_rug, finish = rng.random() < 0.7, choose(rng, [style.hardware, materials.BLACK_PLASTIC, style.accent])
    for fixture in fixtures:
        _shade_fixture(scene, fixture)
        if isinstance(fixture, Sink) and has_rug:
            scene.world.show(_placed(shapes.box((1.5, 0.6, 0.0006), (0, -0.75, 0)), fixture.pose), rug)
        elif isinstance(fixture, DiningCounter):
            for x in (-0.27, 0.27):
                at = fixture.pose.apply((x * fixture.size[0], 0, _LAMPS_FROM_M))
                scene.world.show(shade.moved(at), finish)
                scene.world.show(_OPENING.moved(at), _BULB)
                drop = HEIGHT_M - _LAMPS_FROM_M
                scene.world.show(shapes.box((0.008, 0.008, drop - 0.1), (*at[:2], HEIGHT_M - drop / 2 + 0.05)), finish)


def _placed(mesh: Mesh, pose: Pose) -> Mesh:
    return mesh.turned("z", pose.yaw_rad).moved(pose.position)


def _shade_room(scene: Scene, layout: Layout) -> None:
    size = layout.width_m, layout.depth_m
    middle = np.array([*size, 0]) / 2
    shadows.add_rim(scene, Pose.at(middle), size, 0.45, 0.35)
    ceiling = Pose(middle + np.array([0, 0, HEIGHT_M]), rotation_about((math.pi, 0, 0)))
    shadows.add_rim(scene, ceiling, size, 0.9, 0.27)
    for wall, length in zip(WALLS, size * 2, strict=True):
        shadows.add_rim(
            scene, shadows.on_wall(layout.wall_pose(wall), length / 2, HEIGHT_M / 2), (length, HEIGHT_M), 0.5, 0.22
        )


def _decorate_run(scene: Scene, wall: Pose, run: CabinetRun, style: Style) -> None:
    length = sum(slot.width_m for slot in run.slots)
    footprint = wall.advanced((run.start_m + length / 2, -0.26, 0))
    shadows.add_halo(scene, footprint, (length, 0.52), 0.42, 0.9)
    for x in run.start_m + np.arange(0.9, length - 0.5, 1.2):
        scene.world.show(_DOWNLIGHT.moved(wall.apply((x, -UNIT_DEPTH_M - 0.45, HEIGHT_M))), _BULB)
    for left, right in _wall_units(run):
        middle, width = (left + right) / 2, right - left
        plane = shadows.on_wall(wall, middle, WALL_UNIT_UNDERSIDE_M + WALL_UNIT_HEIGHT_M / 2)
        shadows.add_halo(scene, plane, (width, WALL_UNIT_HEIGHT_M), 0.24, 0.55)
        steps = [(0.0, 0.05)] if style.front_shape == "slab" else [(0.006, 0.05), (0.024, 0.075)]
        for (out, top), bottom in zip(steps, (0.002, 0.05), strict=False):
            size = width + 2 * out, WALL_UNIT_DEPTH_M + 0.02 + out, top - bottom
            cornice = shapes.box(size, (middle, -size[1] / 2, _UNITS_TOP_M + (top + bottom) / 2))
            scene.world.show(_placed(cornice, wall), style.upper_fronts)


def _wall_units(run: CabinetRun) -> Iterator[tuple[float, float]]:
    """Where each unbroken row starts and ends along the wall."""
    left = run.start_m
    for hung, group in itertools.groupby(run.slots, lambda slot: slot.above in ("cabinet", "microwave", "blank")):
        slots = list(group)
        right = left + sum(slot.width_m for slot in slots)
        if hung:  # A side run's units carry on into the corner.
            before, after = (WORKTOP_DEPTH_M * (slot.unit == "filler") for slot in (slots[0], slots[-1]))
            yield left - before * (run.wall == "east"), right + after * (run.wall == "west")
        left = right


def _shade_fixture(scene: Scene, fixture: Fixture) -> None:
    (width, depth, height), pose = fixture.size, fixture.pose
    wall = pose.advanced((0, depth / 2, 0))
    if isinstance(fixture, DiningCounter):
        shadows.add_halo(scene, pose, (width - 0.1, depth - 0.2), 0.42, 0.7)
    elif isinstance(fixture, Counter):
        shadows.add_halo(scene, shadows.on_wall(wall, 0, height / 2), (width, height), 0.1, 0.3)
        behind = wall.advanced((0, 0.05, WORKTOP_HEIGHT_M))
        shadows.add_halo(scene, behind, (max(width - 0.24, 0), 0.1), 0.12, 0.35)
    elif isinstance(fixture, Stool):
        shadows.add_halo(scene, pose, (0.1, 0.1), 0.28, 0.4)
    elif isinstance(fixture, Fridge | TallUnit):
        shadows.add_halo(scene, pose, (width, depth), 0.2, 0.6)
        shadows.add_halo(scene, shadows.on_wall(wall.advanced((0, 0.02, 0)), 0, height / 2), (width, height), 0.25, 0.5)
    elif isinstance(fixture, Hood):
        shadows.add_halo(scene, shadows.on_wall(wall, 0, 0), (width - 0.2, 0.05), 0.3, 0.5)
        shadows.add_halo(scene, shadows.on_wall(wall, 0, height / 2 + 0.1), (0.28, height - 0.2), 0.14, 0.35)
    elif isinstance(fixture, OpenShelves):
        for region in fixture.regions:
            plane = shadows.on_wall(wall, 0, region.box.pose.position[2] - 0.06)
            shadows.add_halo(scene, plane, (width - 0.15, 0.05), 0.13, 0.4)
