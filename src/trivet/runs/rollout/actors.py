"""What chooses each step's action: a built-in policy or a user's, perhaps with a delay."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Mapping
from typing import Any, Protocol

from trivet.contract.benchmark import Contract, Simulator
from trivet.contract.environment import Environment, EpisodeId, Verdict
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver, Observe
from trivet.policies.policy import Policy
from trivet.runs.planning.plan import Plan


class Actor(Protocol):
    """Chooses the actions of one episode at a time."""

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        """Called once `environment` has been reset."""

    def act(self) -> Action | Verdict | Observation:
        """The next action, a failing verdict to abandon the episode, or an observation to ask the policy about."""

    def answer(self, reply: Any) -> Action:
        """The next action, given the policy's reply. An actor that has no policy is never given one."""
        raise TypeError(f"{type(self).__name__} asks no policy.")

    def statistics(self) -> Mapping[str, Any]:
        """Counts for the episode's record."""
        return {}


class ExpertActor(Actor):
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._expert = self._simulator.expert(environment)

    def act(self) -> Action | Verdict:
        return self._expert()


class BlindActor(Actor):
    """The `zero` policy, or with `wanders` the `random` one."""

    def __init__(self, contract: Contract, *, wanders: bool) -> None:
        self._contract, self._wanders = contract, wanders

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._environment, self._generator = environment, episode.generator("policy")

    def act(self) -> Action:
        observation = self._environment.observe(())
        if self._wanders:
            return self._contract.wander(observation, self._generator)
        return self._contract.hold(observation)


class PolicyActor(Actor):
    """A user's policy, which sees observations and nothing else."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._observe = observer(environment, episode)
        self.driver.reset()

    def act(self) -> Action | Observation:
        return self.driver.act(self._observe)

    def answer(self, reply: Any) -> Action:
        return self.driver.answer(reply)

    def statistics(self) -> Mapping[str, Any]:
        return self.driver.statistics()


class Delayed(Actor):
    """Each action reaches the robot `steps` after it was chosen. Until the first arrives, the robot holds still."""

    def __init__(self, actor: Actor, contract: Contract, steps: int) -> None:
        self._actor, self._contract, self._steps = actor, contract, steps

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._actor.begin(environment, episode)
        self._on_the_way = deque([self._contract.hold(environment.observe(()))] * self._steps)

    def act(self) -> Action | Verdict | Observation:
        chosen = self._actor.act()
        return self._delay(chosen) if isinstance(chosen, Action) else chosen

    def answer(self, reply: Any) -> Action:
        return self._delay(self._actor.answer(reply))

    def statistics(self) -> Mapping[str, Any]:
        return self._actor.statistics()

    def _delay(self, action: Action) -> Action:
        # Copied, because a policy may write its next action into the same array.
        self._on_the_way.append(Action(action.values.copy(), action.kind))
        return self._on_the_way.popleft()


def observer(environment: Environment, episode: EpisodeId) -> Observe:
    """Gives what a policy is shown: the environment's observation, with the task's name."""
    return lambda cameras: dataclasses.replace(environment.observe(cameras), task=episode.task)


def make_driver(plan: Plan, policy: Policy) -> Driver:
    """Raises `IncompatiblePolicyError` if the policy cannot be joined to the benchmark."""
    return Driver(policy.signature, plan.benchmark.contract, execution_steps=plan.options.execution_steps)


def make_actor(plan: Plan, driver: Driver | None) -> Actor:
    """The driver's policy, or without one the plan's built-in policy, with the plan's latency."""
    contract = plan.benchmark.contract
    actor: Actor
    if driver is not None:
        actor = PolicyActor(driver)
    elif plan.options.policy == "expert":
        actor = ExpertActor(plan.simulator)
    else:
        actor = BlindActor(contract, wanders=plan.options.policy == "random")
    return Delayed(actor, contract, plan.latency_steps) if plan.latency_steps else actor
