"""One task as a Gymnasium environment."""

from __future__ import annotations

import copy
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet.contract.conventions import Modality
from trivet.contract.environment import EpisodeId, Outcome, Verdict
from trivet.contract.errors import InvalidActionError, UsageError, unknown_name
from trivet.contract.signature import PolicySignature
from trivet.gym.forms import choose_form
from trivet.runs.planning.options import OPTION_NAMES
from trivet.runs.planning.plan import Plan, make_plan

Arrays = dict[str, NDArray[Any]]


class TaskEnv(gymnasium.Env[Any, Any]):
    """It speaks the benchmark's own form, or a signature's. The reward is 1 on success, and otherwise 0.

    Args:
        cameras: The sensors to observe; by default, all. With none, nothing is rendered.
        embodiment: Which of the benchmark's kinds of action `step` takes; by default, its first.
        signature: Instead of those two: the conventions to speak, as for `--signature`. Each step is one action.
        split, sim, renderer, extra_sensors: As for `trivet run`.
        **settings: The simulator's own options.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012 (Gymnasium reads it from the class and from instances)

    def __init__(
        self,
        benchmark: str,
        task: str,
        *,
        cameras: Collection[str] | None = None,
        embodiment: str | None = None,
        signature: str | PolicySignature | None = None,
        split: str | None = None,
        sim: str | None = None,
        renderer: str | None = None,
        extra_sensors: bool = False,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        chosen = {"split": split, "sim": sim, "renderer": renderer, "extra_sensors": extra_sensors}
        plan = plan_environment(benchmark, task, render_mode, chosen | settings)
        contract = plan.benchmark.contract
        self._task, self._split = task, plan.split
        self._form = choose_form(contract, cameras, embodiment, signature)
        self._render_camera = next((each for each in contract.cameras if each.modality is Modality.RGB), None)

        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": round(1 / contract.step_seconds)}
        self.action_space, self.observation_space = self._form.action_space, self._form.observation_space

        plan.simulator.prepare([task], plan.simulator_options)
        self._environment = plan.open(task)
        self._given_seed = 0
        self._episode: EpisodeId | None = None
        self._ended = self._closed = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        """`reset(seed=s, options={"index": i})` starts episode i of `trivet run --seed s`. With neither, a new one."""
        super().reset(seed=seed)
        for name in (options or {}).keys() - {"index"}:
            raise unknown_name("reset option", name, ["index"])
        index = (options or {}).get("index", 0)
        if not isinstance(index, int | np.integer) or index < 0:
            raise UsageError(f"An episode's index is a whole number from 0, not {index!r}.")
        self._given_seed = self._given_seed if seed is None else seed
        # Counting up instead would make the copies in a vector environment, seeded s, s + 1, ..., repeat each other.
        run_seed = int(self.np_random.integers(2**31)) if seed is None and not options else self._given_seed
        episode = EpisodeId(task=self._task, split=self._split, seed=run_seed, index=int(index))
        self._episode = None
        self._environment.reset(episode)
        self._form.begin(self._environment, episode)
        self._episode, self._ended = episode, False
        observation, info = self._observe(None)
        return observation, info | {"seed": episode.seed, "index": episode.index}

    def step(self, action: ArrayLike) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if self._episode is None or self._ended:
            raise gymnasium.error.ResetNeeded("No episode is running. Call reset() first.")
        verdict = self._environment.step(self._form.action(self._accepted(action)))
        self._ended = verdict is not None
        observation, info = self._observe(verdict)
        return observation, float(info["is_success"]), self._ended, False, info

    def render(self) -> Any:
        """What the first colour camera shows."""
        if self.render_mode is None or (camera := self._render_camera) is None:
            return None
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("There is nothing to draw yet. Call reset() first.")
        return np.array(self._environment.observe([camera.name]).sensors.get(camera.name, camera.example()))

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._environment.close()

    def _accepted(self, action: ArrayLike) -> NDArray[np.float64]:
        values = np.array(action, dtype=np.float64)
        if values.shape != self._form.action_space.shape or not np.isfinite(values).all():
            raise InvalidActionError(f"An action is {self._form.action_space.shape[0]} finite numbers, not {values!r}.")
        return values

    def _observe(self, verdict: Verdict | None) -> tuple[Arrays, dict[str, Any]]:
        seen = self._form.observe()
        info: dict[str, Any] = {
            "instruction": seen.instruction or "",
            "time": seen.time,
            "is_success": verdict is not None and verdict.outcome is Outcome.SUCCESS,
        }
        if seen.cameras:
            info["cameras"] = copy.deepcopy(dict(seen.cameras))
        if verdict is not None:
            info |= {"outcome": verdict.outcome.value, "reason": verdict.reason or ""}
        arrays, spaces = {**seen.state, **seen.sensors}, self._form.observation_space
        # A space has fixed keys, so a camera that has delivered nothing yet is black.
        return {
            name: np.array(arrays[name], space.dtype) if name in arrays else np.zeros(space.shape or (), space.dtype)
            for name, space in spaces.items()
        }, info


def plan_environment(benchmark: str, task: str, render_mode: str | None, options: dict[str, Any]) -> Plan:
    if render_mode not in (None, "rgb_array"):
        raise unknown_name("render_mode", render_mode, ["rgb_array"])
    for name in (options.keys() & OPTION_NAMES) - {"split", "sim", "renderer", "extra_sensors"}:
        raise UsageError(f"{name} is an option of a run, and not of an environment.")
    return make_plan(benchmark, policy="zero", tasks=[task], **options)
