"""The objects that a task puts on the station."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.objects.catalogue import make_object
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.sim.pose import Array, rotation_matrix
from trivet.sim.world import MujocoWorld
from trivet.tasks.world import World


@dataclass(frozen=True, eq=False)
class LooseObject:
    """A free body, and where it stands before any variation. By default its handle points at the robot."""

    name: str
    category: str
    position_m: Array
    yaw_rad: float = math.pi
    leeway_m: tuple[tuple[float, float], tuple[float, float]] = ((-0.07, 0.06), (-0.09, 0.09))
    """How far a perturbation may move it, ahead and to the left, and leave it on its support and within reach."""

    @property
    def design(self) -> KitchenObject:
        return make_object(self.category)

    @property
    def cavity(self) -> Cavity:
        assert self.design.cavity, f"A {self.category} is not a vessel."
        return self.design.cavity


class CarriedObject:
    """A loose object as conditions see it. Its outline is that in the compiled scene, which a user can edit."""

    def __init__(self, declared: LooseObject, world: MujocoWorld) -> None:
        self.name, self.radius_m = declared.name, declared.design.horizontal_radius_m
        self.outline_m = _collider_corners(world, declared.name)
        self._grasp_m = declared.design.grasps[0].position_m

    def position(self, world: World) -> Array:
        return world.pose(self.name).position

    def distance_m(self, point: Array, world: World) -> float:
        """To the place where it is meant to be gripped."""
        return math.dist(world.pose(self.name).apply(self._grasp_m), point)


def _collider_corners(world: MujocoWorld, name: str) -> Array:
    """In the body's frame: the vertices of each hull, and the corners of the box round any other shape."""
    model, signs = world.model, np.array(list(itertools.product((-1, 1), repeat=3)))
    corners = []
    for geom in np.flatnonzero(world.contacts.geoms(name) & (model.geom_conaffinity != 0)):
        centre, half = model.geom_aabb[geom].reshape(2, 3)
        points = centre + signs * half
        if (mesh := model.geom_dataid[geom]) >= 0:
            points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        corners.append(points @ rotation_matrix(model.geom_quat[geom]).T + model.geom_pos[geom])
    return np.concatenate(corners)
