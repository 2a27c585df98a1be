"""Refuses a batch that the simulators or the model have no room for, before any of its episodes begins."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from trivet.contract.environment import Environment
from trivet.contract.errors import InvalidActionError, SimulatorError, UsageError
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout

_MARGIN = 1.25
"""Other tasks take more than the first, and a worker grows as it fills its caches."""
_CGROUPS = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Footprint:
    """In bytes."""

    worker: int
    """With one episode, and any process that its simulator has started."""
    further_episode: int
    available: int
    """Once that worker is counted back in."""

    def needed(self, workers: int, slots: int) -> float:
        return _MARGIN * (workers * self.worker + (slots - workers) * self.further_episode)


@dataclass(frozen=True)
class MeasureFootprint(Job[Footprint]):
    @property
    def label(self) -> str:
        return "the trial of the batch"

    def run(self, context: JobContext) -> Footprint:
        plan, layout = context.plan, context.plan.layout
        task = plan.tasks[0].name
        _start_an_episode(context, context.environment(task), 0, asking=layout.is_hosted)
        worker = further = _resident_bytes()
        available = available_bytes() + worker
        if layout.slots > layout.workers:
            with contextlib.closing(plan.open(task)) as second:
                _start_an_episode(context, second, 1 % plan.count, asking=False)
                further = max(_resident_bytes() - worker, 0)
        return Footprint(worker, further, available)


def require_room(plan: Plan, run: Callable[[Job[Footprint]], Footprint]) -> None:
    """Raises `UsageError`, with the size that would fit. `run` is a scheduler's."""
    if plan.options.batch == 1:
        return
    footprint = run(MeasureFootprint())

    def needed(batch: int) -> float:
        layout = replace(plan, options=plan.options.replace(batch=batch)).layout
        return footprint.needed(layout.workers, layout.slots)

    if needed(plan.options.batch) > footprint.available:
        fits = next((size for size in range(plan.options.batch, 1, -1) if needed(size) <= footprint.available), 1)
        raise UsageError(
            f"--batch {plan.options.batch} would take about {needed(plan.options.batch) / 1e9:.1f} GB for its "
            f"simulators, and {footprint.available / 1e9:.1f} GB of memory is free. Use --batch {fits}, which fits."
        )


def available_bytes() -> int:
    """The machine's, or less where a container or a job scheduler sets a limit."""
    found = [psutil.virtual_memory().available]
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = _CGROUPS / controllers / path.lstrip("/")
            found += [_room_in(group) for group in (own, *own.parents) if group.is_relative_to(_CGROUPS)]
    return int(min(found))


def _room_in(group: Path) -> float:
    """Cached files count toward a group's use, but give way, so only what its processes hold is taken off."""
    for limit, held in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):  # Versions 2 and 1.
        with contextlib.suppress(OSError, ValueError, KeyError):
            statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
            return int((group / limit).read_text()) - int(statistics[held])
    return math.inf


def _start_an_episode(context: JobContext, environment: Environment, index: int, *, asking: bool) -> None:
    """The first query that a host is asked makes it try a whole batch, and so shows what the model has room for."""
    assert context.policy
    task = context.plan.tasks[0].name
    with contextlib.suppress(SimulatorError, InvalidActionError):  # The episode itself will report these.
        rollout = Rollout(environment, context.plan.episode(task, index), context.plan.max_steps(task))
        rollout.hand_to(make_actor(context.plan, context.driver))
        if (observation := rollout.advance()) is not None and asking:
            context.policy.reset(rollout.policy_seed)
            context.policy.predict(observation)


def _resident_bytes() -> int:
    own = psutil.Process()
    return int(sum(each.memory_info().rss for each in [own, *own.children(recursive=True)]))
