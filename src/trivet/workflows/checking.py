"""Shows how a policy would be joined to a benchmark, and tries it on one real observation."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trivet.adapters.layout import ActionLayout
from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.policies.driver import Driver, warnings_from
from trivet.policies.policy import Policy
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.execution.scheduler import open_scheduler
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import PolicyActor
from trivet.runs.rollout.episode import Rollout
from trivet.workflows.admission import Admit, Admitted, warn_of_unused
from trivet.workflows.columns import columns


@dataclass(frozen=True)
class CheckReport:
    """What was found for a policy that fits."""

    headline: str
    conversions: list[dict[str, Any]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    query: list[tuple[str, str]] = field(default_factory=list)
    """What the policy was given and what came of it, by name."""
    warnings: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def text(self) -> str:
        if not self.query:
            return self.headline
        conversions = [(each["subject"], each["description"] + " [lossy]" * each["lossy"]) for each in self.conversions]
        sections = {
            "Conversions": columns(conversions) or ["  None: the policy speaks the benchmark's own form."],
            "Assumed": [f"  {line}" for line in self.notices],
            "One query, on a real observation": columns(self.query),
            "Warnings": [f"  {line}" for line in self.warnings],
            "Not checked (`trivet doctor` tries live episodes)": [f"  - {line}" for line in self.unchecked],
        }
        return "\n\n".join([self.headline, *("\n".join([title, *lines]) for title, lines in sections.items() if lines)])


def check(benchmark: str, **options: Any) -> CheckReport:
    """Takes the options of `evaluate`. Raises `IncompatiblePolicyError`, naming every mismatch, if it does not fit."""
    plan = make_plan(benchmark, **options)
    warn_of_unused(plan.options, "workers", "scheduler", "batch", "devices")
    with open_scheduler(plan, in_process=True) as scheduler:
        admitted = scheduler.run(Admit())
        if plan.policy_is_built_in:
            return CheckReport(
                f"The {plan.options.policy} policy is built in, and needs no conversion. Give --policy to check yours."
            )
        return scheduler.run(_QueryOnce(admitted))


@dataclass(frozen=True)
class _QueryOnce(Job[CheckReport]):
    admitted: Admitted

    def run(self, context: JobContext) -> CheckReport:
        plan, policy, driver = context.plan, context.policy, context.driver
        assert policy is not None
        assert driver is not None
        rollout = context.begin(plan.tasks[0].name, 0)
        query = _first_query(rollout, policy, driver)
        statistics = driver.statistics()
        # One step is no evidence of how often values are clipped.
        clipped = statistics.pop("clipped_steps", 0)
        warnings = [*policy.warnings, *warnings_from(statistics)]
        if clipped:
            warnings.append("The first action has values outside the benchmark's range, which are clipped.")
        return CheckReport(
            f"{self.admitted.policy_name} fits {plan.benchmark.name}, in the {plan.simulator.name} simulator.",
            driver.conversions,
            self.admitted.notices,
            query,
            warnings,
            list(_unchecked(policy.signature or plan.benchmark.contract.signature)),
        )


def _first_query(rollout: Rollout, policy: Policy, driver: Driver) -> list[tuple[str, str]]:
    """Plays until the benchmark has taken the policy's first action, and says what was given and what came of it."""
    policy.reset(rollout.policy_seed)
    rollout.hand_to(PolicyActor(driver))
    if (observation := rollout.advance()) is None:
        return [("policy", "was not asked, since the episode ended while it waited for the cameras")]
    given = [
        (f'{kind}["{name}"]', f"{array.dtype} {array.shape}, from {np.min(array):.3g} to {np.max(array):.3g}")
        for kind, arrays in (("state", observation.state), ("sensors", observation.sensors))
        for name, array in arrays.items()
    ]
    given.append(("instruction", repr(observation.instruction)))
    with rollout.failing_on_invalid_actions():
        start = time.perf_counter()
        reply = policy.predict(observation)
        given.append(("answered in", f"{1000 * (time.perf_counter() - start):.0f} ms"))
        rollout.answer(reply)
    if rollout.verdict and rollout.verdict.reason == "invalid_action":
        raise InvalidActionError(f"The policy's first action would fail the episode. {rollout.verdict.detail}")
    first = ", ".join(f"{value:.3g}" for value in rollout.actions[-1].values)
    return [*given, ("first action", f"[{first}]")]


def _unchecked(signature: PolicySignature) -> Iterator[str]:
    """What a signature can get wrong while every shape is right."""
    layout = ActionLayout.of(signature.action_space)
    if layout.arm is not None:
        yield "whether the arm's values are in the declared units, frame and rotation format"
    if "gripper" in layout.spans:
        yield "which way, and at what value, the policy means the gripper to close"
    if layout.bodies:
        yield "whether the action's groups come in the declared order"
    if signature.proprioception.declared():
        yield "whether the policy was trained on this state's order, frames and quaternion convention"
    if signature.cameras:
        yield "whether it was trained on these cameras, this way up and in this channel order"
    yield "whether normalisation is done once, with the statistics of its training"
    yield "its control rate, its checkpoint, and anything after the first query"
