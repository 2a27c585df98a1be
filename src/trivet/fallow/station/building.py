"""Puts a task's whole scene together."""

from __future__ import annotations

import mujoco

from trivet.fallow.station.kitchen import DRAWER, STYLE, SURFACE_FRICTION, WORKTOP, add_kitchen
from trivet.fallow.station.robot import add_robot
from trivet.fallow.tasks.task import FallowTask
from trivet.kitchen.parts import Scene
from trivet.kitchen.room import WALLS
from trivet.kitchen.sampling.style import Style

OUT_OF_REACH = (
    ("link0", "link1"),
    *((f"link{number}", f"link{number + 2}") for number in range(5)),
    *((body, f"link{number}") for body in (WALLS, "wall_units") for number in range(1, 7)),
    *((DRAWER, body) for body in (WALLS, WORKTOP, "floor_units")),
)
"""Bodies that can never touch. Not testing them saves a quarter of the time that finding contacts takes."""


def build_spec(task: type[FallowTask]) -> mujoco.MjSpec:
    return furnished_scene(task, STYLE).finish()


def furnished_scene(task: type[FallowTask], style: Style) -> Scene:
    scene = Scene()
    scene.spec.modelname = f"fallow_{task.name}"
    # Of two surfaces, MuJoCo takes the rougher, so its default of 1 would hide the objects' own friction.
    scene.spec.default.geom.friction[0] = SURFACE_FRICTION
    add_robot(scene.spec)
    add_kitchen(scene, style)
    task.furnish(scene)
    for first, second in OUT_OF_REACH:
        scene.spec.add_exclude(bodyname1=first, bodyname2=second)
    return scene


_COMPILED: dict[type[FallowTask], mujoco.MjModel] = {}


def built_in_model(task: type[FallowTask]) -> mujoco.MjModel:
    """Shared, so copy it before changing it."""
    if task not in _COMPILED:
        _COMPILED[task] = build_spec(task).compile()
    return _COMPILED[task]
