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

from trivet.contract.environment import EpisodeId, hash_state
from trivet.runs.actors import make_actor
from trivet.runs.plan import Plan, make_plan
from trivet.workflows.doctor.changes import Change, changes_for
from trivet.workflows.doctor.diagnosis import Diagnosis, Score, Trial
from trivet.workflows.doctor.inputs import ignored_inputs
from trivet.workflows.doctor.motion import symptoms
from trivet.workflows.doctor.patient import Patient, Played
from trivet.workflows.live import open_live

_EPISODES = 12
_TASKS = 3
_SCREENING_SHARE = 0.25
_FINALISTS = 3

Say = Callable[[str], None]


def diagnose(benchmark: str, *, say: Say = lambda text: None, **options: Any) -> Diagnosis:
    """Takes the options of `evaluate`. `say` is told of each episode as it begins."""
    plan = _shortened(make_plan(benchmark, **options))
    contract, episodes = plan.benchmark.contract, list(plan.episodes())
    with open_live(plan) as live:
        patient = Patient(live, live.policy, episodes[0]) if live.policy else None
        baseline = {}
        for number, episode in enumerate(episodes, 1):
            say(f"As declared: episode {number} of {len(episodes)}")
            baseline[episode] = (
                patient.play(episode) if patient else Played(live.play(episode, lambda: make_actor(plan, None)), [])
            )
        played = list(baseline.values())
        diagnosis = Diagnosis(_score(played), live.notices, symptoms([each.rollout for each in played], contract))
        if patient is None or live.policy is None:
            return diagnosis

        say("Disturbing each input")
        ignored = ignored_inputs(patient, max(played, key=lambda each: (each.progress, -len(each.replies))))
        diagnosis = dataclasses.replace(
            diagnosis,
            ignored_inputs=None if ignored is None else [each.label for each in ignored],
            signature=patient.signature,
            signature_is_declared=live.policy.signature is not None,
        )
        if diagnosis.healthy:
            return diagnosis
        rows = [
            np.empty((0, patient.signature.action_space.expected_length())),
            *(r for p in played for r in p.replies),
        ]
        changes = changes_for(
            patient.signature, contract, np.concatenate(rows), {each.sensor or "" for each in ignored or ()}
        )

        # An episode that succeeds as declared can show no gain. Leaving those to the test only makes it stricter.
        failures = [episode for episode in plan.episodes(interleaved=True) if not baseline[episode].rollout.succeeded]
        chosen = failures[: math.ceil(_SCREENING_SHARE * len(episodes))]
        screened = [baseline[episode] for episode in episodes if episode in chosen]
        held_out = [baseline[episode] for episode in episodes if episode not in chosen]
        trials = _screen(patient, changes, screened, say)
        if held_out:
            trials = _confirm(patient, trials, _score(screened), held_out, say)
        confirmation = _score(held_out) if held_out else None
        return dataclasses.replace(diagnosis, screening=_score(screened), confirmation=confirmation, trials=trials)


def _shortened(plan: Plan) -> Plan:
    tasks = plan.tasks if plan.options.tasks else plan.tasks[:_TASKS]
    return dataclasses.replace(plan, tasks=tasks, count=plan.options.count or math.ceil(_EPISODES / len(tasks)))


def _screen(patient: Patient, changes: Sequence[Change], baseline: Sequence[Played], say: Say) -> list[Trial]:
    """The best first, and of equals the one that comes first among `changes`."""
    first_to_act = {_fingerprint(baseline): "as declared"}
    trials = []
    for change, played in _play_all(patient, changes, [each.rollout.episode for each in baseline], "Screening", say):
        first = first_to_act.setdefault(_fingerprint(played), change.name)
        trials.append(Trial(change, _score(played), same_as=None if first == change.name else first))
    return sorted(trials, key=lambda trial: (-trial.screening.mean, -trial.screening.successes))


def _confirm(
    patient: Patient, trials: list[Trial], screening: Score, baseline: Sequence[Played], say: Say
) -> list[Trial]:
    promising = [trial for trial in trials if trial.screening.mean > screening.mean and not trial.same_as]
    finalists = {trial.change: trial for trial in promising[:_FINALISTS]}
    confirmed = []
    for change, played in _play_all(
        patient, list(finalists), [each.rollout.episode for each in baseline], "Confirming", say
    ):
        gains = [new.progress - old.progress for new, old in zip(played, baseline, strict=True)]
        p_value = min(1.0, len(finalists) * _chance_of_gain(gains))
        confirmed.append((_score(played), p_value, finalists[change]))
    confirmed.sort(key=lambda each: (-each[0].mean, -each[0].successes))
    return [
        *(dataclasses.replace(trial, confirmation=score, p_value=p_value) for score, p_value, trial in confirmed),
        *(trial for trial in trials if trial.change not in finalists),
    ]


def _play_all(
    patient: Patient, changes: Sequence[Change], episodes: Sequence[EpisodeId], stage: str, say: Say
) -> list[tuple[Change, list[Played]]]:
    """Episode by episode, so that each task's environment is built once."""
    results: dict[Change, list[Played]] = {change: [] for change in changes}
    for number, episode in enumerate(episodes, 1):
        for change, played in results.items():
            say(f"{stage}: episode {number} of {len(episodes)}, {change.name}")
            played.append(patient.play(episode, change.signature))
    return list(results.items())


def _chance_of_gain(gains: Sequence[float]) -> float:
    """A one-sided sign-flip test: with no real difference, each pair's gain was as likely to be a loss."""
    if len(gains) < 2:
        return 1.0
    test = stats.permutation_test((gains,), np.mean, permutation_type="samples", alternative="greater", random_state=0)
    return float(test.pvalue)


def _score(played: Sequence[Played]) -> Score:
    return Score(tuple(each.progress for each in played), sum(each.rollout.succeeded for each in played))


def _fingerprint(played: Sequence[Played]) -> str:
    return hash_state(*(np.array([action.values for action in each.rollout.actions]) for each in played))
