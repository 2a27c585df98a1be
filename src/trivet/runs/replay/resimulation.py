"""Plays an episode's recorded actions again, and compares what happens with the record."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trivet.contract.environment import Environment, Outcome, Verdict
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.rollout.episode import TIMEOUT
from trivet.runs.rollout.lead_in import require_recorded
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import EpisodeFiles, decode_series
from trivet.runs.storage.records import Episode
from trivet.tasks.reasons import failure_reason


def reset_as_recorded(environment: Environment, episode: Episode) -> None:
    environment.reset(episode.scene)
    require_recorded(episode, "start", holds=environment.evidence().start_hash == episode.start_hash)


@dataclass(frozen=True)
class CheckSimulator(Job[None]):
    """Raises `UsageError` if the simulator cannot run the plan here."""

    def run(self, context: JobContext) -> None:
        plan = context.plan
        plan.simulator.prepare([task.name for task in plan.tasks], plan.simulator_options)


@dataclass(frozen=True)
class Resimulate(Job[list[str]]):
    """Gives how the repeat differs from the record, which is nothing if all is well."""

    files: EpisodeFiles
    with_diagnosis: bool
    """Whether to compare events, progress and the reason too, which a later release may measure better."""

    def run(self, context: JobContext) -> list[str]:
        plan, episode, series = context.plan, self.files.episode, decode_series(self.files.series)
        rollout = context.begin(episode.task, episode.scene.index)
        rollout.replay(recorded_actions(series, plan.benchmark.contract))
        # Actions end before any verdict only where the policy's next was refused or the expert gave up.
        gave_up = episode.ending not in (TIMEOUT.reason, Outcome.SUCCESS)
        afterwards = Verdict(outcome=Outcome.POLICY_FAILURE, reason=episode.ending if gave_up else "out_of_actions")
        rollout.verdict = rollout.verdict or afterwards
        result = rollout.result()
        evidence = result.evidence
        repeat: dict[str, object] = {
            "start_hash": evidence.start_hash,
            "steps": len(result.actions),
            "final_hash": evidence.final_hash,
            "outcome": result.verdict.outcome,
            "ending": result.verdict.reason or result.verdict.outcome,
        }
        if self.with_diagnosis:
            repeat["reason"] = failure_reason(result.verdict, evidence.events, plan.stages(episode.task))
            repeat["progress"] = evidence.progress
        differences = [
            f"{name} is {str(found)[:24]}, not {str(getattr(episode, name))[:24]}"
            for name, found in repeat.items()
            if found != getattr(episode, name)
        ]
        if differences:
            return differences
        if self.with_diagnosis and tuple(evidence.events) != episode.events:
            differences.append("the events differ")
        # Videos and plots are drawn from these.
        return differences + [
            f"the series {name!r} differs"
            for name, values in evidence.series.items()
            if name in series and name != "actions" and not np.array_equal(values, series[name], equal_nan=True)
        ]
