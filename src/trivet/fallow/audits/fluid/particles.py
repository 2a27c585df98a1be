"""Water as particles, in cups that move as they are told."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import warp as wp
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from trivet.fallow.audits.fluid import kernels
from trivet.kitchen.objects.cavity import Cavity
from trivet.sim.pose import Array, Pose

DENSITY, GRAVITY = 998.0, 9.81
SOUND_M_S = 7.0
"""Far below water's, which would need tiny steps. A full jug is then squeezed by under 1%."""
_VISCOSITY, _COURANT, _WALL_M = 0.02, 0.45, 0.003
_SUPPORT = 2.2
"""In particles' widths. With 2, the particles lock together, and the fluid sloshes as a jelly would."""
_STEPS_PER_LIST, _LIST_REACH = 10, _SUPPORT + 0.4
"""Neighbours are listed from this many widths around, so the list holds while two particles close at under 0.6 m/s."""


class Particles:
    """It starts in the first cup, as a lattice of this spacing that has yet to settle."""

    def __init__(self, cavities: Sequence[Cavity], poses: Sequence[Pose], water_kg: float, spacing_m: float) -> None:
        self._cavities, self.poses, self.spacing_m = cavities, poses, spacing_m
        count = round(water_kg / (DENSITY * spacing_m**3))
        self.particle_kg = water_kg / count
        self._water = water = kernels.Water()
        water.support_m, water.clearance_m, water.volume_m3 = (
            _SUPPORT * spacing_m,
            0.2 * spacing_m,
            self.particle_kg / DENSITY,
        )
        water.sound_m_s, water.viscosity = SOUND_M_S, _VISCOSITY
        self._cups = wp.array([_cup(each) for each in cavities], dtype=kernels.Cup)
        self._grid = wp.HashGrid(32, 32, 32)
        points = poses[0].apply(_lattice(cavities[0], spacing_m))
        self.positions = points[np.argsort(points[:, 2], kind="stable")[:count]].astype(np.float32)
        self.velocities = np.zeros_like(self.positions)

    def settle(self, gravity: ArrayLike = (0, 0, -GRAVITY)) -> None:
        for drag_per_s in (200.0, 40.0, 40.0, 20.0, 10.0):
            self.advance(0.1, self.poses, gravity, drag_per_s)

    def advance(
        self, seconds: float, to: Sequence[Pose], gravity: ArrayLike = (0, 0, -GRAVITY), drag_per_s: float = 0.0
    ) -> None:
        """Meanwhile the cups move steadily to their new poses."""
        steps, count = math.ceil(seconds * SOUND_M_S / (_COURANT * self.spacing_m)), len(self.positions)
        walls = self._water, self._cups, wp.array(_between(self.poses, to, steps), dtype=wp.transform)
        now = [wp.array(each, dtype=wp.vec3) for each in (self.positions, self.velocities)]
        then = [wp.empty_like(each) for each in now]
        near = wp.empty((count, kernels.MOST_NEIGHBOURS), dtype=int), wp.empty(count, dtype=int)
        pressure = wp.empty(count, dtype=float), wp.empty(count, dtype=wp.vec3)
        forcing, reach_m = (seconds / steps, wp.vec3(*np.asarray(gravity)), drag_per_s), _LIST_REACH * self.spacing_m
        for step in range(steps):
            if step % _STEPS_PER_LIST == 0:
                self._grid.build(now[0], reach_m)
                wp.launch(kernels.list_neighbours, count, [self._grid.id, reach_m, now[0], *near])
            wp.launch(kernels.find_pressure, count, [*walls, step, now[0], *near, *pressure])
            wp.launch(kernels.move, count, [*walls, step, *forcing, *now, *near, *pressure, *then])
            now, then = then, now
        self.poses, self.positions, self.velocities = to, now[0].numpy().copy(), now[1].numpy().copy()

    def drop_all_below(self, height_m: float) -> None:
        kept = self.positions[:, 2] >= height_m
        self.positions, self.velocities = self.positions[kept], self.velocities[kept]

    def kg_in(self, cup: int) -> float:
        """Water that stands above the rim of a tilted cup, and has not yet crossed its wall, is still in it."""
        cavity, local = self._cavities[cup], self.poses[cup].inverse().apply(self.positions)
        top_m = cavity.rim_m + cavity.radius_m / 2 * math.hypot(*self.poses[cup].rotation[:2, 2])
        inside = (np.hypot(local[:, 0], local[:, 1]) < cavity.radius_m) & (local[:, 2] > 0) & (local[:, 2] < top_m)
        return self.particle_kg * int(inside.sum())


def _cup(cavity: Cavity) -> kernels.Cup:
    cup = kernels.Cup()
    cup.radius_m, cup.floor_m, cup.rim_m, cup.wall_m = cavity.radius_m, cavity.floor_m, cavity.rim_m, _WALL_M
    return cup


def _lattice(cavity: Cavity, spacing_m: float) -> Array:
    reach = math.ceil(cavity.radius_m / spacing_m)
    across = (np.arange(-reach, reach) + 0.5) * spacing_m
    along = np.arange(cavity.floor_m + spacing_m / 2, cavity.rim_m, spacing_m)
    points = np.stack(np.meshgrid(across, across, along), axis=-1).reshape(-1, 3)
    return points[np.hypot(points[:, 0], points[:, 1]) < cavity.radius_m - 0.3 * spacing_m]


def _between(start: Sequence[Pose], end: Sequence[Pose], steps: int) -> NDArray[np.float32]:
    """By step and by cup: a position and an xyzw quaternion."""
    shares = np.linspace(0, 1, steps + 1)[:, None]
    paths = []
    for first, last in zip(start, end, strict=True):
        turn = Rotation.from_matrix(last.rotation @ first.rotation.T).as_rotvec()
        turned = Rotation.from_rotvec(shares * turn) * Rotation.from_matrix(first.rotation)
        paths.append(np.hstack([first.position + shares * (last.position - first.position), turned.as_quat()]))
    return np.stack(paths, axis=1).astype(np.float32)
