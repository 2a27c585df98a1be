"""Shows how a policy would be joined to a benchmark, and tries it on one real observation."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trivet.adapters.layout import ActionLayout
from trivet.contract.environment import Outcome, Verdict
from trivet.contract.errors import InvalidActionError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.policies.driver import Driver, warnings_from
from trivet.policies.policy import Policy
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.executors import InProcess, call
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import PolicyActor, make_driver
from trivet.runs.rollout.episode import run_episode
from trivet.workflows.columns import columns
from trivet.workflows.live import Relay, admit, job, results_of, warn_of_unused

_DONE = Verdict(outcome=Outcome.POLICY_FAILURE, reason="checked")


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
    warn_of_unused(plan.options, "workers", "scheduler")
    with contextlib.closing(InProcess(plan)) as executor:
        admitted = call(executor, job(admit)).result()
        if plan.policy_is_built_in:
            return CheckReport(
                f"The {plan.options.policy} policy is built in, and needs no conversion. Give --policy to check yours."
            )
        found: CheckReport = results_of(executor, [job(_query_once, **admitted)], plan.options.retries)[0]
        return found


def _query_once(host: JobContext, name: str, notices: list[str]) -> CheckReport:
    assert host.policy is not None
    plan, witness = host.plan, _Witness(host.policy)
    episode, driver = next(plan.episodes()), make_driver(plan, witness)
    actor = _OneQuery(driver, witness)
    rollout = run_episode(host.environment(episode.task), actor, episode, plan.max_steps(episode.task))
    if rollout.verdict.reason == "invalid_action":
        raise InvalidActionError(f"The policy's first action would fail the episode. {rollout.verdict.detail}")
    query = [("policy", "was not asked, since the episode ended while it waited for the cameras")]
    if witness.given is not None:
        first = ", ".join(f"{value:.3g}" for value in rollout.actions[-1].values)
        query = [*witness.given, ("answered in", f"{1000 * witness.seconds:.0f} ms"), ("first action", f"[{first}]")]

    statistics = driver.statistics()
    # One step is no evidence of how often values are clipped.
    clipped = statistics.pop("clipped_steps", 0)
    warnings = [*witness.warnings, *warnings_from(statistics)]
    if clipped:
        warnings.append("The first action has values outside the benchmark's range, which are clipped.")
    return CheckReport(
        f"{name} fits {plan.benchmark.name}, in the {plan.simulator.name} simulator.",
        driver.conversions,
        notices,
        query,
        warnings,
        list(_unchecked(witness.signature or plan.benchmark.contract.signature)),
    )


class _Witness(Relay):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy, policy.signature)
        self.given: list[tuple[str, str]] | None = None
        self.seconds = 0.0

    def predict(self, observation: Observation) -> Any:
        self.given = [
            (f'{kind}["{name}"]', f"{array.dtype} {array.shape}, from {np.min(array):.3g} to {np.max(array):.3g}")
            for kind, arrays in (("state", observation.state), ("sensors", observation.sensors))
            for name, array in arrays.items()
        ]
        self.given.append(("instruction", repr(observation.instruction)))
        start = time.perf_counter()
        reply = super().predict(observation)
        self.seconds = time.perf_counter() - start
        return reply


class _OneQuery(PolicyActor):
    """Ends the episode once the benchmark has taken the policy's first action."""

    def __init__(self, driver: Driver, witness: _Witness) -> None:
        super().__init__(driver)
        self._witness = witness

    def act(self) -> Action | Verdict:  # type: ignore[override]
        return _DONE if self._witness.given is not None else super().act()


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
