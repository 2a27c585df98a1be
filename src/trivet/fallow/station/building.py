"""Puts a task's whole scene together."""

from __future__ import annotations

import functools

import mujoco

from trivet.fallow.robot.model import add_robot
from trivet.fallow.station.kitchen import SURFACE_FRICTION, add_kitchen
from trivet.fallow.tasks.task import Task
from trivet.kitchen.parts import Scene


def build_spec(task: type[Task]) -> mujoco.MjSpec:
    scene = Scene()
    scene.spec.modelname = f"fallow_{task.name}"
    # Of two surfaces, MuJoCo takes the rougher, so its default of 1 would hide the objects' own friction.
    scene.spec.default.geom.friction[0] = SURFACE_FRICTION
    add_robot(scene.spec)
    add_kitchen(scene)
    task.furnish(scene)
    return scene.finish()


@functools.cache
def built_in_model(task: type[Task]) -> mujoco.MjModel:
    """Shared, so copy it before changing it."""
    return build_spec(task).compile()
