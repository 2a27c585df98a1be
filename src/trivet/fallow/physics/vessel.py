"""A free body that holds water."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from trivet.fallow.physics.estimates import AMBIENT_C, estimate
from trivet.fallow.physics.liquid import TiltedCavity
from trivet.fallow.physics.mass_properties import Array, MassProperties, cross
from trivet.kitchen.objects.cavity import Cavity
from trivet.sim.pose import rotation_matrix

WATER_DENSITY = estimate("water", "density", 998, "kg/m^3", "Taken as the same at every temperature")
WATER_SPECIFIC_HEAT = estimate("water", "specific_heat", 4182, "J/(kg K)", "Taken as the same at every temperature")
WETTED_TRANSFER = estimate("water", "wall_heat_transfer", 300, "W/(m^2 K)", "Between still water and a wetted wall")
AIR_TRANSFER = estimate("room", "vessel_heat_transfer", 10, "W/(m^2 K)", "From a vessel's outside to the air")
RELEVEL_RAD = math.radians(0.1)
"""Water is levelled again once its vessel has tilted by this much, which spares a resting vessel any work."""


@dataclass
class Packet:
    """Water in flight, in the world's frame."""

    mass_kg: float
    enthalpy_j: float
    """Above water at 0 degrees Celsius."""
    position_m: Array
    velocity_m_s: Array
    missed: bool = False
    """It is below the receiver's rim and outside its wall, so it can only be spilled."""

    def momentum(self) -> Array:
        """Linear, then angular about the world's origin."""
        linear = self.mass_kg * self.velocity_m_s
        return np.concatenate([linear, cross(self.position_m, linear)])


class Vessel:
    """The water moves with the walls as one rigid body, and has a temperature of its own.

    Make it while the model still has the body's dry mass. The body has a free joint and no children.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, body: str | int, cavity: Cavity, specific_heat: float
    ) -> None:
        self.body: int = model.body(body).id
        self.cavity = cavity
        self._specific_heat = specific_heat
        joint = data.joint(model.body_jntadr[self.body])
        self._qpos, self._qvel = joint.qpos, joint.qvel
        self._nominal = MassProperties.of_body(model, self.body)

    def reset(self, water_kg: float, water_c: float, dry_kg: float | None) -> None:
        self.dry = self._nominal.with_mass(self._nominal.mass_kg if dry_kg is None else dry_kg)
        self.water_kg = float(water_kg)
        self.water_enthalpy_j = self.water_kg * WATER_SPECIFIC_HEAT * float(water_c)
        self.wall_c = AMBIENT_C
        self.read_pose()
        self.level_water()

    def read_pose(self) -> None:
        """From `qpos`, since the poses that MuJoCo derives are a physics step old."""
        self.position_m = self._qpos[:3].copy()
        self.world_from_body = rotation_matrix(self._qpos[3:])
        self.tilted = TiltedCavity(self.cavity, self.world_from_body[2])

    @property
    def tilt_rad(self) -> float:
        return math.atan2(self.tilted.sin, self.tilted.cos)

    @property
    def capacity_kg(self) -> float:
        """At the present tilt."""
        return self.tilted.capacity_m3() * WATER_DENSITY

    @property
    def water_c(self) -> float | None:
        return self.water_enthalpy_j / (self.water_kg * WATER_SPECIFIC_HEAT) if self.water_kg else None

    @property
    def wall_capacity_j_per_k(self) -> float:
        return self.dry.mass_kg * self._specific_heat

    @property
    def enthalpy_j(self) -> float:
        return self.water_enthalpy_j + self.wall_capacity_j_per_k * self.wall_c

    def release(self, mass_kg: float, speed_m_s: float) -> Packet:
        """Let water cross the lip, at this speed relative to it."""
        enthalpy = self.water_enthalpy_j * (mass_kg / self.water_kg)
        self.water_kg -= mass_kg
        self.water_enthalpy_j -= enthalpy
        lip = self.tilted.lip_m
        relative = cross(self._qvel[3:], lip) + speed_m_s * self.tilted.outward
        position = self.position_m + self.world_from_body @ lip
        return Packet(mass_kg, enthalpy, position, self._qvel[:3] + self.world_from_body @ relative)

    def receive(self, packet: Packet) -> None:
        self.water_kg += packet.mass_kg
        self.water_enthalpy_j += packet.enthalpy_j

    def exchange_heat(self, seconds: float) -> float:
        """Between water and wall, then wall and air, each solved exactly. Returns the joules lost to the air."""
        radius, wall = self.cavity.radius_m, self.wall_capacity_j_per_k
        floor_area = math.pi * radius**2
        if (water_c := self.water_c) is not None:
            wetted_area = floor_area + 2 * self.water_kg / (WATER_DENSITY * radius)
            in_series = 1 / (1 / wall + 1 / (self.water_kg * WATER_SPECIFIC_HEAT))
            to_wall = _relax(in_series, water_c - self.wall_c, WETTED_TRANSFER * wetted_area, seconds)
            self.water_enthalpy_j -= to_wall
            self.wall_c += to_wall / wall
        outer_area = floor_area + 2 * math.pi * radius * self.cavity.depth_m
        to_air = _relax(wall, self.wall_c - AMBIENT_C, AIR_TRANSFER * outer_area, seconds)
        self.wall_c -= to_air / wall
        return to_air

    def needs_levelling(self) -> bool:
        if self.water_kg != self._levelled_kg:
            return True
        return self.water_kg > 0 and self.world_from_body[2] @ self._levelled_up < math.cos(RELEVEL_RAD)

    def level_water(self) -> None:
        """Find `wet`, the properties of walls and water together, for the present tilt."""
        self._levelled_kg, self._levelled_up = self.water_kg, self.world_from_body[2]
        self.wet = self.dry + self.tilted.mass_properties(self.water_kg, WATER_DENSITY) if self.water_kg else self.dry

    def momentum(self) -> Array:
        """Linear, then angular about the world's origin."""
        rotation, spin = self.world_from_body, self._qvel[3:]
        linear = self.wet.mass_kg * (self._qvel[:3] + rotation @ cross(spin, self.wet.centre_m))
        centre = self.position_m + rotation @ self.wet.centre_m
        return np.concatenate([linear, rotation @ self.wet.inertia_about_centre @ spin + cross(centre, linear)])

    def set_momentum(self, momentum: Array) -> None:
        """A free joint's velocity is that of the body's origin in the world's axes, then its spin in its own."""
        rotation, linear = self.world_from_body, momentum[:3]
        about_centre = momentum[3:] - cross(self.position_m + rotation @ self.wet.centre_m, linear)
        spin = np.asarray(np.linalg.solve(self.wet.inertia_about_centre, about_centre @ rotation), dtype=np.float64)
        self._qvel[:3] = linear / self.wet.mass_kg - rotation @ cross(spin, self.wet.centre_m)
        self._qvel[3:] = spin

    def state(self) -> dict[str, Any]:
        return {"dry_kg": self.dry.mass_kg, "water_kg": self.water_kg, "water_c": self.water_c, "wall_c": self.wall_c}


def _relax(capacity_j_per_k: float, difference_k: float, conductance_w_per_k: float, seconds: float) -> float:
    """The heat that flows as a temperature difference decays."""
    return -capacity_j_per_k * difference_k * math.expm1(-conductance_w_per_k * seconds / capacity_j_per_k)
