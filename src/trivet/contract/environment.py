"""What the runner asks of a simulated task."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import auto
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt

from trivet.contract.enums import TextEnum
from trivet.contract.spec import Spec
from trivet.contract.values import Action, Observation


class EpisodeId(Spec):
    """Names an episode. With the policy, it is all that the episode may depend on.

    Args:
        task: The task's name.
        split: The set of scenes.
        seed: The run's seed.
        index: Which of the task's episodes in that run, from 0.

    Example:
        EpisodeId(task="Reach", split="test", seed=0, index=3).generator("scene").uniform(-1, 1)
    """

    task: str
    split: str
    seed: NonNegativeInt
    index: NonNegativeInt

    def derive_seed(self, purpose: str) -> int:
        """A 32-bit seed that is the same in any process, and unrelated to that of any other episode or purpose."""
        text = json.dumps([self.task, self.split, self.seed, self.index, purpose])
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")

    def generator(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self.derive_seed(purpose))


class Outcome(TextEnum):
    """How an episode came out. All three count in a score's denominator."""

    SUCCESS = auto()
    POLICY_FAILURE = auto()
    SIMULATOR_FAILURE = auto()


class Verdict(Spec):
    """How an episode ended.

    Args:
        outcome: Whether it succeeded, or else whose failure it was.
        reason: A short snake_case code for a failure, such as `tracking` or `non_finite_state`.
        detail: A sentence for the report.

    Example:
        Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason="non_finite_state")
    """

    outcome: Outcome
    reason: str | None = None
    detail: str | None = None


class EventKind(TextEnum):
    """What can be measured to have happened in a step."""

    STAGE = auto()
    """The stage that `subject` names was completed for the first time."""
    GRASPED = auto()
    RELEASED = auto()
    """The fingers opened, and the object was no longer held."""
    DROPPED = auto()
    """The object left fingers that were not told to open, or was let go and fell."""
    MISSED_GRASP = auto()
    """The fingers closed near the object, on nothing."""
    WRONG_OBJECT = auto()
    """An object that is no part of the task was grasped."""
    COLLISION = auto()
    """The arm struck something that the task does not ask it to touch."""
    APPLIANCE = auto()
    """An appliance changed state, as `subject` describes."""


class StageKind(TextEnum):
    """What a stage asks for, as far as that bears on the reason for a failure."""

    REACH = auto()
    GRASP = auto()
    LIFT = auto()
    PLACE = auto()
    OTHER = auto()


_KINDS_BY_VERB = {
    "reached": StageKind.REACH,
    "grasped": StageKind.GRASP,
    "lifted": StageKind.LIFT,
    "placed": StageKind.PLACE,
}


class Stage(Spec):
    """One measured step toward a task's goal.

    Args:
        name: What events and reports call it.
        kind: An object that is let go before a `LIFT` or `PLACE` stage, for one, is reported as misplaced.

    Example:
        Stage(name="put_away", kind=StageKind.PLACE)
    """

    name: str
    kind: StageKind = StageKind.OTHER

    @classmethod
    def of(cls, declared: Stage | str) -> Stage:
        """A bare name is shorthand: `placed` and `placed_mug` are of the kind `PLACE`, and likewise for the others."""
        if isinstance(declared, Stage):
            return declared
        verb = declared.replace(" ", "_").partition("_")[0]
        return cls(name=declared, kind=_KINDS_BY_VERB.get(verb, StageKind.OTHER))


class Event(Spec):
    """Something that was measured at the end of a step.

    Args:
        step: 0 is the start of the episode.
        kind: What happened.
        subject: To what, or which stage.

    Example:
        Event(step=40, kind=EventKind.GRASPED, subject="mug")
    """

    step: NonNegativeInt
    kind: EventKind
    subject: str


@dataclass(frozen=True)
class Evidence:
    """An environment's record of the episode so far.

    Args:
        instruction: What the policy was told.
        configuration: Every sampled choice, as plain JSON data. So are the two states and the measurements.
        initial_state, final_state: For a reader of the record.
        start_hash, final_hash: From `hash_state`. Runs are paired on the first, and repeated against the second.
        progress: The share of the task's stages that were completed. None where the simulator cannot measure it.
        events: In order. Failure reasons are made from them.
        series: Numeric arrays, with a row for the start and one after each step unless the suite's docs say otherwise.
        measurements: Anything else that is measured at the end.
        images: Encoded files by name, where images are recorded.
        nearest_m: How near the hand came to the first thing that it must touch. It guides `trivet doctor`.
        base_hash: For an episode that is perturbed or on another engine, the `start_hash` of the plain one. Runs are
            then paired on this.

    Example:
        Evidence("Reach.", {}, {}, {}, hash_state(states[0]), hash_state(states[-1]), None, (), {"state": states})
    """

    instruction: str
    configuration: Mapping[str, Any]
    initial_state: Mapping[str, Any]
    final_state: Mapping[str, Any]
    start_hash: str
    final_hash: str
    progress: float | None
    events: Sequence[Event]
    series: Mapping[str, NDArray[Any]]
    measurements: Mapping[str, Any] = field(default_factory=dict)
    images: Mapping[str, bytes] = field(default_factory=dict)
    nearest_m: float | None = None
    base_hash: str | None = None


class Environment(Protocol):
    """One task in one simulator, used for episode after episode. Any object with these methods is one.

    For `trivet view`, it may also have `foresee(state, action)`, the state after an action if nothing is in the way.

    Example:
        environment.reset(EpisodeId(task="Reach", split="test", seed=0, index=0))
        while not (verdict := environment.step(policy(environment.observe(["top"])))):
            pass
        print(verdict.outcome, environment.evidence().final_hash)
    """

    def reset(self, episode: EpisodeId) -> None:
        """Start the episode, unaffected by anything that ran before. Raises `SimulatorError` if it cannot."""

    def observe(self, cameras: Collection[str]) -> Observation:
        """The present observation, with only the named sensors. Observing never changes what happens."""

    def step(self, action: Action) -> Verdict | None:
        """Advance one control step, and return a verdict if that ended the episode. The caller enforces the horizon.

        Raises `InvalidActionError`, having changed nothing, if the action's values are invalid.
        """

    def evidence(self) -> Evidence: ...

    def film(
        self, series: Mapping[str, NDArray[Any]], camera: str, height: int, width: int, rows: Sequence[int]
    ) -> Iterator[NDArray[np.uint8]]:
        """Pose the scene at each of the `rows` of a recorded `series` and draw it, without simulating.

        Call `reset` with the recorded episode first, and again before any further step.
        """

    def close(self) -> None: ...


def hash_state(*parts: NDArray[Any] | Mapping[str, Any]) -> str:
    """The SHA-256 of a state, for `Evidence`.

    Args:
        *parts: Arrays, which count by shape and float64 value, and dicts of JSON data.

    Example:
        hash_state(data.qpos, data.qvel, {"switched_on": True})
    """
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Mapping):
            digest.update(json.dumps(part, sort_keys=True).encode())
        else:
            digest.update(repr(part.shape).encode())
            digest.update(np.ascontiguousarray(part, dtype="<f8").tobytes())
    return digest.hexdigest()
