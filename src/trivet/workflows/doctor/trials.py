"""Plays the policy that is being examined, under its own signature or another. These jobs run in a worker."""

from __future__ import annotations

import hashlib
import math
from collections import deque
from dataclasses import dataclass
from typing import Any

from trivet.contract.benchmark import Contract
from trivet.contract.conventions import MissingFrames
from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver, Observe
from trivet.policies.replies import read_declared, read_undeclared
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.rollout.actors import make_actor, observer
from trivet.runs.rollout.episode import Predictor, play
from trivet.workflows.doctor.estimates import Attempt

Rows = list[list[float]]


@dataclass(frozen=True)
class Played:
    """One episode, as the doctor judges it."""

    task: str
    episode_index: int
    succeeded: bool
    progress: float
    """Where a simulator cannot measure it, success alone counts."""
    why_invalid: str | None
    actions: Rows
    """As the benchmark received them."""
    kinds: list[str | None]
    replies: list[Rows]
    """For each query, the policy's own rows that were to run."""
    statistics: dict[str, int]
    nearest_m: float | None

    @property
    def attempt(self) -> Attempt:
        actions_hash = hashlib.sha256(repr(self.actions).encode()).hexdigest()
        return Attempt(self.progress, self.succeeded, self.nearest_m, actions_hash)


@dataclass(frozen=True)
class Declaration:
    signature_json: str
    is_the_policys: bool


@dataclass(frozen=True)
class ReadDeclaration(Job[Declaration]):
    """Gives the signature to start from, which for a policy without one is the benchmark's for its kind of action."""

    def run(self, context: JobContext) -> Declaration:
        policy, contract = context.policy, context.plan.benchmark.contract
        assert policy is not None
        if policy.signature is not None:
            return Declaration(policy.signature.model_dump_json(), is_the_policys=True)
        embodiment = contract.embodiments[0]
        if len(contract.embodiments) > 1:
            rollout = context.begin(context.plan.tasks[0].name, 0)
            policy.reset(rollout.policy_seed)
            observation = observer(rollout.environment, rollout.episode)([each.name for each in contract.cameras])
            kind = _RowByRowPolicy(context).chunk(observation)[0].kind
            embodiment = next((each for each in contract.embodiments if each.name == kind), embodiment)
        signature = contract.signature.replace(action_space=embodiment.action)
        if contract.cameras_can_be_absent:
            signature = signature.replace(missing_frames=MissingFrames.OMIT)
        return Declaration(signature.model_dump_json(), is_the_policys=False)


@dataclass(frozen=True)
class PlayTrial(Job[Played]):
    task: str
    index: int
    signature_json: str | None
    """None for a built-in policy."""
    changed: bool = False

    def run(self, context: JobContext) -> Played:
        policy = RecordingPolicy(context, self.signature_json, forgives=self.changed) if self.signature_json else None
        actor = policy.actor if policy else make_actor(context.plan, None)
        result = play(context.begin(self.task, self.index), actor, policy)
        nearest_m = result.evidence.nearest_m
        return Played(
            self.task,
            self.index,
            result.succeeded,
            1.0 if result.succeeded else float(result.evidence.progress or 0.0),
            result.verdict.detail if result.verdict.reason == "invalid_action" else None,
            [action.values.tolist() for action in result.actions],
            [action.kind for action in result.actions],
            policy.replies if policy else [],
            dict(result.statistics),
            float(nearest_m) if nearest_m is not None and math.isfinite(nearest_m) else None,
        )


class RecordingPolicy:
    """The context's policy for one episode, under the given signature. `actor` plays it."""

    def __init__(self, context: JobContext, signature_json: str, *, forgives: bool) -> None:
        plan, steps = context.plan, context.plan.options.execution_steps
        assert context.policy is not None
        self._signature, self._contract = PolicySignature.model_validate_json(signature_json), plan.benchmark.contract
        self._forgives, self._steps = forgives, steps or self._signature.execution_steps
        self.replies: list[Rows] = []
        self._policy: Predictor = context.policy
        if context.policy.signature is None:
            self._policy = row_by_row = _RowByRowPolicy(context)
            self.actor = make_actor(plan, _RowByRowDriver(self._signature, self._contract, row_by_row))
        else:
            self.actor = make_actor(plan, Driver(self._signature, self._contract, execution_steps=steps))

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        try:
            chunk = read_declared(self._policy.predict(observation), self._signature, self._contract)
        except Exception as error:
            # A policy may well break on inputs that it never declared. A lost connection says nothing about them.
            if self._forgives and (isinstance(error, PolicyOutputError) or not isinstance(error, TrivetError)):
                raise InvalidActionError(f"The policy raised {type(error).__name__}.") from error
            raise
        self.replies.append(chunk[: self._steps].tolist())
        return chunk


class _RowByRowPolicy:
    """Hands over the chunks of a policy without a signature, which may have any length, a row at a time."""

    def __init__(self, context: JobContext) -> None:
        assert context.policy is not None
        self._policy, self._plan = context.policy, context.plan
        self.queue: deque[Action] = deque()
        self._kinds: set[str] = set()

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        if not self.queue:
            self.queue.extend(self.chunk(observation))
        action = self.queue.popleft()
        self._kinds.add(action.kind or self._plan.benchmark.contract.embodiments[0].name)
        if len(self._kinds) > 1:
            raise UsageError("The policy mixes kinds of action, which no signature describes, so none can be tried.")
        return action.values

    def chunk(self, observation: Observation) -> list[Action]:
        rows = read_undeclared(self._policy.predict(observation), self._plan.benchmark.contract)
        return [row if isinstance(row, Action) else Action(row) for row in rows[: self._plan.options.execution_steps]]


class _RowByRowDriver(Driver):
    """Renders nothing for the steps that an earlier chunk answers."""

    def __init__(self, signature: PolicySignature, contract: Contract, policy: _RowByRowPolicy) -> None:
        super().__init__(signature, contract)
        self._due = policy.queue

    def act(self, observe: Observe) -> Action | Observation:
        return super().act(lambda cameras: observe(() if self._due else cameras))
