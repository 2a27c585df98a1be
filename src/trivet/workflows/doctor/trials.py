"""The policy under examination, played under its own signature or another. These jobs run in a worker."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from trivet.contract.benchmark import Contract
from trivet.contract.conventions import MissingFrames
from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver, Observe
from trivet.policies.policy import Policy
from trivet.policies.replies import read_declared, read_undeclared
from trivet.runs.execution.context import JobContext, Message
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import Actor, make_actor
from trivet.runs.rollout.episode import run_episode
from trivet.workflows.live import Relay

Tamper = Callable[[Observation], Observation]
Rows = list[list[float]]


class Played(NamedTuple):
    """One episode, as plain data that can cross from a worker."""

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


def declaration(host: JobContext) -> Message:
    """The signature to start from, which for a policy without one is the benchmark's for its kind of action."""
    policy, plan, contract = host.policy, host.plan, host.plan.benchmark.contract
    assert policy is not None
    if policy.signature is not None:
        return {"signature": policy.signature.model_dump_json(), "declared": True}
    embodiment = contract.embodiments[0]
    if len(contract.embodiments) > 1:
        episode = next(plan.episodes())
        environment = host.environment(episode.task)
        environment.reset(episode)
        policy.reset(episode.derive_seed("policy"))
        kind = _Undeclared(policy, plan).chunk(environment.observe([each.name for each in contract.cameras]))[0].kind
        embodiment = next((each for each in contract.embodiments if each.name == kind), embodiment)
    signature = contract.signature.replace(action_space=embodiment.action)
    if contract.cameras_can_be_absent:
        signature = signature.replace(missing_frames=MissingFrames.OMIT)
    return {"signature": signature.model_dump_json(), "declared": False}


def play(host: JobContext, task: str, index: int, signature: str | None, *, changed: bool = False) -> Played:
    """`signature` is JSON, or None for a built-in policy."""
    recorder = None if signature is None else Recorder(host, signature, forgives=changed)
    return play_with(host, task, index, recorder.actor if recorder else make_actor(host.plan, None), recorder)


def play_with(host: JobContext, task: str, index: int, actor: Actor, recorder: Recorder | None) -> Played:
    rollout = run_episode(host.environment(task), actor, host.plan.episode(task, index), host.plan.max_steps(task))
    return Played(
        task,
        index,
        rollout.succeeded,
        1.0 if rollout.succeeded else float(rollout.evidence.progress or 0.0),
        rollout.verdict.detail if rollout.verdict.reason == "invalid_action" else None,
        [action.values.tolist() for action in rollout.actions],
        [action.kind for action in rollout.actions],
        recorder.replies if recorder else [],
        dict(rollout.statistics),
    )


class Recorder(Relay):
    """The host's policy for one episode, under the given signature. `actor` plays it."""

    signature: PolicySignature

    def __init__(self, host: JobContext, signature: str, *, forgives: bool, tamper: Tamper | None = None) -> None:
        policy, plan, steps = host.policy, host.plan, host.plan.options.execution_steps
        assert policy is not None
        undeclared = _Undeclared(policy, plan) if policy.signature is None else None
        super().__init__(undeclared or policy, PolicySignature.model_validate_json(signature))
        self._contract = plan.benchmark.contract
        self._tamper, self._forgives, self._steps = tamper, forgives, steps or self.signature.execution_steps
        self.replies: list[Rows] = []
        if undeclared:
            self.actor = make_actor(plan, _RowByRow(self, self._contract, undeclared))
        else:
            self.actor = make_actor(plan, Driver(self, self._contract, execution_steps=steps))

    def predict(self, observation: Observation) -> Any:
        try:
            reply = super().predict(self._tamper(observation) if self._tamper else observation)
            chunk = read_declared(reply, self.signature, self._contract)
        except Exception as error:
            # A policy may well break on inputs that it never declared. A lost connection says nothing about them.
            if self._forgives and (isinstance(error, PolicyOutputError) or not isinstance(error, TrivetError)):
                raise InvalidActionError(f"The policy raised {type(error).__name__}.") from error
            raise
        self.replies.append(chunk[: self._steps].tolist())
        return chunk


class _Undeclared(Relay):
    """Hands over the chunks of a policy without a signature, which may have any length, a row at a time."""

    def __init__(self, policy: Policy, plan: Plan) -> None:
        super().__init__(policy, None)
        self._plan = plan
        self.queue: deque[Action] = deque()
        self._kinds: set[str] = set()

    def predict(self, observation: Observation) -> Any:
        if not self.queue:
            self.queue.extend(self.chunk(observation))
        action = self.queue.popleft()
        self._kinds.add(action.kind or self._plan.benchmark.contract.embodiments[0].name)
        if len(self._kinds) > 1:
            raise UsageError("The policy mixes kinds of action, which no signature describes, so none can be tried.")
        return action.values

    def chunk(self, observation: Observation) -> list[Action]:
        rows = read_undeclared(super().predict(observation), self._plan.benchmark.contract)
        return [row if isinstance(row, Action) else Action(row) for row in rows[: self._plan.options.execution_steps]]


class _RowByRow(Driver):
    """Renders nothing for the steps that an earlier chunk answers."""

    def __init__(self, recorder: Recorder, contract: Contract, policy: _Undeclared) -> None:
        super().__init__(recorder, contract)
        self._due = policy.queue

    def act(self, observe: Observe) -> Action:
        return super().act(lambda cameras: observe(() if self._due else cameras))
