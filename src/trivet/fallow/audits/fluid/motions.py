"""The motions of the jug that both models of water are put through, and what the pouring model makes of them."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Verdict
from trivet.fallow.audits.benches import station_model
from trivet.fallow.contract import SPLITS, STEP_SECONDS
from trivet.fallow.environment import FallowEnvironment
from trivet.fallow.expert.baseline import expert_steps
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.tasks.pour import JUG, RECEIVER, PourTask
from trivet.kitchen.objects.cavity import Cavity
from trivet.sim.pose import Array, Pose, rotation_about

WATER_KG = 0.35
HELD_DEG = (55, 65, 75)
_HOLD_SECONDS, _START_DEG, _FIRST_DEG_S, _LATER_DEG_S = 2.0, 35, 6, 20


class Motion(NamedTuple):
    """The jug's pose on each control step. The receiver stands still."""

    jug: list[Pose]
    receiver: Pose
    water_kg: float


class Poured(NamedTuple):
    """Grams on each step of a motion."""

    in_jug: Array
    delivered: Array


def tipping() -> tuple[Motion, list[int]]:
    """Slowly past the brim, about the lip, and then held at each of `HELD_DEG`. Also the step that ends each hold."""
    tilts_deg = [float(_START_DEG)]
    ends: list[int] = []
    for held in HELD_DEG:
        steps = round((held - tilts_deg[-1]) / (_LATER_DEG_S if ends else _FIRST_DEG_S) / STEP_SECONDS)
        tilts_deg += [*np.linspace(tilts_deg[-1], held, steps + 1)[1:], *[held] * round(_HOLD_SECONDS / STEP_SECONDS)]
        ends.append(len(tilts_deg) - 1)
    from_lip = -JUG.cavity.radius_m, 0, -JUG.cavity.rim_m
    lips = (Pose(np.array([0, 0, 0.15]), rotation_about((0, tilt, 0))) for tilt in np.radians(tilts_deg))
    return Motion([lip.advanced(from_lip) for lip in lips], Pose.at((1, 0, 0)), WATER_KG), ends


def experts_pour() -> Motion:
    """In the first episode of the task, from when the jug begins to tip until it is nearly upright again."""
    environment = FallowEnvironment(station_model(PourTask.name), PourTask, SimulatorOptions(renderer="raster"))
    environment.reset(EpisodeId(task=PourTask.name, split=SPLITS[0], seed=0, index=0))
    world, poses = environment.world, []
    for action in expert_steps(environment):
        if isinstance(action, Verdict) or environment.step(action):
            break
        poses.append(world.pose(JUG.name))
    tilts_deg = np.array([pose.tilt_deg for pose in poses])
    first, last = np.flatnonzero(tilts_deg > 1)[0] - 2, np.flatnonzero(tilts_deg > 30)[-1]
    return Motion(poses[first:last], world.pose(RECEIVER.name), environment.evidence().configuration["fill_kg"])


def by_the_pouring_model(motion: Motion, jug_cavity: Cavity) -> Poured:
    model = station_model(PourTask.name)
    data = mujoco.MjData(model)
    jug, pouring = data.joint(JUG.name), Pouring(model, data, JUG.name, jug_cavity, RECEIVER.name, RECEIVER.cavity)
    data.joint(RECEIVER.name).qpos = [*motion.receiver.position, *motion.receiver.quat_wxyz]
    jug.qpos = [*motion.jug[0].position, *motion.jug[0].quat_wxyz]
    pouring.reset(motion.water_kg, 20.0)
    rows = []
    for pose in motion.jug:
        before = data.qpos.copy()
        jug.qpos = [*pose.position, *pose.quat_wxyz]
        mujoco.mj_differentiatePos(model, data.qvel, STEP_SECONDS, before, data.qpos)
        pouring.step(STEP_SECONDS)
        rows.append((pouring.jug.water_kg, pouring.delivered_kg))
    return Poured(*1000 * np.transpose(rows))
