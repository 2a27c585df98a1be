"""Has the expert take over a recorded episode."""

from __future__ import annotations

from dataclasses import dataclass, replace

from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.rollout.actors import ExpertActor
from trivet.runs.rollout.episode import RolloutResult, play
from trivet.runs.rollout.lead_in import led_in
from trivet.runs.rollout.recording import record
from trivet.runs.storage.folder import EpisodeFiles, LeadIn
from trivet.runs.storage.records import Episode
from trivet.tasks.reasons import first_mishap, last_advance

_SECONDS_AHEAD = (0.5, 1.5, 4.0)
"""How long before things go wrong the expert takes over. It tries the next if it fails."""
_SECONDS_ADRIFT = 3.0
"""Without a mishap, things are taken to have gone wrong this long after the last advance."""


@dataclass(frozen=True)
class TryExpert(Job[bool]):
    """Whether it succeeds, playing as it would in the first episode of a branch from there."""

    lead_in: LeadIn
    max_steps: int

    def run(self, context: JobContext) -> bool:
        return _take_over(context, self.lead_in, 0, self.max_steps).succeeded


def corrected(context: JobContext, failure: LeadIn) -> EpisodeFiles | None:
    """The record of the expert's recovery, if it makes one. It has a whole horizon, since this is no score."""
    plan, episode = context.plan, failure.files.episode
    contract, task = plan.benchmark.contract, next(each for each in plan.tasks if each.name == episode.task)
    horizon = max(plan.max_steps(task.name), task.horizons[plan.horizon])
    for step in takeover_steps(episode, contract.step_seconds):
        origin = failure.origin.model_copy(update={"step": step})
        result = _take_over(context, replace(failure, origin=origin), episode.index, step + horizon)
        if result.succeeded:
            return record(result, contract, plan.stages(episode.task), origin)
    return None


def takeover_steps(episode: Episode, step_seconds: float) -> list[int]:
    """The latest first."""
    mishap = first_mishap(episode.events)
    wrong = mishap.step if mishap else last_advance(episode.events) + round(_SECONDS_ADRIFT / step_seconds)
    steps = (min(wrong, episode.steps) - max(round(seconds / step_seconds), 1) for seconds in _SECONDS_AHEAD)
    return list(dict.fromkeys(max(step, 0) for step in steps))


def _take_over(context: JobContext, lead_in: LeadIn, index: int, max_steps: int) -> RolloutResult:
    plan, task = context.plan, lead_in.files.episode.task
    rollout, _ = led_in(
        lead_in, context.environment(task), plan.benchmark.contract, plan.episode(task, index), max_steps
    )
    return play(rollout, ExpertActor(plan.simulator, takes_over=True))
