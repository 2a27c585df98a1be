"""`trivet robustness`: the plain episodes once, and then the same starts under each factor and level."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.perturbations import LEVELS, UNSEEN_BY_THE_EXPERT, Factor
from trivet.reports.wording import counted
from trivet.runs.planning.perturbations import listed, read_factor, require_factor, tasks_with
from trivet.runs.planning.plan import Plan, has_expert, make_plan, plan_from
from trivet.runs.storage.studies import Role, Study, StudyKind, StudyRow
from trivet.workflows.studies.conducting import OF_THE_POLICY, Arm, StudyDesign, conducting, refuse_options, study_at

EPISODES_FOR_A_RUN = 150
"""By default. With 36 comparisons, that many show a drop of about 15 points."""
_VARIES = ("perturbations", "tasks", "instructions", "assets")
_WITHOUT_A_POLICY: dict[str, Any] = {
    **dict.fromkeys(("policy_id", "signature", "execution_steps", "devices", "workers")),
    "policy": "expert",
    "policy_args": {},
    "batch": 1,
    "videos": "none",
    **dict.fromkeys(("sensors", "record_images"), False),
}


def robustness(
    benchmark: str,
    out: str | os.PathLike[str],
    *,
    policy: Any = "expert",
    factors: str | Sequence[str] | None = None,
    levels: str | int | Sequence[int] = LEVELS,
    progress: bool = True,
    **options: Any,
) -> Study:
    """Do what `trivet robustness` does, and return the study.

    Args:
        benchmark: A name from `trivet list`.
        out: A new or empty folder, or with `resume=True` the study to finish or to add to.
        policy: As for `trivet.evaluate`.
        factors: Their names. By default, all that the simulator has.
        levels: From 1 to 3.
        progress: Whether to show the study's progress on standard error.
        **options: The other keywords of `trivet.evaluate`.

    Example:
        study = trivet.robustness("fallow-lid", "runs/lid", policy=my_model, factors=["light", "camera"])
        print(study.answer, study.to_frame())
    """
    study = study_at(out)
    design = robustness_design(benchmark, policy=policy, factors=factors, levels=levels, **options)
    with conducting(design, study, progress, order=_place_of) as conductor:
        conductor.play_all()
    return study


def robustness_design(benchmark: str, *, factors: Any = None, levels: Any = LEVELS, **options: Any) -> StudyDesign:
    """Loads no policy, and writes nothing. Raises `UsageError`."""
    refuse_options(options, "robustness", "perturb", "against")
    plan = make_plan(benchmark, **options)
    count = plan.options.count or min(plan.count, math.ceil(EPISODES_FOR_A_RUN / len(plan.tasks)))
    plan = _with(plan, count=count)
    tasks = [task.name for task in plan.tasks]
    arms = [Arm(StudyRow(run="plain", varied={}), plan, _VARIES)]
    for factor in _chosen_factors(plan, factors):
        changed = tasks_with(factor, plan.simulator, tasks)
        for level in _chosen_levels(levels):
            row = StudyRow(run=f"{factor}-{level}", varied={"factor": factor.value, "level": level})
            arms.append(Arm(row, _with(plan, tasks=changed, perturb={factor: level}), _VARIES))
    experts = [expert for arm in arms if (expert := _expert_on(arm))]
    own, theirs = (sum(arm.plan.count * len(arm.plan.tasks) for arm in each) for each in (arms, experts))
    announcement = (
        f"The policy will play {counted(own, 'episode')} in {counted(len(arms), 'run')}, with {count} of each task"
    )
    announcement += f", and the expert {theirs:,} in {len(experts)}." if experts else "."
    return StudyDesign(StudyKind.ROBUSTNESS, plan, plan.options, [*arms, *experts], announcement)


def _with(plan: Plan, **changes: Any) -> Plan:
    options = plan.options.replace(**changes)
    return plan_from(plan.benchmark.name, options, None if options.policy else plan.live_policy)


def _chosen_factors(plan: Plan, given: Any) -> list[Factor]:
    tasks = [task.name for task in plan.tasks]
    if given is None:
        offered = [factor for factor in Factor if tasks_with(factor, plan.simulator, tasks)]
        return [factor for factor in offered if factor is not Factor.LANGUAGE or not plan.instructions]
    named = set(map(read_factor, listed(given)))
    if not named:
        raise UsageError(f"--factors names no factor. Choose from: {', '.join(Factor)}.")
    for factor in named:
        if not tasks_with(factor, plan.simulator, tasks):
            require_factor(factor, plan.simulator, tasks)
    return [factor for factor in Factor if factor in named]


def _chosen_levels(given: Any) -> list[int]:
    """Level 0 is the plain run, which is always played."""
    named = set(listed(given)) - {"0"}
    if not named or not named <= set(map(str, LEVELS)):
        raise UsageError("--levels takes some of 1, 2 and 3, as in --levels 1,3.")
    return sorted(map(int, named))


def _expert_on(arm: Arm) -> Arm | None:
    """None where there is no expert, or where another run shows what it would do."""
    plan, simulator = arm.plan, arm.plan.simulator
    if plan.options.policy == "expert" or arm.row.varied.get("factor") in UNSEEN_BY_THE_EXPERT:
        return None
    tasks = [task.name for task in plan.tasks if has_expert(simulator, task.name)]
    if not tasks:
        return None
    row = StudyRow(run=f"expert-{arm.row.run}", varied={"policy": "expert", **arm.row.varied}, role=Role.EXPERT)
    # It is to show what the scenes allow, so it has none of the delay that the user gives every run.
    unhindered = _with(plan, tasks=tasks, latency_ms=0.0, **_WITHOUT_A_POLICY)
    return Arm(row, unhindered, (*_VARIES, *OF_THE_POLICY, "latency_ms", "sensors", "record_images"))


def _place_of(row: StudyRow) -> tuple[bool, int, int]:
    factor = row.varied.get("factor")
    return row.role is Role.EXPERT, list(Factor).index(factor) if factor else -1, row.varied.get("level", 0)
