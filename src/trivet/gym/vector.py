"""Many copies of one task as a Gymnasium vector environment, in the workers that a batched run uses."""

from __future__ import annotations

import weakref
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from trivet.contract.errors import InvalidActionError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.gym.environment import Arrays, TaskEnv, plan_environment
from trivet.gym.forms import choose_form
from trivet.policies.adapter_modules import adapter_modules, import_adapters
from trivet.policies.signatures import choose_signature
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.executors import Notices
from trivet.runs.execution.jobs import Job, Reply
from trivet.runs.execution.worker_process import COMPACT_HEAP, WorkerProcess
from trivet.runs.planning.layout import count_cores, shares_a_process

MOST_COPIES = 1024


@dataclass(frozen=True)
class OpenCopy(Job[None]):
    cameras: list[str] | None
    embodiment: str | None
    signature: PolicySignature | None
    adapter_modules: list[str]
    render_mode: str | None

    def run(self, context: JobContext) -> None:
        import_adapters(self.adapter_modules)
        plan = context.plan
        options = plan.options.model_dump(include={"split", "sim", "renderer", "extra_sensors"})
        form = {"cameras": self.cameras, "embodiment": self.embodiment, "signature": self.signature}
        given = {**form, **options, **plan.options.settings, "render_mode": self.render_mode}
        context.keep("copy", TaskEnv(plan.benchmark.name, plan.tasks[0].name, **given))


@dataclass(frozen=True)
class CallCopy(Job[Any]):
    method: str
    arguments: dict[str, Any]

    def run(self, context: JobContext) -> Any:
        if "copy" not in context.kept:
            raise UsageError("This environment's worker has died. Make the environment again.")
        return getattr(context.kept["copy"], self.method)(**self.arguments)


class TaskVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gymnasium.make_vec` makes. A copy whose episode has ended is reset by the next `step`.

    Args:
        num_envs: How many copies there are.
        workers: How many processes they are spread over. By default, one for each core.
        max_episode_steps: When an episode is truncated.
        cameras, embodiment, signature, render_mode, **options: As for one environment.
    """

    metadata = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        benchmark: str,
        task: str,
        num_envs: int = 1,
        *,
        workers: int | None = None,
        max_episode_steps: int | None = None,
        cameras: Collection[str] | None = None,
        embodiment: str | None = None,
        signature: str | PolicySignature | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._workers: list[WorkerProcess] = []
        self._end_workers = weakref.finalize(self, _end, self._workers)
        if not 1 <= num_envs <= MOST_COPIES or (workers is not None and workers < 1):
            raise UsageError(f"num_envs is from 1 to {MOST_COPIES}, and workers at least 1.")
        plan = plan_environment(benchmark, task, render_mode, options)
        declared = choose_signature(signature).signature
        form = choose_form(plan.benchmark.contract, cameras, embodiment, declared)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.metadata = {**self.metadata, "render_fps": round(1 / plan.benchmark.contract.step_seconds)}
        self.single_action_space, self.single_observation_space = form.action_space, form.observation_space
        self.action_space = batch_space(form.action_space, num_envs)
        self.observation_space = batch_space(form.observation_space, num_envs)
        self._max_steps = max_episode_steps or plan.max_steps(task)
        self._steps = np.zeros(num_envs, int)
        self._ended: NDArray[np.bool_] | None = None
        """None until the first reset."""

        names = None if cameras is None else [cameras] if isinstance(cameras, str) else list(cameras)
        opening = OpenCopy(names, embodiment, declared, adapter_modules(declared), render_mode)
        processes = (workers or count_cores()) if shares_a_process(plan.simulator, plan.renderer) else num_envs
        self._workers += [
            WorkerProcess(benchmark, plan.options, environment=COMPACT_HEAP) for _ in range(min(processes, num_envs))
        ]
        self._notices = Notices()
        try:
            self._do([opening] * num_envs)
        except BaseException:
            self.close()
            raise

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """One seed s gives the copies s, s + 1, and so on. `options` go to each."""
        if seed is None or isinstance(seed, int | np.integer):
            seed = [None if seed is None else int(seed) + number for number in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise UsageError(f"Give one seed, or one for each of the {self.num_envs} copies, not {len(seed)}.")
        self._ended = None
        results = self._do([CallCopy("reset", {"seed": each, "options": options}) for each in seed])
        self._steps[:], self._ended = 0, np.zeros(self.num_envs, bool)
        observations, infos = zip(*results, strict=True)
        return self._stacked(observations), self._merged(infos)

    def step(self, actions: ArrayLike) -> tuple[Arrays, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if self._ended is None:
            raise gymnasium.error.ResetNeeded("No episode is running. Call reset() first.")
        rows = np.asarray(actions, np.float64)
        if rows.shape != self.action_space.shape or not np.isfinite(rows[~self._ended]).all():
            raise InvalidActionError(f"The actions are finite numbers of shape {self.action_space.shape}: {rows!r}")
        # If any copy fails, the others have moved on without it.
        restarting, self._ended = self._ended, None
        results = self._do(
            [
                CallCopy("reset", {}) if restarts else CallCopy("step", {"action": row})
                for restarts, row in zip(restarting, rows, strict=True)
            ]
        )
        steps = [(each[0], 0.0, False, False, each[1]) if len(each) == 2 else each for each in results]
        observations, rewards, ends, _, infos = zip(*steps, strict=True)
        self._steps = np.where(restarting, 0, self._steps + 1)
        terminated, truncated = np.array(ends), self._steps >= self._max_steps
        self._ended = terminated | truncated
        return self._stacked(observations), np.array(rewards), terminated, truncated, self._merged(infos)

    def render(self) -> tuple[Any, ...] | None:
        return tuple(self._do([CallCopy("render", {})] * self.num_envs)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._end_workers()

    def _do(self, jobs: Sequence[Job[Any]]) -> list[Any]:
        """One for each copy. It waits for them all before it raises any fault, so that no slot is left busy."""
        pending = [
            self._workers[slot % len(self._workers)].submit(job.to_message(), self._notices.show, slot)
            for slot, job in enumerate(jobs)
        ]
        try:
            replies = [Reply.from_message(job, each.result()) for job, each in zip(jobs, pending, strict=True)]
        except KeyboardInterrupt:  # A late reply could be taken for that of the next step.
            self.close()
            raise
        return [reply.result() for reply in replies]

    def _stacked(self, observations: Sequence[Arrays]) -> Arrays:
        return {name: np.stack([each[name] for each in observations]) for name in observations[0]}

    def _merged(self, infos: Sequence[dict[str, Any]]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for number, info in enumerate(infos):
            merged = self._add_info(merged, info, number)
        return merged


def _end(workers: Sequence[WorkerProcess]) -> None:
    for worker in workers:
        worker.dismiss()
    for worker in workers:
        worker.close()
