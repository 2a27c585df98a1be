"""Steps through an episode for a policy: when to ask it, what to show it, and which action runs next."""

from __future__ import annotations

import dataclasses
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.plan import plan
from trivet.adapters.robot import State
from trivet.adapters.symptoms import SymptomCounter, warnings_from
from trivet.contract.arrays import as_numpy
from trivet.contract.benchmark import Contract
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.replies import read_chunk, read_declared, read_undeclared

__all__ = ["Driver", "Observe", "warnings_from"]

Observe = Callable[[Collection[str]], Observation]
"""Gives the present observation, with only the named cameras."""


class Driver:
    """Joins a policy's signature to a benchmark, for one episode at a time.

    It never calls the policy. `act` hands out the observation to ask about, and `answer` takes the reply.
    """

    def __init__(
        self, signature: PolicySignature | None, contract: Contract, *, execution_steps: int | None = None
    ) -> None:
        """Raises `IncompatiblePolicyError` if the two cannot be joined."""
        self._contract, self._declared = contract, signature
        self._execution_steps = execution_steps
        if self._declared is None:
            if execution_steps is not None and execution_steps < 1:
                raise UsageError(f"execution_steps must be at least 1, not {execution_steps}.")
            self._plan = plan(contract.signature.replace(cameras=()), contract)
            self._plan.findings.notices.insert(
                0, "The policy has no signature, so it gets every camera and must speak the benchmark's own form."
            )
        else:
            self._plan = plan(self._declared, contract, execution_steps)
        self._plan.findings.raise_if_refused()

        every_camera = tuple(camera.name for camera in contract.cameras)
        self.cameras: tuple[str, ...] = self._plan.observations.cameras if self._declared else every_camera
        """The benchmark's names for the sensors that a query needs."""
        self.conversions: list[dict[str, Any]] = [each.model_dump() for each in self._plan.findings.conversions]
        """Each has `subject`, `description` and `lossy`."""
        self.notices: list[str] = self._plan.findings.notices
        """What was assumed, to be printed before a run."""

        embodiment = self._plan.robot.embodiment
        self._kind = embodiment.name if len(contract.embodiments) > 1 else None
        self._watch = SymptomCounter(embodiment, self._plan.actions)
        self._queue: deque[NDArray[np.float64] | Action] = deque()
        self._counts: Counter[str] = Counter()
        self._state_at_query: State = {}
        self._adapter_inputs: list[Observation] = []
        """What each of the user's adapters was given for the query that is under way."""

    def reset(self) -> None:
        self._queue.clear()
        self._counts.clear()
        self._plan.observations.reset()
        self._plan.actions.reset()
        if self._plan.ensembler:
            self._plan.ensembler.reset()
        for adapter in self._plan.adapters:
            adapter.reset()

    def act(self, observe: Observe) -> Action | Observation:
        """The action for this step or, if the policy must be asked first, the observation to ask it about.

        `observe` is called at most once, and with cameras only if they will be read.
        """
        observations, step = self._plan.observations, self._counts["steps"]
        state: State = {}
        if not self._queue:
            observation = observe(self.cameras)
            if step == 0:
                if not self._counts["waiting_steps"]:
                    self._plan.robot.begin(observation.state)
                if self._contract.cameras_can_be_absent and observations.must_wait(observation):
                    self._counts["waiting_steps"] += 1
                    return self._contract.hold(observation)
            self._counts["queries"] += 1
            self._state_at_query = {name: values.copy() for name, values in observation.state.items()}
            return self._for_the_policy(observation, step)
        if (cameras := observations.remembered_cameras(step)) is not None:
            observation = observe(cameras)
            observations.remember(observation, step)
            state = observation.state
        elif self._plan.actions.reads_state and self._declared is not None:
            state = observe(()).state
        return self._next_action(state)

    def answer(self, reply: Any) -> Action:
        """Take the policy's reply to the observation that `act` gave, and return the action for that step."""
        self._queue.extend(self._read(reply))
        return self._next_action(self._state_at_query)

    def statistics(self) -> dict[str, int]:
        """Counts for this episode so far, without those that are zero. `warnings_from` reads them."""
        return {name: int(count) for name, count in sorted(self._counts.items()) if count}

    def _next_action(self, state: State) -> Action:
        self._counts["steps"] += 1
        due = self._queue.popleft()
        if isinstance(due, Action):
            return due
        values = self._plan.actions.convert(due, state, self._state_at_query, self._counts)
        self._watch.count(values.tolist(), self._counts)
        return Action(values, self._kind)

    def _for_the_policy(self, observation: Observation, step: int) -> Observation:
        if self._declared is None:
            return observation
        observation, self._adapter_inputs = self._plan.observations(observation, step), []
        for adapter in reversed(self._plan.adapters):
            self._adapter_inputs.insert(0, observation)
            task, observation = observation.task, adapter.observation(observation)
            # An adapter that builds its observation afresh need not know of this field.
            if isinstance(observation, Observation) and observation.task is None:
                observation = dataclasses.replace(observation, task=task)
        return observation

    def _read(self, reply: Any) -> Collection[NDArray[np.float64] | Action]:
        if self._declared is None:
            return read_undeclared(reply, self._contract)[: self._execution_steps]
        rows = read_declared(reply, self._declared, self._contract)
        self._counts["overlong_chunks"] += len(rows) > self._declared.chunk_size
        rows = rows[: self._declared.chunk_size]
        if self._plan.adapters:
            for adapter, observation in zip(self._plan.adapters, self._adapter_inputs, strict=True):
                rows = as_numpy(adapter.actions(rows, observation))
            rows = read_chunk(rows, self._plan.signature, author=f"The adapter {type(adapter).__name__}")
        rows = self._plan.actions.unnormalized(rows[: self._plan.signature.chunk_size])
        return (
            self._plan.ensembler(rows) if self._plan.ensembler else list(rows[: self._plan.signature.execution_steps])
        )
