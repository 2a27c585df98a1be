"""Finds the inputs that a policy ignores, by playing an episode again with each one disturbed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.environment import Environment, EpisodeId, Outcome, Verdict
from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.runs.execution.context import JobContext, Message
from trivet.runs.rollout.actors import Actor
from trivet.workflows.doctor.trials import Played, Recorder, Rows, play_with
from trivet.workflows.live import job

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


def ignored_inputs(
    signature: PolicySignature, baseline: Played, results_of: Callable[[Iterable[Message]], list[float]]
) -> list[Input] | None:
    """Those whose disturbance changed no reply in a whole episode. None if the policy does not repeat itself."""
    if not baseline.replies or signature.adapters:
        return None
    common = {"signature": signature.model_dump_json(), "recorded": baseline}
    (noise,) = results_of([job(largest_change, disturbed=None, enough=_REPEATS_WITHIN, **common)])
    if noise > _REPEATS_WITHIN:
        return None
    inputs, enough = list(_inputs(signature)), 3 * noise + _ROUNDING
    changes = results_of(job(largest_change, disturbed=vars(each), enough=enough, **common) for each in inputs)
    return [each for each, change in zip(inputs, changes, strict=True) if change <= enough]


def largest_change(
    host: JobContext, signature: str, recorded: list[Any], disturbed: Message | None, enough: float
) -> float:
    """A worker's job: how far the policy's replies stray from those of a `Played`. It stops beyond `enough`."""
    baseline = Played(*recorded)
    recorder = Recorder(host, signature, forgives=True, tamper=Input(**disturbed).disturb if disturbed else None)
    play_with(host, baseline.task, baseline.episode_index, _Replay(recorder, baseline, enough), recorder)
    broke = len(recorder.replies) < len(baseline.replies)
    return math.inf if broke else max(map(_distance, recorder.replies, baseline.replies))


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


class _Replay(Actor):
    """Asks the policy but takes the recorded actions, so that it is shown the same observations as before."""

    def __init__(self, recorder: Recorder, baseline: Played, enough: float) -> None:
        self._recorder, self._expected, self._enough = recorder, baseline.replies, enough
        self._actions = map(Action, map(np.array, baseline.actions), baseline.kinds)

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._recorder.actor.begin(environment, episode)

    def act(self) -> Action | Verdict:
        try:
            self._recorder.actor.act()
        except InvalidActionError:
            return _STOP
        replies = self._recorder.replies
        if len(replies) > len(self._expected):
            return _STOP
        if replies and _distance(replies[-1], self._expected[len(replies) - 1]) > self._enough:
            return _STOP
        return next(self._actions, _STOP)
