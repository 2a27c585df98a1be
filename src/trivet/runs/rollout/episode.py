"""The one episode loop."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trivet.contract.environment import Environment, EpisodeId, Evidence, Outcome, Verdict
from trivet.contract.errors import InvalidActionError
from trivet.contract.values import Action
from trivet.runs.rollout.actors import Actor

TIMEOUT = Verdict(outcome=Outcome.POLICY_FAILURE, reason="timeout")


@dataclass(frozen=True)
class Rollout:
    """An episode that has an outcome."""

    episode: EpisodeId
    verdict: Verdict
    actions: list[Action]
    """As the benchmark received them, one for each step."""
    evidence: Evidence
    statistics: Mapping[str, Any]

    @property
    def succeeded(self) -> bool:
        return self.verdict.outcome is Outcome.SUCCESS


def run_episode(environment: Environment, actor: Actor, episode: EpisodeId, max_steps: int) -> Rollout:
    """Play one episode to its first verdict or its horizon. If this raises, the episode has no outcome."""
    environment.reset(episode)
    actor.begin(environment, episode)
    actions: list[Action] = []
    verdict = None
    while verdict is None and len(actions) < max_steps:
        try:
            chosen = actor.act()
            if isinstance(chosen, Verdict):
                verdict = chosen
            else:
                # The simulator gets exactly the numbers that are recorded, so the record can be played again.
                action = Action(np.array(chosen.values, dtype=np.float64), chosen.kind)
                verdict = environment.step(Action(action.values.copy(), action.kind))
                actions.append(action)
        except InvalidActionError as error:
            verdict = Verdict(outcome=Outcome.POLICY_FAILURE, reason="invalid_action", detail=str(error))
    return Rollout(episode, verdict or TIMEOUT, actions, environment.evidence(), actor.statistics())
