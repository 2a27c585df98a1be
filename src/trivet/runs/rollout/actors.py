"""What chooses each step's action: a built-in policy or a user's, perhaps with a delay."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import Any, Protocol

from trivet.contract.benchmark import Contract, Simulator
from trivet.contract.environment import Environment, EpisodeId, Verdict
from trivet.contract.errors import UsageError
from trivet.contract.values import Action
from trivet.policies.driver import Driver
from trivet.policies.loading import load_policy, wrap_policy
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.runs.planning.plan import Plan


class Actor(Protocol):
    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        """Called once `environment` has been reset."""

    def act(self) -> Action | Verdict:
        """The next action, or a failing verdict to abandon the episode."""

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
        self._environment = environment
        self.driver.reset(episode.derive_seed("policy"))

    def act(self) -> Action:
        return self.driver.act(self._environment.observe)

    def statistics(self) -> Mapping[str, Any]:
        return self.driver.statistics()


class Delayed(Actor):
    """Each action reaches the robot `steps` after it was chosen. Until the first arrives, the robot holds still."""

    def __init__(self, actor: Actor, contract: Contract, steps: int) -> None:
        self._actor, self._contract, self._steps = actor, contract, steps

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._actor.begin(environment, episode)
        self._on_the_way = deque([self._contract.hold(environment.observe(()))] * self._steps)

    def act(self) -> Action | Verdict:
        chosen = self._actor.act()
        if isinstance(chosen, Verdict):
            return chosen
        # Copied, because a policy may write its next action into the same array.
        self._on_the_way.append(Action(chosen.values.copy(), chosen.kind))
        return self._on_the_way.popleft()

    def statistics(self) -> Mapping[str, Any]:
        return self._actor.statistics()


def open_policy(plan: Plan) -> Policy | None:
    """The user's policy, loaded or connected. None for a built-in one."""
    if plan.policy_is_built_in:
        return None
    if plan.options.policy is None:
        return wrap_policy(plan.live_policy, plan.options.signature)
    return load_policy(plan.policy_source)


def make_driver(plan: Plan, policy: Policy) -> Driver:
    """Raises `IncompatiblePolicyError` if the policy cannot be joined to the benchmark."""
    return Driver(policy, plan.benchmark.contract, execution_steps=plan.options.execution_steps)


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


def policy_limits(plan: Plan, identity: PolicyIdentity) -> list[str]:
    """What must be read with this policy's score. Raises `UsageError` if it needs an explicit `--sim`."""
    limits = []
    if identity.trained_in and plan.options.sim is None:
        raise UsageError(
            f"This policy was trained in the {identity.trained_in} simulator, so say where to run it: "
            f"--sim {identity.trained_in} for scores that compare with published ones, or --sim "
            f"{plan.simulator.name} for kitchens that are outside its training data."
        )
    if identity.trained_in and identity.trained_in != plan.simulator.name:
        limits.append(
            f"The checkpoint was trained in the {identity.trained_in} simulator. The {plan.simulator.name} "
            "simulator's kitchens are outside its training data, so expect a lower score."
        )
    if not identity.takes_seed:
        limits.append("The policy's server takes no seed, so its episodes cannot be repeated exactly.")
    return limits
