"""What LeRobot asks of a simulator's module: `env_fns` and `canonical_observation`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from lerobot.sim.integrations.utils import canonical_observation

from trivet.catalog.registry import find_benchmark
from trivet.contract.signature import PolicySignature
from trivet.gym.environment import TaskEnv
from trivet.policies.lerobot.form import state_columns

__all__ = ["canonical_observation", "env_fns"]


def env_fns(
    task: str, n_envs: int, benchmark: str, signature: str, options: dict[str, Any]
) -> dict[str, dict[int, list[Callable[[], gymnasium.Env[Any, Any]]]]]:
    """Each task is a suite of its own, so that LeRobot reports it by name."""
    return {
        name: {0: [functools.partial(LeRobotEnv, benchmark, name, signature, options)] * n_envs}
        for name in task.split(",")
    }


class LeRobotEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A task with LeRobot's keys and attributes."""

    def __init__(self, benchmark: str, task: str, signature: str, options: dict[str, Any]) -> None:
        self._signature = PolicySignature.model_validate_json(signature)
        environment = TaskEnv(benchmark, task, signature=self._signature, **options)
        super().__init__(environment)
        suite = find_benchmark(benchmark)
        self._max_episode_steps = next(each for each in suite.tasks if each.name == task).horizons[suite.horizons[0]]
        self.task = self.task_description = task
        given = environment.observation_space
        assert isinstance(given, spaces.Dict)
        boxes: dict[str, spaces.Space[Any]] = {
            "pixels": spaces.Dict({camera.name: given[camera.name] for camera in self._signature.cameras})
        }
        if width := len(state_columns(self._signature)):
            boxes["agent_pos"] = spaces.Box(-np.inf, np.inf, (width,), np.float32)
        self.observation_space = spaces.Dict(boxes)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        arrays, info = self.env.reset(seed=seed, options=options)
        self.task_description = info["instruction"]
        return self._with_lerobots_keys(arrays), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        arrays, reward, terminated, truncated, info = self.env.step(action)
        return self._with_lerobots_keys(arrays), reward, terminated, truncated, info

    def _with_lerobots_keys(self, arrays: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {"pixels": {camera.name: arrays[camera.name] for camera in self._signature.cameras}}
        if vectors := [arrays[vector.name] for vector in self._signature.state_vectors]:
            found["agent_pos"] = np.concatenate(vectors)
        return found
