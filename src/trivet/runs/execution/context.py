"""What a job finds in the process that runs it: the plan, one policy and one environment."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import Any

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Environment
from trivet.policies.addresses import is_address
from trivet.policies.driver import Driver
from trivet.policies.loading import import_factory, load_policy, wrap_policy
from trivet.policies.local import LocalPolicy
from trivet.policies.policy import Policy
from trivet.policies.redaction import Secrets
from trivet.runs.execution.deadlines import LOADING_SECONDS, Deadline
from trivet.runs.execution.digests import keeping_digests
from trivet.runs.execution.hosting import HostedPolicy, Hosting, ModelHost
from trivet.runs.execution.timing import TimedPolicy
from trivet.runs.planning.machine import describe_machine
from trivet.runs.planning.plan import Plan
from trivet.runs.rollout.actors import make_driver
from trivet.runs.rollout.episode import Rollout


class JobContext:
    """The policy is loaded, and an environment opened, when a job first asks. Both are kept for later jobs."""

    def __init__(
        self,
        plan: Plan,
        deadline: Deadline,
        slot: int = 0,
        hosting: Hosting | None = None,
        stepping_aside: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext,
    ) -> None:
        """`hosting` is for a policy that the run keeps elsewhere. `stepping_aside` lets other slots' jobs run."""
        self.plan, self._deadline, self._slot = plan, deadline, slot
        self.hosting, self._stepping_aside = hosting, stepping_aside
        self.host: ModelHost | None = None
        """Once this process serves its policy to the run's workers."""
        self.secrets = Secrets({**plan.options.policy_args, **plan.options.settings})
        self.machine: Mapping[str, str] = {}
        """As it was once the policy had loaded, which may have set the thread counts and chosen a GPU."""
        self.matches_the_run = False
        """Whether this process has been shown to hold the policy and the code that the manifest names."""
        self.kept: dict[str, Any] = {}
        self._cleanup = contextlib.ExitStack()
        self._open: tuple[tuple[str, SimulatorOptions], Environment] | None = None

    @functools.cached_property
    def policy(self) -> TimedPolicy | None:
        """None for a built-in one."""
        policy: Policy | None = None
        if self.hosting:
            policy = HostedPolicy(self.hosting)
        elif is_address(self.plan.options.policy or ""):  # Its client keeps its own deadline, and can connect again.
            policy = load_policy(self.plan.policy_source.replace(slot=self._slot))
        elif not self.plan.policy_is_built_in:
            policy = self._load_here()
        self.machine = self.hosting.machine if self.hosting else describe_machine()
        if policy is None:
            return None
        self._cleanup.callback(policy.close)
        return TimedPolicy(policy, self._stepping_aside)

    def open_host(self) -> Hosting:
        policy = self._load_here()
        self.host = ModelHost(policy, self.plan.layout.batch, describe_machine(), self.secrets)
        self._cleanup.callback(self.host.close)
        return self.host.hosting

    def keep(self, name: str, resource: Any) -> None:
        """For later jobs to find in `kept`. It is closed with the context."""
        self.kept[name] = self._cleanup.enter_context(contextlib.closing(resource))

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
        with contextlib.suppress(Exception):  # Likewise.
            self._cleanup.close()

    def _load_here(self) -> LocalPolicy:
        options = self.plan.options

        def load() -> LocalPolicy:
            if options.policy is None:
                return wrap_policy(self.plan.live_policy, options.signature)
            return import_factory(options.policy, options.policy_args, options.signature)()

        with keeping_digests():
            policy: LocalPolicy = self._deadline(max(options.policy_timeout, LOADING_SECONDS), load)
        policy.timed = functools.partial(self._deadline, options.policy_timeout)
        return policy
