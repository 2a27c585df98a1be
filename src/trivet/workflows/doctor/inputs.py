"""Finds the inputs that a policy ignores, by playing an episode again with each one disturbed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.workflows.doctor.trials import Played, RecordingPolicy, Rows

_ROUNDING = 1e-6
_REPEATS_WITHIN = 1e-3
"""The most that a reply may differ from itself, on the same observations, for silence to mean anything."""


@dataclass(frozen=True)
class Input:
    label: str
    sensor: str | None = None
    state_keys: tuple[str, ...] = ()
    """With neither a sensor nor these, it is the instruction."""

    def disturb(self, observation: Observation) -> Observation:
        rng = np.random.default_rng(0)
        if self.sensor is not None:
            return dataclasses.replace(observation, sensors=_disturbed(observation.sensors, (self.sensor,), rng))
        if self.state_keys:
            return dataclasses.replace(observation, state=_disturbed(observation.state, self.state_keys, rng))
        return dataclasses.replace(observation, instruction="Turn away and wave at the window.")


def most_episodes(signature: PolicySignature) -> int:
    """That `ignored_inputs` plays."""
    return 1 + len(list(_inputs(signature)))


def ignored_inputs(
    signature: PolicySignature, baseline: Played, results_of: Callable[[Sequence[Job[float]]], list[float]]
) -> list[Input] | None:
    """Those whose disturbance changed no reply in a whole episode. None if the policy does not repeat itself."""
    if not baseline.replies or signature.adapters:
        return None
    signature_json = signature.model_dump_json()
    (noise,) = results_of([LargestChange(signature_json, baseline, None, _REPEATS_WITHIN)])
    if noise > _REPEATS_WITHIN:
        return None
    inputs, enough = list(_inputs(signature)), 3 * noise + _ROUNDING
    changes = results_of([LargestChange(signature_json, baseline, each, enough) for each in inputs])
    return [each for each, change in zip(inputs, changes, strict=True) if change <= enough]


@dataclass(frozen=True)
class LargestChange(Job[float]):
    """Gives how far the policy's replies stray from the baseline's. It stops beyond `enough`.

    The policy is asked but the recorded actions are taken, so that it is shown the same observations as before.
    """

    signature_json: str
    baseline: Played
    disturbed: Input | None
    enough: float

    def run(self, context: JobContext) -> float:
        baseline, policy = self.baseline, RecordingPolicy(context, self.signature_json, forgives=True)
        rollout = context.begin(baseline.task, baseline.episode_index)
        policy.reset(rollout.policy_seed)
        policy.actor.begin(rollout.environment, rollout.episode)
        expected, largest = iter(baseline.replies), 0.0
        for action in map(Action, map(np.array, baseline.actions), baseline.kinds):
            try:
                if isinstance(observation := policy.actor.act(), Observation):
                    policy.actor.answer(policy.predict(self._shown(observation)))
                    largest = max(largest, _distance(policy.replies[-1], next(expected, [])))
            except InvalidActionError:
                return math.inf
            if largest > self.enough:
                break
            rollout.replay([action])
        return largest

    def _shown(self, observation: Observation) -> Observation:
        return self.disturbed.disturb(observation) if self.disturbed else observation


def _inputs(signature: PolicySignature) -> Iterator[Input]:
    packed: set[str] = set()
    for vector in signature.state_vectors:
        # The policy is given the fields too, and may read either.
        fields = {part.partition(".")[0] for part in vector.parts}
        packed |= fields
        yield Input(f'state["{vector.name}"]', state_keys=(vector.name, *fields))
    for name in signature.proprioception.declared():
        if name not in packed:
            yield Input(f'state["{name}"]', state_keys=(name,))
    for camera in signature.cameras:
        yield Input(f'sensors["{camera.name}"]', sensor=camera.name)
    if signature.instruction:
        yield Input("instruction")


def _disturbed(
    arrays: Mapping[str, NDArray[Any]], names: tuple[str, ...], rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    def disturb(array: NDArray[Any]) -> NDArray[Any]:
        if array.dtype.kind == "f":
            return array + rng.normal(0.0, 0.3, array.shape).astype(array.dtype)
        return rng.integers(0, 256, array.shape).astype(array.dtype)

    return {name: disturb(array) if name in names else array for name, array in arrays.items()}


def _distance(reply: Rows, other: Rows) -> float:
    a, b = np.array(reply), np.array(other)
    if a.shape != b.shape or (np.isfinite(a) != np.isfinite(b)).any():
        return math.inf
    return float(np.abs(a[np.isfinite(a)] - b[np.isfinite(b)]).max(initial=0.0))
