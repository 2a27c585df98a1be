"""A policy and a simulator in this process, for episodes that leave no run folder."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any

from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.errors import PolicyConnectionError, SimulatorError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.driver import Driver
from trivet.policies.loading import is_address
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.runs.actors import Actor, make_driver, open_policy, policy_limits
from trivet.runs.deadlines import PolicyWithDeadline, alarm
from trivet.runs.environments import OneEnvironment
from trivet.runs.episode import Rollout, run_episode
from trivet.runs.faults import DEFAULT_RETRIES
from trivet.runs.options import flag
from trivet.runs.plan import Plan

_ONLY_FOR_RUNS = ("policy_id", "workers", "scheduler", "resume", "against", "videos", "record_images")


class Live:
    def __init__(self, plan: Plan, policy: Policy | None) -> None:
        self.plan, self.policy = plan, policy
        self.driver: Driver | None = make_driver(plan, policy) if policy else None
        """For the policy's own declaration. A built-in policy has neither."""
        self.notices = [*self.driver.notices, *policy_limits(plan, policy.identity)] if policy and self.driver else []
        self._environments = OneEnvironment(plan.simulator)

    def environment(self, task: str) -> Environment:
        return self._environments.get(task, self.plan.simulator_options)

    def play(self, episode: EpisodeId, make_actor: Callable[[], Actor]) -> Rollout:
        """After a fault of the connection or the simulator, the episode starts again with a new actor."""
        retries = DEFAULT_RETRIES if self.plan.options.retries is None else self.plan.options.retries
        while True:
            try:
                return run_episode(
                    self.environment(episode.task), make_actor(), episode, self.plan.max_steps(episode.task)
                )
            except (PolicyConnectionError, SimulatorError) as error:
                if not retries:
                    raise
                retries -= 1
                logging.getLogger("trivet").warning("Starting the episode again: %s", error)
                self.close()

    def close(self) -> None:
        self._environments.close()


@contextlib.contextmanager
def open_live(plan: Plan) -> Iterator[Live]:
    """Raises `IncompatiblePolicyError`, before any simulation, if the policy does not fit."""
    defaults: dict[str, Any] = {name: field.default for name, field in type(plan.options).model_fields.items()}
    if unused := [flag(name) for name in _ONLY_FOR_RUNS if getattr(plan.options, name) != defaults[name]]:
        logging.getLogger("trivet").warning(
            "Ignoring %s: these episodes run in one process, and nothing is written.", ", ".join(unused)
        )
    with contextlib.ExitStack() as cleanup:
        if (policy := open_policy(plan)) is not None:
            cleanup.callback(policy.close)
            if not is_address(plan.options.policy or ""):
                policy = PolicyWithDeadline(policy, alarm, plan.options.policy_timeout)
        live = cleanup.enter_context(contextlib.closing(Live(plan, policy)))
        plan.simulator.prepare([task.name for task in plan.tasks], plan.simulator_options)
        yield live


class Relay:
    """Passes everything on to a policy, under a signature that may not be its own. Subclasses intercept `predict`."""

    def __init__(self, policy: Policy, signature: PolicySignature | None) -> None:
        self.signature, self._policy = signature, policy

    @property
    def identity(self) -> PolicyIdentity:
        return self._policy.identity

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        return self._policy.predict(observation)

    def close(self) -> None:
        pass
