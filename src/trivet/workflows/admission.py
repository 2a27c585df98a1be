"""What `check` and `doctor` do before they try a policy."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.planning.manifests import policy_limits
from trivet.runs.planning.options import RunOptions, flag
from trivet.runs.replay.resimulation import CheckSimulator

_ONLY_FOR_RUNS = ("resume", "against", "videos", "record_images", "track", "watch")


def warn_of_unused(options: RunOptions, *others: str) -> None:
    fields = RunOptions.model_fields
    if unused := [flag(name) for name in (*_ONLY_FOR_RUNS, *others) if getattr(options, name) != fields[name].default]:
        logging.getLogger("trivet").warning("Ignoring what only a run needs: %s.", ", ".join(unused))


@dataclass(frozen=True)
class Admitted:
    policy_name: str
    notices: list[str]


@dataclass(frozen=True)
class Admit(Job[Admitted]):
    """Loads the policy and checks the simulator. Raises `IncompatiblePolicyError` before any simulation."""

    @property
    def label(self) -> str:
        return "the policy"

    def run(self, context: JobContext) -> Admitted:
        plan, policy, driver = context.plan, context.policy, context.driver
        notices = [*driver.notices, *policy_limits(plan, policy.identity)] if policy and driver else []
        CheckSimulator().run(context)
        return Admitted(policy.identity.name if policy else str(plan.options.policy), notices)
