"""What every task shares: the room, the units with their one working drawer, the pedestal and the cameras."""

from __future__ import annotations

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from trivet.fallow.contract import BASE_POSITION_M
from trivet.fallow.physics.estimates import estimate
from trivet.kitchen import room
from trivet.kitchen.fixtures import cabinets, fronts
from trivet.kitchen.fixtures.counters import WORKTOP_DEPTH_M, WORKTOP_HEIGHT_M, Counter
from trivet.kitchen.fixtures.fixture import Site
from trivet.kitchen.geometry import materials, shapes
from trivet.kitchen.geometry.mesh import unit
from trivet.kitchen.objects.catalogue import make_object
from trivet.kitchen.parts import Part, Scene
from trivet.kitchen.sampling.spreads import Dynamics
from trivet.kitchen.sampling.style import Style, numbered_style
from trivet.signatures import FALLOW_FIELDS_OF_VIEW_DEG
from trivet.sim.pose import Array, Pose

WORKTOP = "worktop"
DRAWER = "drawer_tray"
"""Both the sliding body and its joint, which is 0 when shut. It slides along its own -y."""
DRAWER_KNOB = "drawer_knob"
"""A site in the middle of the knob."""
SURFACE_FRICTION = estimate("worktop", "friction", 0.5, "1", "Of every surface in the station")
WALL_AHEAD_M = 1.04
"""From the robot's base to the wall behind the worktop."""
DRAWER_LEFT_M = -0.48

STYLE = dataclasses.replace(
    numbered_style(0),
    lower_fronts=materials.paint((0.36, 0.47, 0.42)),
    upper_fronts=materials.paint((0.92, 0.9, 0.84)),
    front_shape="shaker",
    handle_shape="knob",
    hardware=materials.Material((0.82, 0.66, 0.34), specular=0.8, shininess=0.5),
    worktop=materials.marble((0.95, 0.93, 0.89)),
    backsplash=materials.tiles((0.9, 0.89, 0.84), (0.7, 0.69, 0.66), 0.18, brick=True),
    wall=materials.paint((0.9, 0.86, 0.78)),
    floor=materials.planks((0.76, 0.57, 0.37)),
    timber=materials.wood((0.76, 0.57, 0.37)),
    warmth=0.3,
    brightness=1.0,
)

_FACING_ROBOT_RAD = -math.pi / 2
_UNIT_M = 0.5
_UNITS_LEFT_M = DRAWER_LEFT_M + _UNIT_M * np.arange(-2, 5)
_ROOM_M = (4.0, _UNIT_M * len(_UNITS_LEFT_M))
_CLUTTER = (
    ("kettle", 2, 0.88, 0.7, 2.2),
    ("pot", 3, 0.84, 1.1, 1.2),
    ("wine", 0, 0.97, -0.44, 0.0),
    ("syrup", 1, 0.96, -0.35, 0.0),
    ("shaker", 0, 0.97, -0.27, 0.0),
    ("cutting_board", 0, 0.88, -0.74, 1.5),
    ("cereal", 0, 0.96, -1.1, 1.5),
)
"""Category, instance, metres ahead and to the left, and yaw. All stand out of the way, and are fixed."""


def on_worktop(ahead_m: float, left_m: float, up_m: float = 0.0) -> Array:
    """The world position of a point that is measured from the robot's base and the worktop's surface."""
    return np.array([BASE_POSITION_M[0] + ahead_m, BASE_POSITION_M[1] + left_m, WORKTOP_HEIGHT_M + up_m])


def add_kitchen(scene: Scene, style: Style) -> None:
    room.add_room(scene, style, *_ROOM_M)
    for name in (room.FLOOR, room.WALLS):
        scene.spec.body(name).pos = _on_floor(WALL_AHEAD_M - _ROOM_M[0], _UNITS_LEFT_M[0] - _UNIT_M / 2)
    middle = _on_floor(WALL_AHEAD_M - WORKTOP_DEPTH_M / 2, _UNITS_LEFT_M.mean())
    Counter(Site(scene, WORKTOP, Pose.at(middle, _FACING_ROBOT_RAD)), style, _ROOM_M[1])
    # In their frame x runs to the robot's right, and y = 0 is the wall.
    for name, add in (("floor_units", _add_floor_units), ("wall_units", _add_wall)):
        add(scene.world.add_part(name, _on_floor(WALL_AHEAD_M, 0), _FACING_ROBOT_RAD), style)
    _add_drawer(scene, style)
    _add_pedestal(scene)
    _add_clutter(scene)
    _add_camera(
        scene, "fixed", on_worktop(0.08, -0.98, 0.72), on_worktop(0.52, -0.12, 0.04), FALLOW_FIELDS_OF_VIEW_DEG["fixed"]
    )
    _add_camera(scene, "overview", on_worktop(-0.5, -1.42, 0.85), on_worktop(0.46, -0.06, 0.16), 42)


def _on_floor(ahead_m: float, left_m: float) -> Array:
    return on_worktop(ahead_m, left_m, -WORKTOP_HEIGHT_M)


def _add_floor_units(units: Part, style: Style) -> None:
    depth, top, plinth = cabinets.UNIT_DEPTH_M, cabinets.UNIT_HEIGHT_M, cabinets.PLINTH_M
    door_top = top - cabinets.DRAWER_HEIGHT_M
    cabinets.add_plinth(units, _ROOM_M[1], -_UNITS_LEFT_M.mean(), -depth / 2)
    for left in _UNITS_LEFT_M:
        carcass_top = door_top if left == DRAWER_LEFT_M else top
        size, at = (_UNIT_M, depth, carcass_top - plinth), (-left, -depth / 2, (carcass_top + plinth) / 2)
        units.slab(size, at, materials.paint((0.12, 0.14, 0.13)))
        _add_fixed_front(units, style, style.lower_fronts, -left, -depth, plinth, door_top, (0.2, door_top - 0.07))
        if left != DRAWER_LEFT_M:
            _add_fixed_front(units, style, style.lower_fronts, -left, -depth, door_top, top, (0, (door_top + top) / 2))


def _add_wall(units: Part, style: Style) -> None:
    depth, bottom = cabinets.WALL_UNIT_DEPTH_M, cabinets.WALL_UNIT_UNDERSIDE_M
    top = bottom + cabinets.WALL_UNIT_HEIGHT_M
    tiles = (
        (_ROOM_M[1], 0.008, bottom - WORKTOP_HEIGHT_M),
        (-_UNITS_LEFT_M.mean(), -0.004, (bottom + WORKTOP_HEIGHT_M) / 2),
    )
    units.show(shapes.box(*tiles), style.backsplash)
    room.add_window(units, 1.2, bottom + 0.015, top - 0.05, -_UNITS_LEFT_M[3])
    for left in (*_UNITS_LEFT_M[:2], *_UNITS_LEFT_M[5:]):
        units.slab((_UNIT_M, depth, top - bottom), (-left, -depth / 2, (top + bottom) / 2), style.upper_fronts)
        cabinets.add_reveal(units, _UNIT_M, top - bottom, (-left, -depth - 0.001, (top + bottom) / 2))
        _add_fixed_front(units, style, style.upper_fronts, -left, -depth, bottom, top, (0.2, bottom + 0.07))


def _add_fixed_front(
    units: Part,
    style: Style,
    finish: materials.Material,
    x: float,
    y: float,
    bottom: float,
    top: float,
    knob_xz: tuple[float, float],
) -> None:
    fronts.add_front(units, style, finish, _UNIT_M, top - bottom, (x, y, (top + bottom) / 2))
    fronts.add_cabinet_handle(units, style, (x + knob_xz[0], y, knob_xz[1]), upright=False)


def _add_drawer(scene: Scene, style: Style) -> None:
    at = _on_floor(WALL_AHEAD_M - cabinets.UNIT_DEPTH_M / 2, DRAWER_LEFT_M)
    at[2] = cabinets.UNIT_HEIGHT_M - cabinets.DRAWER_HEIGHT_M
    runners = 0.75 * cabinets.UNIT_DEPTH_M, Dynamics(mass_kg=2.0, damping=8.0, frictionloss=2.5)
    drawer = cabinets.Drawer(Site(scene, "drawer", Pose.at(at, _FACING_ROBOT_RAD)), style, _UNIT_M, runners=runners)
    scene.spec.body(DRAWER).add_site(name=DRAWER_KNOB, pos=drawer.runner.handle.position, group=4)


def _add_pedestal(scene: Scene) -> None:
    x, y, height = BASE_POSITION_M
    pedestal, dark = scene.world.add_part("pedestal", (x - 0.03, y, 0)), materials.plastic((0.2, 0.21, 0.23))
    pedestal.slab((0.46, 0.46, 0.03), (0, 0, 0.015), dark, 0.008)
    pedestal.slab((0.2, 0.18, height - 0.05), (0, 0, height / 2), materials.metal(), 0.015)
    pedestal.slab((0.28, 0.24, 0.024), (0, 0, height - 0.013), dark, 0.006)


def _add_clutter(scene: Scene) -> None:
    for index, (category, instance, ahead_m, left_m, yaw_rad) in enumerate(_CLUTTER):
        thing = make_object(category, instance)
        part = scene.world.add_part(f"clutter_{index}", on_worktop(ahead_m, left_m), yaw_rad)
        for mesh, material in thing.visuals:
            part.show(mesh, material)
        part.collide_box(thing.size_m, thing.bounds_m.mean(axis=0))


def _add_camera(scene: Scene, name: str, at: Array, toward: ArrayLike, fovy_deg: float) -> None:
    forward = unit(np.asarray(toward) - at)
    right = unit(np.cross(forward, (0, 0, 1)))
    scene.spec.worldbody.add_camera(name=name, pos=at, xyaxes=[*right, *np.cross(right, forward)], fovy=fovy_deg)
