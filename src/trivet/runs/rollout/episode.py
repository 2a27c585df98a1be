"""The one episode loop. It pauses whenever the policy must be asked, so that many episodes can be under way at once."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from trivet.contract.environment import Environment, EpisodeId, Evidence, Outcome, Verdict
from trivet.contract.errors import InvalidActionError
from trivet.contract.values import Action, Observation
from trivet.runs.rollout.actors import Actor
from trivet.runs.rollout.queries import QueryLog

TIMEOUT = Verdict(outcome=Outcome.POLICY_FAILURE, reason="timeout")


@dataclass(frozen=True)
class RolloutResult:
    """An episode that has an outcome."""

    episode: EpisodeId
    verdict: Verdict
    actions: list[Action]
    """As the benchmark received them, one for each step."""
    evidence: Evidence
    statistics: Mapping[str, Any]
    queries: QueryLog
    labels: Sequence[Action] = ()
    """What a noisy expert meant to do, on each step since it took over."""

    @property
    def succeeded(self) -> bool:
        return self.verdict.outcome is Outcome.SUCCESS


class Rollout:
    """An episode that is under way. If any method raises, it has no outcome.

    Example:
        rollout = Rollout(environment, episode, max_steps=500)
        rollout.replay(recorded_actions[:100])
        rollout.hand_to(actor)
        while (observation := rollout.advance()) is not None:
            rollout.answer(policy.predict(observation))
        result = rollout.result()
    """

    def __init__(
        self, environment: Environment, episode: EpisodeId, max_steps: int, scene: EpisodeId | None = None
    ) -> None:
        """A branch has the `scene` of another episode, and its own `episode` only seeds whoever acts in it."""
        self.scene = scene or episode
        environment.reset(self.scene)
        self.environment, self.episode, self._max_steps = environment, episode, max_steps
        self.actions: list[Action] = []
        self.verdict: Verdict | None = None
        """None until the episode has ended."""
        self.queries = QueryLog()
        self.after_step: Callable[[], None] = lambda: None
        self._actor: Actor | None = None
        self._query: Observation | None = None

    @property
    def policy_seed(self) -> int:
        return self.episode.derive_seed("policy")

    def replay(self, actions: Iterable[Action]) -> None:
        """Take these actions, or as many as the episode lasts for."""
        with self.failing_on_invalid_actions():
            for action in actions:
                if self.verdict is None:
                    self._step(action)

    def hand_to(self, actor: Actor) -> None:
        """From the present step on, the actor chooses."""
        actor.begin(self.environment, self.episode)
        self._actor, self._query = actor, None

    def advance(self) -> Observation | None:
        """Play until the policy must be asked, and return what to ask it. None once the episode has ended."""
        assert self._actor is not None
        with self.failing_on_invalid_actions():
            while self.verdict is None and self._query is None:
                match chosen := self._actor.act():
                    case Observation():
                        self._query = chosen
                        self.queries.asked(len(self.actions), chosen)
                    case Verdict():
                        self.verdict = chosen
                    case _:
                        self._step(chosen)
        return None if self.verdict else self._query

    def answer(self, reply: Any) -> None:
        """Give the policy's reply to what `advance` returned, and take the step that was waiting for it."""
        assert self._actor is not None
        assert self._query is not None
        self._query = None
        with self.failing_on_invalid_actions():
            try:
                action = self._actor.answer(reply)
            finally:  # A reply that is refused is the one most worth keeping.
                self.queries.answered(self._actor.latest_chunk())
            self._step(action)

    def result(self) -> RolloutResult:
        assert self.verdict is not None
        statistics, labels = (self._actor.statistics(), self._actor.labels()) if self._actor else ({}, ())
        evidence = self.environment.evidence()
        return RolloutResult(self.episode, self.verdict, self.actions, evidence, statistics, self.queries, labels)

    @contextlib.contextmanager
    def failing_on_invalid_actions(self) -> Iterator[None]:
        """An invalid action in the block is the policy's failure, and not a fault."""
        try:
            yield
        except InvalidActionError as error:
            self.verdict = Verdict(outcome=Outcome.POLICY_FAILURE, reason="invalid_action", detail=str(error))

    def _step(self, chosen: Action) -> None:
        # The simulator gets exactly the numbers that are recorded, so the record can be played again.
        action = Action(np.array(chosen.values, dtype=np.float64), chosen.kind)
        verdict = self.environment.step(Action(action.values.copy(), action.kind))
        self.actions.append(action)
        self.verdict = verdict or (TIMEOUT if len(self.actions) >= self._max_steps else None)
        self.after_step()


class Predictor(Protocol):
    """As much of a `Policy` as one episode needs."""

    def reset(self, seed: int) -> None: ...

    def predict(self, observation: Observation) -> Any: ...


def play(rollout: Rollout, actor: Actor, policy: Predictor | None = None) -> RolloutResult:
    """Play to the end, waiting for each of the policy's replies. A built-in actor needs no policy."""
    if policy is not None:
        policy.reset(rollout.policy_seed)
    rollout.hand_to(actor)
    while (observation := rollout.advance()) is not None:
        assert policy is not None
        with rollout.failing_on_invalid_actions():
            rollout.answer(policy.predict(observation))
    return rollout.result()
