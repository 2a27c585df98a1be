"""Plays a policy as declared, notes what is odd about it, and searches for the single change that helps."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.policies.signatures import names_a_preset
from trivet.runs.execution.capacity import require_room
from trivet.runs.execution.jobs import Job, JobResult
from trivet.runs.execution.scheduler import Scheduler, open_scheduler
from trivet.runs.planning.plan import Plan, make_plan
from trivet.workflows.admission import Admit, warn_of_unused
from trivet.workflows.doctor import familiarity
from trivet.workflows.doctor.changes import Change, changes_for
from trivet.workflows.doctor.diagnosis import Diagnosis, Origin, Trial, TrialScore
from trivet.workflows.doctor.estimates import Attempt, Prior
from trivet.workflows.doctor.inputs import ignored_inputs, most_episodes
from trivet.workflows.doctor.motion import symptoms
from trivet.workflows.doctor.search import DECLARED, Request, Search
from trivet.workflows.doctor.trials import Played, PlayTrial, ReadDeclaration

_EPISODES = 12
_TASKS = 3
_BUDGET_FOR_EACH = 25
"""The default budget, for each of the episodes that are first played as declared."""
_STARTS = 8
"""How many are compared with the training statistics."""

Say = Callable[[str], None]


def diagnose(benchmark: str, *, budget: int | None = None, say: Say = lambda text: None, **options: Any) -> Diagnosis:
    """Takes the options of `evaluate`. It plays at most `budget` episodes, and `say` is told of the work as it goes."""
    plan = plan_examination(benchmark, **options)
    warn_of_unused(plan.options)
    alone = plan.layout.slots == 1 and not plan.options.scheduler and not plan.layout.is_hosted
    with open_scheduler(plan, in_process=alone) as scheduler:
        return Examination(plan, scheduler, budget, say).diagnose()


def plan_examination(benchmark: str, **options: Any) -> Plan:
    """Its episodes are those that are first played as declared."""
    plan = make_plan(benchmark, **options)
    tasks = plan.tasks if plan.options.tasks else plan.tasks[:_TASKS]
    count = plan.options.count or math.ceil(_EPISODES / len(tasks))
    # Workers make their plans from the options.
    shortened = plan.options.replace(tasks=[task.name for task in tasks], count=count)
    return dataclasses.replace(plan, options=shortened, tasks=tasks, count=count)


class Examination:
    def __init__(
        self, plan: Plan, scheduler: Scheduler, budget: int | None = None, say: Say = lambda text: None
    ) -> None:
        self._plan, self._scheduler, self._say = plan, scheduler, say
        self._first = len(plan.tasks) * plan.count
        self._budget, self._spent = _BUDGET_FOR_EACH * self._first if budget is None else budget, 0
        if self._budget < self._first:
            raise UsageError(
                f"--budget {budget} does not cover the {self._first} episodes that are first played as declared. "
                "Raise it, or lower --count."
            )

    def diagnose(self) -> Diagnosis:
        return dataclasses.replace(self._examine(), spent=self._spent)

    def _examine(self) -> Diagnosis:
        plan, contract = self._plan, self._plan.benchmark.contract
        admitted = self._scheduler.run(Admit())
        require_room(plan, self._scheduler.run)
        found = None if plan.policy_is_built_in else self._scheduler.run(ReadDeclaration())
        requests = [(DECLARED, number) for number in range(self._first)]
        baseline = self._play("Playing as declared", [found.signature_json if found else None], requests)
        tasks = ", ".join(task.name for task in plan.tasks)
        diagnosis = Diagnosis(
            f"{admitted.policy_name} on {plan.benchmark.name} ({tasks}), in the {plan.simulator.name} simulator.",
            TrialScore.of(each.attempt for each in baseline),
            admitted.notices,
            symptoms(baseline, contract),
            self._budget,
        )
        if not found:
            return diagnosis

        signature, ignored = PolicySignature.model_validate_json(found.signature_json), None
        if self._spent + most_episodes(signature) <= self._budget:
            furthest = max(baseline, key=lambda each: (each.progress, -len(each.replies)))
            ignored = ignored_inputs(signature, furthest, lambda jobs: self._episodes("Disturbing each input", jobs))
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
        return self._search(diagnosis, signature, changes, [each.attempt for each in baseline])

    def _search(
        self, diagnosis: Diagnosis, signature: PolicySignature, changes: Sequence[Change], baseline: Sequence[Attempt]
    ) -> Diagnosis:
        signatures = [each.model_dump_json() for each in (signature, *(change.signature for change in changes))]
        reliefs, strange = [0.0] * len(changes), []
        if familiarity.has_statistics(signature):
            jobs = [familiarity.MeasureDeviations(*self._episode(number), signatures) for number in range(_STARTS)]
            self._say("Comparing the inputs with their training statistics")
            declared, *changed = zip(*self._scheduler.results(jobs), strict=True)
            reliefs = [familiarity.surprise(declared) - familiarity.surprise(each) for each in changed]
            by_name = {change.name: relief for change, relief in zip(changes, reliefs, strict=True)}
            strange = list(familiarity.strange_inputs(declared, by_name))

        def play(requests: Sequence[Request]) -> list[Attempt]:
            return [each.attempt for each in self._play("Trying changes", signatures, requests)]

        priors = [
            Prior(each.family, familiarity.expected_gain(relief), each.only_camera)
            for each, relief in zip(changes, reliefs, strict=True)
        ]
        search = Search(baseline, priors, len(self._plan.tasks), play)
        search.run(self._budget - self._spent)
        tested = {episode for test in search.tests.values() for episode in test.pairs}
        screening, confirmation = _scores(search.attempts[DECLARED], tested)
        return dataclasses.replace(
            diagnosis,
            symptoms=[*diagnosis.symptoms, *strange],
            screening=screening,
            confirmation=confirmation,
            trials=_trials(search, changes),
        )

    def _episode(self, number: int) -> tuple[str, int]:
        index, place = divmod(number, len(self._plan.tasks))
        return self._plan.tasks[place].name, index

    def _play(self, phase: str, signatures: Sequence[str | None], requests: Sequence[Request]) -> list[Played]:
        # Task by task, so that a worker keeps its environment.
        ordered = sorted(requests, key=lambda request: self._episode(request[1]))
        jobs = [PlayTrial(*self._episode(n), signatures[which], changed=which != DECLARED) for which, n in ordered]
        played = dict(zip(ordered, self._episodes(phase, jobs), strict=True))
        return [played[request] for request in requests]

    def _episodes(self, phase: str, jobs: Sequence[Job[JobResult]]) -> list[JobResult]:
        results: list[JobResult] = []
        self._say(f"{phase}: {self._spent} of at most {self._budget} episodes played")
        for result in self._scheduler.results(jobs):
            results.append(result)
            self._spent += 1
            self._say(f"{phase}: {self._spent} of at most {self._budget} episodes played")
        return results


def _scores(attempts: dict[int, Attempt], tested: set[int]) -> tuple[TrialScore | None, TrialScore | None]:
    """Outside the tests, and in them."""
    groups = ([each for n, each in sorted(attempts.items()) if (n in tested) == wanted] for wanted in (False, True))
    screening, confirmation = (TrialScore.of(group) if group else None for group in groups)
    return screening, confirmation


def _trials(search: Search, changes: Sequence[Change]) -> list[Trial]:
    """The cure first, if there is one, and then by their estimates."""
    names, trials = ["as declared", *(change.name for change in changes)], []
    gains, contenders = search.estimates.gains_over(search.best)[0], search.contenders()
    for number in sorted(range(1, len(names)), key=lambda n: (n != search.best, n in search.twins, -gains[n])):
        test = search.tests.get(number)
        twin = DECLARED if search.episodes_alike(number, DECLARED) else search.twins.get(number)
        screening, confirmation = _scores(search.attempts[number], set(test.pairs if test else ()))
        if screening:
            same_as = None if twin is None else names[twin]
            lead = float(gains[number]) if number in contenders else None
            trials.append(Trial(changes[number - 1], screening, confirmation, test, same_as, lead))
    return trials
