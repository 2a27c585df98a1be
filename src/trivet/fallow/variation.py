"""Puts the model back as it was compiled, and draws an episode's small variations from there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from trivet.fallow.physics.mass_properties import MassProperties, write_mass_properties
from trivet.fallow.station.world import StationWorld
from trivet.robots.panda import PADS

POSITION_SPREAD_M = 0.008
MASS_SPREAD = FRICTION_SPREAD = LIGHT_SPREAD = 0.1

EPISODE_ARRAYS = (
    *("body_mass", "body_ipos", "body_iquat", "body_inertia"),
    *("geom_friction", "dof_frictionloss", "qpos_spring"),
)
"""The model's physical arrays that change within or between episodes."""


def restore(compiled: mujoco.MjModel, world: StationWorld) -> None:
    for name in EPISODE_ARRAYS:
        getattr(world.model, name)[:] = getattr(compiled, name)
    copy_lights(compiled, world.model)
    mujoco.mj_resetData(world.model, world.data)


def copy_lights(source: mujoco.MjModel, target: mujoco.MjModel, gain: float = 1.0) -> None:
    for part in ("ambient", "diffuse", "specular"):
        getattr(target, f"light_{part}")[:] = gain * getattr(source, f"light_{part}")
        setattr(target.vis.headlight, part, gain * getattr(source.vis.headlight, part))


def vary(world: StationWorld, objects: Sequence[str], rng: np.random.Generator) -> dict[str, Any]:
    """Vary a world that has just been restored, and return all that was drawn."""
    model = world.model

    def factor(spread: float) -> float:
        return rng.uniform(1 - spread, 1 + spread)

    drawn: dict[str, Any] = {"objects": {}, "friction_factors": {}, "light_factor": factor(LIGHT_SPREAD)}
    copy_lights(model, model, drawn["light_factor"])

    masses = {}
    for name in objects:
        body, offset_m = model.body(name), rng.uniform(-POSITION_SPREAD_M, POSITION_SPREAD_M, 2)
        mass_factor = factor(MASS_SPREAD)
        world.data.joint(name).qpos[:2] += offset_m
        masses[body.id] = MassProperties.of_body(model, body.id).with_mass(body.mass[0] * mass_factor)
        mass_kg = masses[body.id].mass_kg
        drawn["objects"][name] = {"offset_m": offset_m.tolist(), "mass_factor": mass_factor, "mass_kg": mass_kg}

    surfaces = {name: world.contacts.geoms(name) for name in objects}
    surfaces["pads"] = np.any([world.contacts.geoms(pad) for pad in PADS], axis=0)
    surfaces["station"] = ~np.any(list(surfaces.values()), axis=0)
    for name, geoms in surfaces.items():
        drawn["friction_factors"][name] = factor(FRICTION_SPREAD)
        model.geom_friction[geoms] *= drawn["friction_factors"][name]
    model.dof_frictionloss *= drawn["friction_factors"]["station"]

    write_mass_properties(model, mujoco.MjData(model), masses)
    return drawn
