"""What chooses each step's action: a built-in policy or a user's, perhaps with a delay."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from trivet.adapters.robot import State
from trivet.contract.benchmark import Contract, Simulator
from trivet.contract.environment import Environment, EpisodeId, Verdict
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Chunk, Driver, Observe
from trivet.policies.policy import Policy
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.noise import with_noise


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

    def latest_chunk(self) -> Chunk | None:
        """The reply that `answer` was last given, if it could be read."""
        return None

    def labels(self) -> Sequence[Action]:
        """For each step so far, the action to learn, where that is not the one that was taken."""
        return ()


class ExpertActor(Actor):
    def __init__(self, simulator: Simulator, *, takes_over: bool = False) -> None:
        self._simulator, self._takes_over = simulator, takes_over

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        take_over = getattr(self._simulator, "take_over", None) if self._takes_over else None
        self._expert = (
            take_over(environment, episode.generator("expert")) if take_over else self._simulator.expert(environment)
        )

    def act(self) -> Action | Verdict:
        return self._expert()


class NoisyExpert(Actor):
    def __init__(self, expert: ExpertActor, contract: Contract, deviation: float) -> None:
        self._expert, self._contract, self._deviation = expert, contract, deviation

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._expert.begin(environment, episode)
        self._generator = episode.generator("policy")
        self._meant: list[Action] = []

    def act(self) -> Action | Verdict:
        if isinstance(chosen := self._expert.act(), Verdict):
            return chosen
        self._meant.append(Action(chosen.values.copy(), chosen.kind))
        return with_noise(chosen, self._deviation, self._contract, self._generator)

    def labels(self) -> Sequence[Action]:
        return self._meant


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

    def __init__(self, driver: Driver, first_state: State | None = None) -> None:
        self.driver, self._first_state = driver, first_state

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._observe = observer(environment, episode)
        self.driver.reset(self._first_state)

    def act(self) -> Action | Observation:
        return self.driver.act(self._observe)

    def answer(self, reply: Any) -> Action:
        return self.driver.answer(reply)

    def statistics(self) -> Mapping[str, Any]:
        return self.driver.statistics()

    def latest_chunk(self) -> Chunk | None:
        return self.driver.latest_chunk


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

    def latest_chunk(self) -> Chunk | None:
        return self._actor.latest_chunk()

    def labels(self) -> Sequence[Action]:
        return self._actor.labels()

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


def make_actor(plan: Plan, driver: Driver | None, first_state: State | None = None) -> Actor:
    """The driver's policy, or without one the plan's built-in policy, with the plan's latency.

    One that is to take over an episode under way is given the `first_state` of that episode.
    """
    contract = plan.benchmark.contract
    actor: Actor
    if driver is not None:
        actor = PolicyActor(driver, first_state)
    elif plan.options.policy == "expert":
        expert = ExpertActor(plan.simulator, takes_over=first_state is not None)
        noise = plan.options.policy_args.get("noise")
        actor = NoisyExpert(expert, contract, noise) if noise else expert
    else:
        actor = BlindActor(contract, wanders=plan.options.policy == "random")
    return Delayed(actor, contract, plan.latency_steps) if plan.latency_steps else actor
