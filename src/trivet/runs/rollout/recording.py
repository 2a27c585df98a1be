"""Turns a rollout into the files that record it, and the recorded actions back into actions."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

from trivet.contract.benchmark import Contract
from trivet.contract.environment import Stage
from trivet.contract.values import Action
from trivet.runs.rollout.episode import RolloutResult
from trivet.runs.storage.folder import EpisodeFiles, Series, encode_series
from trivet.runs.storage.records import BranchOrigin, Episode
from trivet.tasks.reasons import failure_reason


def record(
    rollout: RolloutResult, contract: Contract, stages: Sequence[Stage], origin: BranchOrigin | None = None
) -> EpisodeFiles:
    evidence, verdict = rollout.evidence, rollout.verdict
    arrays = {**evidence.series, **action_series(rollout.actions, contract)}
    if rollout.labels:
        labels = [*rollout.actions[: origin.step if origin else 0], *rollout.labels][: len(rollout.actions)]
        arrays["labels"] = action_series(labels, contract)["actions"]
    episode = Episode(
        **rollout.episode.model_dump(),
        outcome=verdict.outcome,
        reason=failure_reason(verdict, evidence.events, stages),
        ending=verdict.reason or verdict.outcome.value,
        detail=verdict.detail,
        steps=len(rollout.actions),
        progress=evidence.progress,
        start_hash=evidence.start_hash,
        base_hash=evidence.base_hash or evidence.start_hash,
        final_hash=evidence.final_hash,
        instruction=evidence.instruction,
        configuration=evidence.configuration,
        initial_state=evidence.initial_state,
        final_state=evidence.final_state,
        events=tuple(evidence.events),
        measurements=evidence.measurements,
        policy_statistics=rollout.statistics,
        origin=origin,
        images={name: hashlib.sha256(data).hexdigest() for name, data in evidence.images.items()},
    )
    series, inputs = rollout.queries.recorded(encode_series(arrays), len(episode.to_bytes()))
    episode = episode.model_copy(update={"policy_inputs": inputs, "series_sha256": hashlib.sha256(series).hexdigest()})
    return EpisodeFiles(episode.sealed().to_bytes(), series, dict(evidence.images))


def recorded_actions(series: Series, contract: Contract, name: str = "actions") -> list[Action]:
    """The actions of an episode's `.npz`, or its `labels`, ready for `Environment.step`."""
    if "action_kinds" not in series:
        return [Action(values) for values in series[name]]
    embodiments = [contract.embodiments[kind] for kind in series["action_kinds"]]
    return [
        Action(values[: embodiment.action.expected_length()], embodiment.name)
        for values, embodiment in zip(series[name], embodiments, strict=True)
    ]


def action_series(actions: Sequence[Action], contract: Contract) -> Series:
    """`actions`, padded with zeros to the widest kind; and where there are several kinds, which one each is."""
    table = np.zeros((len(actions), max(each.action.expected_length() for each in contract.embodiments)))
    for row, action in zip(table, actions, strict=True):
        row[: len(action.values)] = action.values
    names = [embodiment.name for embodiment in contract.embodiments]
    if len(names) == 1:
        return {"actions": table}
    kinds = [names.index(action.kind or names[0]) for action in actions]
    return {"actions": table, "action_kinds": np.array(kinds, dtype=np.uint8)}
