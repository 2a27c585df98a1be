"""Finds the inputs that a policy ignores, by playing an episode again with each one disturbed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.environment import Environment, EpisodeId, Outcome, Verdict
from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.runs.actors import Actor
from trivet.workflows.doctor.patient import Patient, Played, Tamper

_ROUNDING = 1e-6
_REPEATS_WITHIN = 1e-3
"""The most that a reply may differ from itself, on the same observations, for silence to mean anything."""
_STOP = Verdict(outcome=Outcome.POLICY_FAILURE, reason="probed")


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


def ignored_inputs(patient: Patient, baseline: Played) -> list[Input] | None:
    """Those whose disturbance changed no reply in a whole episode. None if the policy does not repeat itself."""
    if not baseline.replies or patient.signature.adapters:
        return None
    noise = _largest_change(patient, baseline, None, _REPEATS_WITHIN)
    if noise > _REPEATS_WITHIN:
        return None
    enough = 3 * noise + _ROUNDING
    return [
        each
        for each in _inputs(patient.signature)
        if _largest_change(patient, baseline, each.disturb, enough) <= enough
    ]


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


def _largest_change(patient: Patient, baseline: Played, tamper: Tamper | None, enough: float) -> float:
    played = patient.play(
        baseline.rollout.episode, tamper=tamper, direct=lambda actor, replies: _Replay(actor, replies, baseline, enough)
    )
    broke = len(played.replies) < len(baseline.replies)
    return math.inf if broke else max(map(_distance, played.replies, baseline.replies))


def _distance(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    if a.shape != b.shape or (np.isfinite(a) != np.isfinite(b)).any():
        return math.inf
    return float(np.abs(a[np.isfinite(a)] - b[np.isfinite(b)]).max(initial=0.0))


class _Replay(Actor):
    """Asks the policy but takes the recorded actions, so that it is shown the same observations as before."""

    def __init__(self, actor: Actor, replies: list[NDArray[np.float64]], baseline: Played, enough: float) -> None:
        self._actor, self._replies, self._baseline, self._enough = actor, replies, baseline, enough

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._actor.begin(environment, episode)
        self._actions = iter(self._baseline.rollout.actions)

    def act(self) -> Action | Verdict:
        try:
            self._actor.act()
        except InvalidActionError:
            return _STOP
        latest = len(self._replies) - 1
        if latest >= len(self._baseline.replies):
            return _STOP
        if latest >= 0 and _distance(self._replies[latest], self._baseline.replies[latest]) > self._enough:
            return _STOP
        return next(self._actions, _STOP)
