"""Plays an episode's recorded actions again, and compares what happens with the record."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from trivet.contract.environment import Environment, EpisodeId, Outcome, Verdict
from trivet.contract.errors import TrivetError
from trivet.contract.values import Action
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import Actor
from trivet.runs.rollout.episode import TIMEOUT, run_episode
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import Series
from trivet.runs.storage.records import Episode
from trivet.tasks.reasons import failure_reason


def reset_as_recorded(environment: Environment, episode: Episode) -> None:
    environment.reset(episode.id)
    require_recorded(episode, "start", environment.evidence().start_hash, episode.start_hash)


def require_recorded(episode: Episode, moment: str, found_hash: str, recorded_hash: str) -> None:
    if found_hash != recorded_hash:
        raise TrivetError(
            f"{episode.task} {episode.index} does not {moment} here as it was recorded, so pictures of it would "
            "mislead. Use the run's source.zip, and the package versions in its manifest."
        )


class _Playback(Actor):
    def __init__(self, actions: Iterable[Action], afterwards: Verdict) -> None:
        self._actions, self._afterwards = iter(actions), afterwards

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        pass

    def act(self) -> Action | Verdict:
        return next(self._actions, self._afterwards)


def resimulate(plan: Plan, environment: Environment, episode: Episode, series: Series) -> list[str]:
    """How the repeat differs from the record. Empty if it does not."""
    # Actions end early without the simulator's verdict only where the policy's next was refused or the expert gave up.
    gave_up = episode.ending not in (TIMEOUT.reason, Outcome.SUCCESS)
    afterwards = Verdict(outcome=Outcome.POLICY_FAILURE, reason=episode.ending if gave_up else "out_of_actions")
    actor = _Playback(recorded_actions(series, plan.benchmark.contract), afterwards)
    rollout = run_episode(environment, actor, episode.id, plan.max_steps(episode.task))
    evidence = rollout.evidence
    repeat = {
        "start_hash": evidence.start_hash,
        "steps": len(rollout.actions),
        "final_hash": evidence.final_hash,
        "outcome": rollout.verdict.outcome,
        "ending": rollout.verdict.reason or rollout.verdict.outcome,
        "reason": failure_reason(rollout.verdict, evidence.events, plan.stages(episode.task)),
        "progress": evidence.progress,
    }
    differences = [
        f"{name} is {str(found)[:24]}, not {str(getattr(episode, name))[:24]}"
        for name, found in repeat.items()
        if found != getattr(episode, name)
    ]
    if differences:
        return differences
    if tuple(evidence.events) != episode.events:
        differences.append("the events differ")
    # Videos and plots are drawn from these.
    return differences + [
        f"the series {name!r} differs"
        for name, values in evidence.series.items()
        if name in series and name != "actions" and not np.array_equal(values, series[name], equal_nan=True)
    ]
