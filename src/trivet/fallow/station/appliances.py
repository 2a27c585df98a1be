"""The worktop oven and the hob. Both have the world's axes, so their fronts face -x."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from trivet.fallow.physics.estimates import estimate
from trivet.fallow.physics.oven import BUTTON_JOINT, DIAL_JOINT, DIAL_LIMIT_RAD, SETTINGS_C, dial_angle_rad
from trivet.kitchen.geometry import materials, shapes
from trivet.kitchen.parts import Part, Scene

OVEN, RACK, HOB = "oven", "oven_rack", "hob"
"""The rack's origin is in the middle of its top."""
DOOR, DIAL, BUTTON = "oven_door", "oven_dial", "oven_button"
"""Each names a body and its joint. Dial and button have their origins on the fascia, and z pointing into it."""
FASCIA = "oven_fascia"
POWER_LAMP, ELEMENT_GLOW = "oven_power_lamp", "oven_element_glow"

DOOR_OPEN_RAD = math.radians(100)
DOOR_SIZE_M = (0.02, 0.4, 0.27)
"""From the hinge at the origin, the door extends toward -x, -y and +z."""
DIAL_HEIGHT_M, BUTTON_HEIGHT_M = 0.028, 0.012
HOB_HEIGHT_M = 0.006

_DOOR_MASS_KG = estimate("oven", "door_mass", 1.2, "kg", "Of the glazed door")
_DOOR_FRICTION = estimate("oven", "door_friction", 0.3, "N m", "Dry friction of the hinge")
_DOOR_DAMPING = estimate("oven", "door_damping", 0.3, "N m s/rad", "Of the hinge")
_DEPTH_M, _WIDTH_M, _FLOOR_M, _CEILING_M, _FASCIA_M, _TOP_M, _WALL_M = 0.31, 0.4, 0.03, 0.27, 0.29, 0.365, 0.02
_CASE, _LINING = materials.plastic((0.9, 0.87, 0.78)), materials.paint((0.3, 0.3, 0.32))
_BLACK, _STEEL = materials.plastic((0.12, 0.12, 0.13)), materials.metal()


def add_hob(scene: Scene, at: ArrayLike) -> None:
    """A glass plate with one ring."""
    hob = scene.world.add_part(HOB, at)
    hob.slab((0.34, 0.3, HOB_HEIGHT_M), (0, 0, HOB_HEIGHT_M / 2), materials.ceramic((0.08, 0.08, 0.09)), 0.002)
    marking, z = materials.paint((0.7, 0.7, 0.7)), HOB_HEIGHT_M + 0.0003
    for radius in (0.07, 0.125):
        hob.show(shapes.lathe([(radius + 0.003, z), (radius, z)], 32), marking)
    for y in (-0.11, -0.085, 0.085, 0.11):
        hob.show(shapes.box((0.012, 0.012, 0.0006), (-0.15, y, HOB_HEIGHT_M)), marking)


def add_oven(scene: Scene, at: ArrayLike) -> None:
    """`at` is on the worktop, under the middle of the opening."""
    oven = scene.world.add_part(OVEN, at)
    _add_case(oven)
    _add_rack(oven)
    _add_door(oven)
    _add_controls(oven)


def _add_case(oven: Part) -> None:
    x, height, z = _DEPTH_M / 2, _CEILING_M - _FLOOR_M, (_CEILING_M + _FLOOR_M) / 2
    oven.slab((_DEPTH_M, _WIDTH_M, _FLOOR_M - 0.008), (x, 0, _FLOOR_M / 2 + 0.004), _CASE)
    oven.show(shapes.box((_DEPTH_M - 0.03, _WIDTH_M - 0.03, 0.008), (x, 0, 0.004)), _BLACK)
    oven.slab((_WALL_M, _WIDTH_M - 2 * _WALL_M, height), (_DEPTH_M - _WALL_M / 2, 0, z), _LINING)
    for side in (-1, 1):
        oven.slab((_DEPTH_M, _WALL_M, height), (x, side * (_WIDTH_M - _WALL_M) / 2, z), _CASE)
        oven.show(shapes.box((_DEPTH_M - 0.01, 0.002, height), (x, side * (_WIDTH_M / 2 - _WALL_M), z)), _LINING)
        oven.show(shapes.box((_DEPTH_M - 0.01, _WIDTH_M - 0.04, 0.002), (x, 0, z + side * height / 2)), _LINING)
    slope = _TOP_M - _FASCIA_M
    outline_xz = [(0, _CEILING_M), (_DEPTH_M, _CEILING_M), (_DEPTH_M, _TOP_M), (slope, _TOP_M), (0, _FASCIA_M)]
    top = shapes.prism(outline_xz, _WIDTH_M).turned("x", math.pi / 2).moved((0, _WIDTH_M / 2, 0))
    oven.show(top, _CASE)
    oven.collide_hull(top.vertices)
    loop = [(0.28, -0.12), (0.05, -0.12), (0.05, -0.04), (0.25, -0.04), (0.25, 0.04), (0.05, 0.04), (0.05, 0.12)]
    element = [(*xy, _FLOOR_M + 0.008) for xy in (*loop, (0.28, 0.12))]
    oven.show(shapes.tube(element, 0.003, 5), _BLACK)
    oven.show(shapes.tube(element, 0.0045, 5), materials.glow((1.0, 0.35, 0.08)), ELEMENT_GLOW)


def _add_rack(oven: Part) -> None:
    length, width = _DEPTH_M - _WALL_M - 0.01, _WIDTH_M - 2 * _WALL_M
    rack = oven.add_part(RACK, (0.005 + length / 2, 0, 0.06))
    rack.collide_box((length, width, 0.01), (0, 0, -0.005))
    for y in np.linspace(-0.165, 0.165, 15):
        rack.show(shapes.tube([(-length / 2, y, -0.002), (length / 2, y, -0.002)], 0.002, 5), _STEEL)
    for x in (0.003 - length / 2, length / 2 - 0.003):
        rack.show(shapes.tube([(x, -width / 2, -0.004), (x, width / 2, -0.004)], 0.003, 6), _STEEL)


def _add_door(oven: Part) -> None:
    thickness, width, height = DOOR_SIZE_M
    door = oven.add_part(DOOR, (-0.002, _WIDTH_M / 2, 0.015))
    oven.scene.spec.add_exclude(bodyname1=OVEN, bodyname2=DOOR)
    door.body.add_joint(
        name=DOOR,
        axis=(0, 0, -1),
        range=(0, DOOR_OPEN_RAD + 0.1),
        damping=_DOOR_DAMPING,
        frictionloss=_DOOR_FRICTION,
        armature=0.01,
        solref_limit=(0.0084, 1),
    )
    middle = np.array([-thickness / 2, -width / 2, height / 2])
    door.collide_box(DOOR_SIZE_M, middle)
    door.show(shapes.box((0.004, width - 0.08, height - 0.06), middle), materials.glass((0.3, 0.32, 0.34), 0.4))
    for side in (-1, 1):
        rail, stile = (0, 0, side * (height - 0.035) / 2), (0, side * (width - 0.05) / 2, 0)
        door.show(shapes.box((thickness, width, 0.035), middle + rail, 0.003), _BLACK)
        door.show(shapes.box((thickness, 0.05, height - 0.06), middle + stile, 0.003), _BLACK)
    ends = [(-thickness - 0.04, 0.025 - width, z) for z in (0.05, height - 0.07)]
    posts = [(-thickness, y, z) for _, y, z in ends]
    for start, end in (ends, *zip(ends, posts, strict=True)):
        door.show(shapes.tube([start, end], 0.007, 8), _STEEL)
        door.collide_capsule(0.007, start, end)
    door.weigh(_DOOR_MASS_KG)


def _add_controls(oven: Part) -> None:
    """On a fascia that leans back by 45 degrees. In its frame x is up the slope, y is right and z is inward."""
    half_rise = (_TOP_M - _FASCIA_M) / 2
    fascia = oven.add_part(FASCIA, (half_rise, 0, _FASCIA_M + half_rise))
    fascia.body.quat = (0, math.cos(math.pi / 8), 0, math.sin(math.pi / 8))
    fascia.show(shapes.box((0.09, _WIDTH_M - 0.03, 0.002), bevel=0.0005), _STEEL)
    fascia.show(shapes.cylinder(0.006, 0.004, (0, -0.1, -0.001), segments=12), _BLACK)
    lamp = shapes.cylinder(0.005, 0.006, (0, -0.1, -0.001), segments=12)
    fascia.show(lamp, materials.glow((1.0, 0.25, 0.1)), POWER_LAMP)

    dial_at, button_at = (0, 0.11, 0), (0, -0.04, 0)
    for detent, setting_c in enumerate(SETTINGS_C):  # Ticks lengthen with the temperature.
        tick = shapes.box((0.003 + 0.0012 * detent, 0.003, 0.001), (0.0275 + 0.0006 * detent, 0, -0.0012))
        fascia.show(tick.turned("z", dial_angle_rad(setting_c)).moved(dial_at), _BLACK)
    dial = _add_control(fascia, DIAL, dial_at, 0.021, DIAL_HEIGHT_M, _BLACK)
    dial.show(shapes.box((0.018, 0.004, 0.001), (0.01, 0, -DIAL_HEIGHT_M)), materials.paint((0.95, 0.95, 0.95)))
    dial.body.add_joint(name=DIAL, **DIAL_JOINT)
    button = _add_control(fascia, BUTTON, button_at, 0.016, BUTTON_HEIGHT_M, materials.plastic((0.75, 0.12, 0.1)))
    button.body.add_joint(name=BUTTON, **BUTTON_JOINT)


def _add_control(
    fascia: Part, name: str, at: ArrayLike, radius: float, height: float, finish: materials.Material
) -> Part:
    control = fascia.add_part(name, at)
    control.show(shapes.cylinder(radius, height, (0, 0, -height / 2), 0.002), finish)
    control.collide_cylinder(radius, height, (0, 0, -height / 2))
    control.weigh(0.02)
    fascia.scene.spec.add_exclude(bodyname1=OVEN, bodyname2=name)
    return control


STARTING_JOINTS = {DOOR: DOOR_OPEN_RAD, DIAL: -DIAL_LIMIT_RAD}
"""An episode begins with the door open and the dial at off."""
