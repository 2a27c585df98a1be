"""Plays RoboCasa365's episodes for the benchmarks, in either simulator."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

import numpy as np

from trivet.catalog.registry import find_benchmark, find_simulator
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.values import Action
from trivet.robocasa365.contract import CONTRACT
from trivet.robocasa365.official.simulator import OfficialSettings

CAMERAS = [camera.name for camera in CONTRACT.cameras]
ROBOCASA_PYTHON = Path(
    os.environ.get("TRIVET_ROBOCASA_PYTHON") or Path(__file__).parents[1] / ".venv-robocasa/bin/python"
)


def episode(task: str, index: int = 0, seed: int = 0) -> EpisodeId:
    return EpisodeId(task=task, split="pretrain", seed=seed, index=index)


def opened(simulator: str, renderer: str, task: str) -> contextlib.closing[Environment]:
    options = SimulatorOptions(renderer=renderer, settings=OfficialSettings(robocasa_python=ROBOCASA_PYTHON))
    return contextlib.closing(find_simulator(find_benchmark("robocasa365"), simulator).open(task, options))


def moving_action(step: int) -> np.ndarray:
    """Waves the arm while the base backs off, returns and turns, so that no camera ever sees the same thing twice."""
    arm = 0.4 * np.sin(step / 3 + np.arange(6))
    forward, turn = (0.45 if step // 8 % 2 else -0.45), (0.35 if (step + 3) // 6 % 2 else -0.35)
    return np.array([*arm, step // 12 % 2, forward, 0, turn, 0, 0])


def images(environment: Environment) -> np.ndarray:
    sensors = environment.observe(CAMERAS).sensors
    return np.array([sensors[name] for name in CAMERAS])


def expert_actions(
    environment: Environment, which: EpisodeId, simulator: str = "robocasa", most_steps: int = 400
) -> list[np.ndarray]:
    """Those of the simulator's expert, until the episode ends."""
    environment.reset(which)
    expert, actions = find_simulator(find_benchmark("robocasa365"), simulator).expert(environment), []
    while len(actions) < most_steps and isinstance(action := expert(), Action):
        actions.append(action.values)
        if environment.step(action):
            break
    return actions
