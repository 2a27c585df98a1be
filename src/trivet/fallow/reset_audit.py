"""Proves that a reset leaves nothing of what came before, by comparing it with one in a station never yet used."""

from __future__ import annotations

import hashlib
from typing import Any

import mujoco
import numpy as np

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, hash_state
from trivet.contract.errors import SimulatorError
from trivet.contract.values import Action
from trivet.fallow.actions import EE_POSE
from trivet.fallow.environment import FallowEnvironment
from trivet.fallow.station.kitchen import on_worktop
from trivet.fallow.tasks.task import FallowTask
from trivet.sim.engines import BUILTIN
from trivet.tasks.conditions.memory import remembering_among

_PROBE = Action(np.array([*on_worktop(0.4, 0.1, 0.45), 1, 0, 0, 0, 0.5]), EE_POSE)
_PROBE_STEPS = 4
_MODEL_ARRAYS = {
    "mass, centre of mass and inertia": ("body_mass", "body_ipos", "body_iquat", "body_inertia"),
    "friction": ("geom_friction", "dof_frictionloss"),
    "lights": ("light_ambient", "light_diffuse", "light_specular"),
    "passive controls": ("qpos_spring",),
}


def open_environment(
    compiled: mujoco.MjModel, task: type[FallowTask], options: SimulatorOptions, sim: str = BUILTIN
) -> FallowEnvironment:
    """One that audits each of its resets, if the options ask for that."""
    return (_AuditedEnvironment if options.audit_reset else FallowEnvironment)(compiled, task, options, sim)


class _AuditedEnvironment(FallowEnvironment):
    def reset(self, episode: EpisodeId) -> None:
        """Raises `SimulatorError`, naming what leaked."""
        options = self.options
        self.options = options.replace(sensors=False, record_images=False)
        try:
            unused = FallowEnvironment(self.compiled, type(self.task), self.options, self.sim)
            unused.reset(episode)
            expected = _fingerprints(unused)
            super().reset(episode.replace(seed=episode.derive_seed("dirt")))
            dirty(self, episode.generator("dirt"))
            super().reset(episode)
            found = _fingerprints(self)
        finally:
            self.options = options
        if leaks := [name for name in expected if found[name] != expected[name]]:
            raise SimulatorError(f"The reset of {self.task.name} did not restore: {'; '.join(leaks)}.")
        super().reset(episode)
        self.reset_audit = {"passed": True, "compared": list(expected)}


def dirty(environment: FallowEnvironment, rng: np.random.Generator) -> None:
    """Leave the station as no episode could: every joint moved, every varied property wrong, every queue in use."""
    model, data, task = environment.world.model, environment.world.data, environment.task
    for _ in range(_PROBE_STEPS):
        environment.step(_PROBE)
    mujoco.mj_integratePos(model, data.qpos, rng.uniform(0.5, 1.5, model.nv), 1.0)
    for _ in range(_PROBE_STEPS):  # The task's models now find the jug tipped, the drawer out and the button in.
        task.step()
    for condition in remembering_among(environment.goal.success):
        condition.memory = dict.fromkeys(condition.memory, 1000)
    for array in (data.qvel, data.ctrl, data.qacc_warmstart, data.qfrc_applied, data.xfrc_applied):
        array[:] = rng.uniform(-1, 1, array.shape)
    properties = [getattr(model, name) for names in _MODEL_ARRAYS.values() for name in names]
    for array in (*properties, model.vis.headlight.ambient, *environment.world.robot.targets):
        array += rng.uniform(0.01, 0.1, array.shape)


def _fingerprints(environment: FallowEnvironment) -> dict[str, Any]:
    """Of an environment that has just been reset."""
    model, data = environment.world.model, environment.world.data
    whole_model = np.zeros(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, whole_model)
    found: dict[str, Any] = {
        label: hash_state(*(getattr(model, name) for name in names)) for label, names in _MODEL_ARRAYS.items()
    }
    found |= {
        "the rest of the model": hashlib.sha256(whole_model.data).hexdigest(),
        "joints, poses and velocities": hash_state(data.qpos, data.qvel),
        "drive targets and applied forces": hash_state(
            *environment.world.robot.targets, data.ctrl, data.qfrc_applied, data.xfrc_applied
        ),
        "thermal, liquid and control state": environment.task.state(),
        "scoring": environment.task.carrying_state(),
        "camera queues": [stream.state() for stream in environment.cameras.values()],
    }
    for _ in range(_PROBE_STEPS):
        environment.step(_PROBE)
    return found | {"the first steps": environment.evidence().final_hash}
