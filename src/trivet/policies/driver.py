"""Steps through an episode for a policy: when to ask it, what to show it, and which action runs next."""

from __future__ import annotations

import dataclasses
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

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

__all__ = ["Chunk", "Driver", "Observe", "warnings_from"]

Observe = Callable[[Collection[str]], Observation]
"""Gives the present observation, with only the named cameras."""


class Chunk(NamedTuple):
    """The numbers of one reply, with a row for each action."""

    raw: NDArray[np.float32]
    """As the policy gave them, less any padding that its signature declares."""
    adapted: NDArray[np.float32] | None = None
    """After the user's own adapters, if there are any."""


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
        self.adapted_signature = self._plan.signature.replace(adapters=()) if self._plan.adapters else None
        self.latest_chunk: Chunk | None = None
        """None from a query until its reply has been read."""
        self.notices: list[str] = self._plan.findings.notices
        """What was assumed, to be printed before a run."""

        embodiment = self._plan.robot.embodiment
        self._kind = embodiment.name if len(contract.embodiments) > 1 else None
        self._watch = SymptomCounter(embodiment, self._plan.actions)
        self._queue: deque[NDArray[np.float64] | Action] = deque()
        self._counts: Counter[str] = Counter()
        self._state_at_query: State = {}
        self._has_begun = False
        self._adapter_inputs: list[Observation] = []
        """What each of the user's adapters was given for the query that is under way."""

    def reset(self, first_state: State | None = None) -> None:
        """`first_state` is that of the episode's start, for a policy that takes over later."""
        self._has_begun = False
        if first_state is not None:
            self._begin(first_state)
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
        if self._queue:
            return self._next_action(self._between_queries(observe))
        observation = observe(self.cameras)
        self._begin(observation.state)
        may_wait = self._contract.cameras_can_be_absent and not self._counts["steps"]
        if may_wait and self._plan.observations.must_wait(observation):
            self._counts["waiting_steps"] += 1
            return self._contract.hold(observation)
        return self._query(observation)

    def follow(self, observe: Observe, *, is_query: bool) -> Observation | None:
        """In place of `act` and `answer`, for each step of a recorded episode: what the policy was asked about."""
        if not self._has_begun:
            self._begin(observe(()).state)
        asked = self._query(observe(self.cameras)) if is_query else None
        if self._counts["queries"]:
            if not is_query:
                self._between_queries(observe)
            self._counts["steps"] += 1
        return asked

    def answer(self, reply: Any) -> Action:
        """Take the policy's reply to the observation that `act` gave, and return the action for that step."""
        self._queue.extend(self._read(reply))
        return self._next_action(self._state_at_query)

    def statistics(self) -> dict[str, int]:
        """Counts for this episode so far, without those that are zero. `warnings_from` reads them."""
        return {name: int(count) for name, count in sorted(self._counts.items()) if count}

    def _begin(self, state: State) -> None:
        if not self._has_begun:
            self._plan.robot.begin(state)
            self._has_begun = True

    def _query(self, observation: Observation) -> Observation:
        self._counts["queries"] += 1
        self._state_at_query = {name: values.copy() for name, values in observation.state.items()}
        self.latest_chunk = None
        return self._for_the_policy(observation, self._counts["steps"])

    def _between_queries(self, observe: Observe) -> State:
        """Keeps what a later query shows of this step, and returns as much state as its action needs."""
        observations, step = self._plan.observations, self._counts["steps"]
        if (cameras := observations.remembered_cameras(step)) is not None:
            observation = observe(cameras)
            observations.remember(observation, step)
            return observation.state
        return observe(()).state if self._plan.actions.reads_state and self._declared is not None else {}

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
            actions = read_undeclared(reply, self._contract)
            self.latest_chunk = Chunk(_table([each.values if isinstance(each, Action) else each for each in actions]))
            return actions[: self._execution_steps]
        rows = read_declared(reply, self._declared, self._contract)
        self._counts["overlong_chunks"] += len(rows) > self._declared.chunk_size
        rows, unpadded = rows[: self._declared.chunk_size], slice(self._plan.actions.policy.length)
        self.latest_chunk = Chunk(_table(rows if self._plan.adapters else rows[:, unpadded]))
        if self._plan.adapters:
            for adapter, observation in zip(self._plan.adapters, self._adapter_inputs, strict=True):
                rows = as_numpy(adapter.actions(rows, observation))
            rows = read_chunk(rows, self._plan.signature, author=f"The adapter {type(adapter).__name__}")
            self.latest_chunk = self.latest_chunk._replace(adapted=_table(rows[:, unpadded]))
        rows = self._plan.actions.unnormalized(rows[: self._plan.signature.chunk_size])
        return (
            self._plan.ensembler(rows) if self._plan.ensembler else list(rows[: self._plan.signature.execution_steps])
        )


def _table(rows: Any) -> NDArray[np.float32]:
    """Empty for rows that are not alike, which the simulator will refuse in its own words."""
    try:
        with np.errstate(over="ignore"):
            return np.array(rows, np.float32).reshape(len(rows), -1)
    except (TypeError, ValueError):
        return np.empty((0, 0), np.float32)
