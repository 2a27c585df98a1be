"""An official geom as a box or a cylinder in the world, on which the expert looks for holds."""

from __future__ import annotations

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from trivet.robocasa365.official.world import OfficialWorld
from trivet.sim.pose import Array, Pose


@dataclass(frozen=True, eq=False)
class Solid:
    pose: Pose
    halves_m: Array
    is_cylinder: bool = False
    """About its z axis. Any other shape counts as its bounding box."""

    @classmethod
    def of(cls, geom: int, world: OfficialWorld) -> Solid:
        box, kind = world.tree.arrays["geom_aabb"][geom], world.tree.arrays["geom_type"][geom]
        return cls(world.geom_pose(geom).advanced(box[:3]), box[3:], kind == int(mujoco.mjtGeom.mjGEOM_CYLINDER))

    def reach_m(self, direction: Array) -> float:
        """From its middle, along a unit vector."""
        local = direction @ self.pose.rotation
        if self.is_cylinder:
            return float(math.hypot(*local[:2]) * self.halves_m[0] + abs(local[2]) * self.halves_m[2])
        return float(np.abs(local) @ self.halves_m)

    def exit_m(self, point: Array, direction: Array) -> float:
        """How far it is from a point within to the edge of its bounding box, along a unit vector."""
        local, way = (point - self.pose.position) @ self.pose.rotation, direction @ self.pose.rotation
        return float(np.min((self.halves_m - local * np.sign(way)) / np.maximum(np.abs(way), 1e-9)))

    def contains(self, points: Array) -> Array:
        local = np.abs((points - self.pose.position) @ self.pose.rotation)
        if self.is_cylinder:
            local[:, 0] = np.hypot(local[:, 0], local[:, 1])
        return np.asarray((local < self.halves_m).all(axis=1))

    def surface(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points on it and their normals. Half are a fingertip from an edge, where a hand has most room."""
        local = rng.uniform(-1, 1, (count, 3)) * self.halves_m
        near_edge = np.sign(local) * np.maximum(self.halves_m - rng.uniform(0.004, 0.02, (count, 3)), 0)
        local = np.where(rng.random((count, 3)) < 0.5, near_edge, local)
        normals = np.eye(3)[rng.integers(3, size=count)] * rng.choice([-1, 1], (count, 1))
        if self.is_cylinder:
            angles, is_side = rng.uniform(0, math.tau, count), normals[:, 2] == 0
            radial = np.column_stack([np.cos(angles), np.sin(angles)])
            local[:, :2] = radial * self.halves_m[0] * np.where(is_side, 1, rng.random(count))[:, None]
            local[~is_side, 2] = normals[~is_side, 2] * self.halves_m[2]
            normals[is_side, :2] = radial[is_side]
        else:
            local = np.where(normals == 0, local, normals * self.halves_m)
        return self.pose.apply(local), normals @ self.pose.rotation.T
