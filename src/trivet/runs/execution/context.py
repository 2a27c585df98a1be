"""What a job finds in the process that runs it: the plan, one policy and one environment."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping

from trivet.cache.digests import keeping_digests
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment
from trivet.policies.driver import Driver
from trivet.policies.loading import is_address, load_policy, wrap_policy
from trivet.policies.local import LocalPolicy
from trivet.policies.policy import Policy
from trivet.policies.redaction import Secrets
from trivet.runs.execution.deadlines import LOADING_SECONDS, Deadline
from trivet.runs.planning.machine import describe_machine
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import make_driver
from trivet.runs.rollout.episode import Rollout


class JobContext:
    """The policy is loaded, and an environment opened, when a job first asks. Both are kept for later jobs."""

    def __init__(self, plan: Plan, deadline: Deadline) -> None:
        self.plan, self._deadline = plan, deadline
        self.secrets = Secrets({**plan.options.policy_args, **plan.options.settings})
        self.machine: Mapping[str, str] = {}
        """As it was once the policy had loaded, which may have set the thread counts and chosen a GPU."""
        self.matches_the_run = False
        """Whether this process has been shown to hold the policy and the code that the manifest names."""
        self._cleanup = contextlib.ExitStack()
        self._open: tuple[tuple[str, SimulatorOptions], Environment] | None = None

    @functools.cached_property
    def policy(self) -> Policy | None:
        """None for a built-in one."""
        seconds = self.plan.options.policy_timeout
        if is_address(self.plan.options.policy or ""):  # Its client keeps its own deadline, and can connect again.
            policy = open_policy(self.plan)
        else:
            with keeping_digests():
                policy = self._deadline(max(seconds, LOADING_SECONDS), lambda: open_policy(self.plan))
        if isinstance(policy, LocalPolicy):
            policy.timed = functools.partial(self._deadline, seconds)
        if policy is not None:
            self._cleanup.callback(policy.close)
        self.machine = describe_machine()
        return policy

    @functools.cached_property
    def driver(self) -> Driver | None:
        return make_driver(self.plan, self.policy) if self.policy else None

    def environment(self, task: str, options: SimulatorOptions | None = None) -> Environment:
        """Only the latest is kept, since a kitchen can take gigabytes. The options are by default the plan's."""
        wanted = (task, options or self.plan.simulator_options)
        if self._open is None or self._open[0] != wanted:
            self.close_environment()
            self._open = (wanted, self.plan.simulator.open(*wanted))
        return self._open[1]

    def begin(self, task: str, index: int) -> Rollout:
        """One of the plan's episodes, at its start."""
        return Rollout(self.environment(task), self.plan.episode(task, index), self.plan.max_steps(task))

    def close_environment(self) -> None:
        if self._open is not None:
            (_, environment), self._open = self._open, None
            with contextlib.suppress(Exception):  # One that has just crashed may fail to close, and hide the cause.
                environment.close()

    def close(self) -> None:
        self.close_environment()
        self._cleanup.close()


def open_policy(plan: Plan) -> Policy | None:
    """The user's policy, loaded or connected. None for a built-in one."""
    if plan.policy_is_built_in:
        return None
    if plan.options.policy is None:
        return wrap_policy(plan.live_policy, plan.options.signature)
    return load_policy(plan.policy_source)
