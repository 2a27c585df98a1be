"""The policy under examination, played under its own signature or another."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.benchmark import Contract
from trivet.contract.conventions import MissingFrames
from trivet.contract.environment import EpisodeId
from trivet.contract.errors import InvalidActionError, PolicyOutputError, TrivetError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver
from trivet.policies.policy import Policy
from trivet.policies.replies import read_chunk, read_undeclared
from trivet.runs.actors import Actor, make_actor
from trivet.runs.episode import Rollout
from trivet.workflows.live import Live, Relay

Tamper = Callable[[Observation], Observation]


@dataclass(frozen=True)
class Played:
    rollout: Rollout
    replies: list[NDArray[np.float64]]
    """The policy's own chunk for each query."""

    @property
    def progress(self) -> float:
        """Where a simulator cannot measure progress, success alone counts."""
        return 1.0 if self.rollout.succeeded else self.rollout.evidence.progress or 0.0


class Patient:
    def __init__(self, live: Live, policy: Policy, first_episode: EpisodeId) -> None:
        self._live = live
        self._execution_steps = live.plan.options.execution_steps
        if policy.signature is None:
            policy = _Undeclared(policy, live, first_episode)
            self._execution_steps = None
        assert policy.signature is not None
        self._policy, self.signature = policy, policy.signature

    def play(
        self,
        episode: EpisodeId,
        signature: PolicySignature | None = None,
        tamper: Tamper | None = None,
        direct: Callable[[Actor, list[NDArray[np.float64]]], Actor] | None = None,
    ) -> Played:
        """`direct` may wrap the actor, given the list that the policy's replies are added to."""
        recorder = _Recorder(self._policy, signature or self.signature, tamper, forgives=bool(signature or tamper))
        driver = Driver(recorder, self._live.plan.benchmark.contract, execution_steps=self._execution_steps)

        def actor() -> Actor:
            plain = make_actor(self._live.plan, driver)
            return direct(plain, recorder.replies) if direct else plain

        return Played(self._live.play(episode, actor), recorder.replies)


class _Recorder(Relay):
    def __init__(self, policy: Policy, signature: PolicySignature, tamper: Tamper | None, *, forgives: bool) -> None:
        super().__init__(policy, signature)
        self._declared, self._tamper, self._forgives = signature, tamper, forgives
        self.replies: list[NDArray[np.float64]] = []

    def reset(self, seed: int) -> None:
        self.replies.clear()
        super().reset(seed)

    def predict(self, observation: Observation) -> Any:
        try:
            chunk = read_chunk(
                super().predict(self._tamper(observation) if self._tamper else observation), self._declared
            )
        except Exception as error:
            # A policy may well break on inputs that it never declared. A lost connection says nothing about them.
            if self._forgives and (isinstance(error, PolicyOutputError) or not isinstance(error, TrivetError)):
                raise InvalidActionError(f"The policy raised {type(error).__name__}.") from error
            raise
        self.replies.append(chunk)
        return chunk


class _Undeclared(Relay):
    """Gives a policy without a signature the benchmark's, and hands over its chunks, of any length, a row at a time."""

    def __init__(self, policy: Policy, live: Live, episode: EpisodeId) -> None:
        self._contract: Contract = live.plan.benchmark.contract
        self._execution_steps = live.plan.options.execution_steps
        self._queue: deque[Action] = deque()
        super().__init__(policy, None)
        self._embodiment = self._contract.embodiments[0]
        if len(self._contract.embodiments) > 1:
            environment = live.environment(episode.task)
            environment.reset(episode)
            policy.reset(episode.derive_seed("policy"))
            kind = self._query(environment.observe([camera.name for camera in self._contract.cameras]))[0].kind
            self._embodiment = next(
                (each for each in self._contract.embodiments if each.name == kind), self._embodiment
            )
        self.signature = self._contract.signature.replace(action_space=self._embodiment.action)
        if self._contract.cameras_can_be_absent:
            self.signature = self.signature.replace(missing_frames=MissingFrames.OMIT)

    def reset(self, seed: int) -> None:
        self._queue.clear()
        super().reset(seed)

    def predict(self, observation: Observation) -> Any:
        if not self._queue:
            self._queue.extend(self._query(observation))
        action = self._queue.popleft()
        if action.kind not in (None, self._embodiment.name):
            raise UsageError("The policy mixes kinds of action, which no signature describes, so none can be tried.")
        return action.values

    def _query(self, observation: Observation) -> list[Action]:
        chunk = read_undeclared(super().predict(observation), self._contract)
        return [each if isinstance(each, Action) else Action(each) for each in chunk[: self._execution_steps]]
