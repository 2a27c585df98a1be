"""Plays a policy as declared, screens every single change on a few episodes, and confirms the best on others.

Among some twenty changes, one will look good by luck. So the test uses only episodes that played no part in the choice.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

from trivet.contract.signature import PolicySignature
from trivet.policies.signatures import names_a_preset
from trivet.runs.execution.jobs import Job, JobResult
from trivet.runs.execution.scheduler import Scheduler, open_scheduler
from trivet.runs.planning.plan import Plan, make_plan
from trivet.workflows.admission import Admit, warn_of_unused
from trivet.workflows.doctor.changes import Change, changes_for
from trivet.workflows.doctor.diagnosis import Diagnosis, Origin, Trial, TrialScore
from trivet.workflows.doctor.inputs import ignored_inputs
from trivet.workflows.doctor.motion import symptoms
from trivet.workflows.doctor.trials import Played, PlayTrial, ReadDeclaration

_EPISODES = 12
_TASKS = 3
_SCREENING_SHARE = 0.25
_FINALISTS = 3
_STRIKING_GAIN = 0.5
"""Once a change gains this much progress, those that have gained none are screened no further."""

Say = Callable[[str], None]


def diagnose(benchmark: str, *, say: Say = lambda text: None, **options: Any) -> Diagnosis:
    """Takes the options of `evaluate`. `say` is told of the work as it goes on."""
    plan = _shortened(make_plan(benchmark, **options))
    warn_of_unused(plan.options)
    alone = plan.workers == 1 and not plan.options.scheduler
    with open_scheduler(plan, in_process=alone) as scheduler:
        return _Examination(plan, scheduler, say).diagnose()


def _shortened(plan: Plan) -> Plan:
    tasks = plan.tasks if plan.options.tasks else plan.tasks[:_TASKS]
    count = plan.options.count or math.ceil(_EPISODES / len(tasks))
    # Workers make their plans from the options.
    options = plan.options.replace(tasks=[task.name for task in tasks], count=count)
    return dataclasses.replace(plan, options=options, tasks=tasks, count=count)


class _Examination:
    def __init__(self, plan: Plan, scheduler: Scheduler, say: Say) -> None:
        self._plan, self._scheduler, self._say = plan, scheduler, say

    def diagnose(self) -> Diagnosis:
        plan, contract = self._plan, self._plan.benchmark.contract
        admitted = self._scheduler.run(Admit())
        found = None if plan.policy_is_built_in else self._scheduler.run(ReadDeclaration())
        jobs = [PlayTrial(each.task, each.index, found.signature_json if found else None) for each in plan.episodes()]
        baseline = self._results("Playing as declared", jobs)
        tasks = ", ".join(task.name for task in plan.tasks)
        diagnosis = Diagnosis(
            f"{admitted.policy_name} on {plan.benchmark.name} ({tasks}), in the {plan.simulator.name} simulator.",
            _score(baseline),
            admitted.notices,
            symptoms(baseline, contract),
        )
        if not found:
            return diagnosis

        signature = PolicySignature.model_validate_json(found.signature_json)
        furthest = max(baseline, key=lambda each: (each.progress, -len(each.replies)))
        ignored = ignored_inputs(signature, furthest, lambda jobs: self._results("Disturbing each input", jobs))
        origin = Origin.PRESET if names_a_preset(plan.options.signature) else Origin.POLICY
        diagnosis = dataclasses.replace(
            diagnosis,
            ignored_inputs=None if ignored is None else [each.label for each in ignored],
            signature=signature,
            origin=origin if found.is_the_policys else Origin.BENCHMARK,
        )
        if diagnosis.healthy:
            return diagnosis
        rows = np.array([row for each in baseline for reply in each.replies for row in reply])
        rows = rows.reshape(-1, signature.action_space.expected_length())
        changes = changes_for(signature, contract, rows, {each.sensor or "" for each in ignored or ()})

        # An episode that succeeds as declared can show no gain. Leaving those to the test only makes it stricter.
        failures = sorted((each for each in baseline if not each.succeeded), key=lambda each: each.episode_index)
        screened = failures[: math.ceil(_SCREENING_SHARE * len(baseline))]
        held_out = [each for each in baseline if not any(each is other for other in screened)]
        trials = self._screen(changes, screened)
        if held_out:
            trials = self._confirm(trials, _score(screened), held_out)
        confirmation = _score(held_out) if held_out else None
        return dataclasses.replace(diagnosis, screening=_score(screened), confirmation=confirmation, trials=trials)

    def _screen(self, changes: Sequence[Change], baseline: Sequence[Played]) -> list[Trial]:
        """The best first, and of equals the one that comes first among `changes`."""
        results: dict[Change, list[Played]] = {change: [] for change in changes}
        for number, declared in enumerate(baseline, 1):
            phase = f"Screening on episode {number} of {len(baseline)}"
            for change, played in self._play(phase, changes, [declared]).items():
                results[change] += played
            gains = {change: _score(results[change]).mean - _score(baseline[:number]).mean for change in changes}
            if max(gains.values(), default=0.0) >= _STRIKING_GAIN:
                changes = [change for change in changes if gains[change] > 0]

        trials = []
        earlier = {"as declared": baseline}
        for change, played in results.items():
            same_as = next((name for name, other in earlier.items() if _begins_as(played, other)), None)
            trials.append(Trial(change, _score(played), same_as=same_as))
            earlier[change.name] = played
        return sorted(trials, key=lambda trial: (-len(trial.screening.progress), *trial.screening.rank))

    def _confirm(self, trials: list[Trial], screening: TrialScore, baseline: Sequence[Played]) -> list[Trial]:
        gains = {
            trial: trial.screening.mean - screening.mean
            for trial in trials
            if not trial.same_as and len(trial.screening.progress) == len(screening.progress)
        }
        # A change with less than half of the best gain is no rival, and would only weaken the test.
        promising = [trial for trial, gain in gains.items() if gain > 0 and 2 * gain >= max(gains.values())]
        finalists = {trial.change: trial for trial in promising[:_FINALISTS]}
        confirmed = []
        for change, played in self._play("Confirming", list(finalists), baseline).items():
            chance = _chance_of_gain([new.progress - old.progress for new, old in zip(played, baseline, strict=True)])
            confirmed.append((_score(played), min(1.0, len(finalists) * chance), finalists[change]))
        confirmed.sort(key=lambda each: each[0].rank)
        return [
            *(dataclasses.replace(trial, confirmation=score, p_value=p_value) for score, p_value, trial in confirmed),
            *(trial for trial in trials if trial.change not in finalists),
        ]

    def _play(self, phase: str, changes: Sequence[Change], baseline: Sequence[Played]) -> dict[Change, list[Played]]:
        """The baseline's episodes under each change. Episode by episode, so that a worker keeps its environment."""
        jobs = [
            PlayTrial(each.task, each.episode_index, change.signature.model_dump_json(), changed=True)
            for each in baseline
            for change in changes
        ]
        played = self._results(phase, jobs)
        return {change: played[place :: len(changes)] for place, change in enumerate(changes)}

    def _results(self, phase: str, jobs: Sequence[Job[JobResult]]) -> list[JobResult]:
        results: list[JobResult] = []
        self._say(f"{phase}: 0 of {len(jobs)} done")
        for result in self._scheduler.results(jobs):
            results.append(result)
            self._say(f"{phase}: {len(results)} of {len(jobs)} done")
        return results


def _chance_of_gain(gains: Sequence[float]) -> float:
    """A one-sided sign-flip test: with no real difference, each pair's gain was as likely to be a loss."""
    if len(gains) < 2:
        return 1.0
    test = stats.permutation_test((gains,), np.mean, permutation_type="samples", alternative="greater", random_state=0)
    return float(test.pvalue)


def _score(played: Sequence[Played]) -> TrialScore:
    return TrialScore(tuple(each.progress for each in played), sum(each.succeeded for each in played))


def _begins_as(played: Sequence[Played], other: Sequence[Played]) -> bool:
    return [each.actions for each in played] == [each.actions for each in other[: len(played)]]
