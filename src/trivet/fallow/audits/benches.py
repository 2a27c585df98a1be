"""Where audits take place: in a task's real scene, or on a bare worktop under the same physics."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping

import mujoco

from trivet.fallow.station.building import built_in_model
from trivet.fallow.station.kitchen import SURFACE_FRICTION
from trivet.fallow.station.robot import add_robot
from trivet.fallow.tasks import TASKS
from trivet.fallow.tasks.task import OBJECT_FRICTION
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.parts import Scene


def station_model(task: str) -> mujoco.MjModel:
    """A copy of the very model that episodes start from."""
    return copy.copy(built_in_model(TASKS[task]))


def bare_worktop(objects: Mapping[str, KitchenObject]) -> mujoco.MjModel:
    """Its surface is at z = 0, and the objects stand in a row along y, starting at the origin."""
    scene = Scene()
    scene.spec.option = _station_options()
    scene.world.collide_box((2, 2, 0.04), (0, 0, -0.02), friction=(SURFACE_FRICTION, 0.005, 0.0001))
    for index, (name, thing) in enumerate(objects.items()):
        for geom in thing.add_to(scene, name, (0, 0.4 * index, 0)).body.geoms:
            geom.friction[0] = OBJECT_FRICTION
    return scene.finish().compile()


@functools.cache
def _station_options() -> mujoco.MjOption:
    spec = mujoco.MjSpec()
    add_robot(spec)
    return spec.option
