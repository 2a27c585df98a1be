"""Plays an episode's actions again, and works out at each query what its policy saw and where it meant to go."""

from __future__ import annotations

import contextlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.plan import plan as plan_conversions
from trivet.adapters.robot import Robot, State
from trivet.contract.conventions import Frame
from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.errors import InvalidActionError, PolicyOutputError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver
from trivet.policies.signatures import choose_signature
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import observer
from trivet.runs.storage.records import Manifest

_MOST_ROWS_FORESEEN = 200


@dataclass(frozen=True)
class PlayedStep:
    action: Action
    is_query: bool
    chunk: NDArray[Any] | None
    """The reply to its query, after the user's own adapters, if that was kept."""


def signature_to_follow(manifest: Manifest, given: str | None) -> PolicySignature | None:
    """A record names the user's own adapters, but their code runs only if the user gives it."""
    if given is None:
        recorded = manifest.adapted_signature or manifest.signature
        return PolicySignature.model_validate(recorded) if recorded else None
    signature = choose_signature(given).signature
    if not (signature and manifest.signature and signature == PolicySignature.model_validate(manifest.signature)):
        raise UsageError("--signature is not the one that the run recorded. Give that one, or leave the option out.")
    return signature


class Reenactment:
    def __init__(
        self, plan: Plan, manifest: Manifest, signature: PolicySignature | None, environment: Environment
    ) -> None:
        self.environment, self.contract = environment, plan.benchmark.contract
        self._driver = Driver(signature, self.contract, execution_steps=manifest.execution_steps)
        self._conversions = plan_conversions(signature, self.contract) if signature else None
        self._robot = Robot(self.contract, self.contract.embodiments[0])
        self.actions: list[Action] = []

    def begin(self, scene: EpisodeId) -> None:
        self.environment.reset(scene)
        self._observe, self.actions = observer(self.environment, scene), []
        self._driver.reset()
        if self._conversions:
            self._conversions.robot.begin(self._observe(()).state)

    def inputs(self, step: PlayedStep) -> Observation | None:
        """Call it once before each step."""
        return self._driver.follow(self._observe, is_query=step.is_query)

    def take(self, step: PlayedStep) -> None:
        self.environment.step(Action(step.action.values.copy(), step.action.kind))
        self.actions.append(step.action)

    def hand(self, state: State | None = None) -> tuple[float, float, float] | None:
        """In the world, if the benchmark says where the hand is."""
        if (spec := self._robot.published.ee_pose) is None:
            return None
        frame = Frame.WORLD if self._robot.base_is_known else spec.frame
        return self._robot.tool(frame, state or self._observe(()).state).position

    def path(self, step: PlayedStep) -> list[tuple[float, float, float]]:
        """Of the hand, if the whole chunk were to run with nothing in the way. It ends at any invalid action."""
        foresee, at_query = getattr(self.environment, "foresee", None), self._observe(()).state
        if step.chunk is None or foresee is None:
            return []
        rows, states = step.chunk[:_MOST_ROWS_FORESEEN].astype(np.float64), [at_query]
        if converter := self._conversions and self._conversions.actions:
            converter.reset()
            rows = converter.unnormalized(rows)
        with contextlib.suppress(InvalidActionError, PolicyOutputError):
            for row in rows[np.isfinite(rows).all(axis=1).cumprod() > 0]:
                values = converter.convert(row, states[-1], at_query, Counter()) if converter else row
                states.append(foresee(states[-1], Action(values, step.action.kind)))
        return [point for point in map(self.hand, states) if point]
