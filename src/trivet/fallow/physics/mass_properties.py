"""Mass, centre of mass and inertia, and the adapter that writes them into a running MuJoCo model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.sim.pose import rotation_matrix

Array = NDArray[np.float64]
_IDENTITY = np.eye(3)


@dataclass(frozen=True, eq=False)
class MassProperties:
    """In the body's axes. The inertia is about the centre of mass, not the body's origin."""

    mass_kg: float
    centre_m: Array
    inertia_about_centre: Array

    @classmethod
    def of_body(cls, model: mujoco.MjModel, body: int) -> Self:
        body_from_principal = rotation_matrix(model.body_iquat[body])
        inertia = body_from_principal * model.body_inertia[body] @ body_from_principal.T
        return cls(float(model.body_mass[body]), model.body_ipos[body].copy(), inertia)

    def inertia_about(self, point_m: Array) -> Array:
        offset = self.centre_m - point_m
        return self.inertia_about_centre + self.mass_kg * (offset @ offset * _IDENTITY - offset[:, None] * offset)

    def with_mass(self, mass_kg: float) -> MassProperties:
        """The same shape at another density."""
        return MassProperties(float(mass_kg), self.centre_m, self.inertia_about_centre * (mass_kg / self.mass_kg))

    def __add__(self, other: MassProperties) -> MassProperties:
        mass = self.mass_kg + other.mass_kg
        centre = (self.mass_kg * self.centre_m + other.mass_kg * other.centre_m) / mass
        return MassProperties(mass, centre, self.inertia_about(centre) + other.inertia_about(centre))


def cross(a: Array, b: Array) -> Array:
    """Ten times quicker than `np.cross` on single vectors."""
    product = np.empty(3)
    mujoco.mju_cross(product, a, b)
    return product


def write_mass_properties(
    model: mujoco.MjModel, scratch: mujoco.MjData, properties_by_body: dict[int, MassProperties]
) -> None:
    """Make bodies move as if compiled with these properties. They must have been compiled with `simple` false.

    `scratch` is overwritten, so it must not be the running simulation's data.
    """
    for body, properties in properties_by_body.items():
        moments, body_from_principal = np.linalg.eigh(properties.inertia_about_centre)
        body_from_principal[:, 2] = cross(body_from_principal[:, 0].copy(), body_from_principal[:, 1].copy())
        model.body_mass[body] = properties.mass_kg
        model.body_ipos[body] = properties.centre_m
        model.body_inertia[body] = moments
        mujoco.mju_mat2Quat(model.body_iquat[body], body_from_principal.ravel())
    # mj_setConst also guesses the scene's extent afresh, which would move the cameras' clipping planes.
    extent, centre = model.stat.extent, model.stat.center.copy()
    mujoco.mj_setConst(model, scratch)
    model.stat.extent, model.stat.center = extent, centre
