"""`trivet sweep`: one policy's checkpoints, one policy on several seeds, or several policies."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from trivet.contract.errors import UsageError
from trivet.policies.lerobot.checkpoint import SCHEME
from trivet.reports.wording import counted
from trivet.runs.planning.options import BUILT_IN_POLICIES, RunOptions, parse_options
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Status
from trivet.runs.storage.studies import Role, Study, StudyKind, StudyRow
from trivet.stats.selection import select
from trivet.stats.sequential import SequentialTest
from trivet.workflows.early_stopping import Against
from trivet.workflows.studies.conducting import (
    OF_THE_POLICY,
    Arm,
    Conductor,
    StudyDesign,
    conducting,
    earlier_rows,
    is_finished,
    refuse_options,
    status_of,
    study_at,
)
from trivet.workflows.studies.sweep_values import SweptValue, natural_order, read_over, rows_for

FRESH_SEED_OFFSET = 1_000_000
"""Added to the sweep's seed for the winner's confirmation. It is far from the likely seeds of demonstrations."""
_RUN_OPTIONS = ("seed", "policy", "execution_steps")
"""What `--over` can vary besides a factory's keyword."""
_FOR_A_MODEL = ("policy_args", "signature", "execution_steps", "batch", "devices")


def sweep(
    benchmark: str,
    out: str | os.PathLike[str],
    *,
    over: str | Mapping[str, Any],
    rank: bool = False,
    progress: bool = True,
    **options: Any,
) -> Study:
    """Do what `trivet sweep` does, and return the study.

    Args:
        benchmark: A name from `trivet list`.
        out: A new or empty folder, or with `resume=True` the study to finish or to add to.
        over: What `--over` takes, or a dict with one list of values, as in `{"checkpoint": ["ckpt/*.pt"]}`. Live
            policies are given by name, as in `{"policy": {"old": old_model, "new": new_model}}`.
        rank: Play every checkpoint in full and rank them, instead of choosing one.
        progress: Whether to show the study's progress on standard error.
        **options: The other keywords of `trivet.evaluate`, with `policy`.

    Example:
        study = trivet.sweep("fallow", "runs/sweep", policy="my_policy.py:make_policy", over={"seed": [0, 1, 2]})
        print(study.answer, study.to_frame())
    """
    study = study_at(out)
    design = sweep_design(benchmark, study, over=over, rank=rank, **options)
    with conducting(design, study, progress, order=_place_of) as conductor:
        if design.kind is StudyKind.SELECTION:
            _choose_and_confirm(design, conductor)
        else:
            conductor.play_all()
    return study


def sweep_design(benchmark: str, study: Study, *, over: Any, rank: bool = False, **options: Any) -> StudyDesign:
    """Loads no policy, and writes nothing. Raises `UsageError`."""
    key, values = read_over(over)
    refuse_options(options, "sweep", "against", *[key] * (key in _RUN_OPTIONS))
    if key in options.get("policy_args", {}):
        raise UsageError(f"--over and --policy-arg both give {key}. Leave out --policy-arg {key}.")
    if key not in _RUN_OPTIONS and options.get("policy", "expert") in BUILT_IN_POLICIES:
        raise UsageError(
            f"--over {key} is a keyword for a policy's factory. Give --policy path/file.py:factory, "
            f"or --policy {SCHEME} for LeRobot's checkpoints."
        )
    kind = (
        StudyKind.SEEDS if key == "seed" else StudyKind.RANKING if rank or key in _RUN_OPTIONS else StudyKind.SELECTION
    )
    varies = {"seed": ("seed",), "execution_steps": ("execution_steps", "signature", "adapters")}.get(
        key, OF_THE_POLICY
    )
    rows = rows_for(key, values, earlier_rows(study))
    arms = [
        Arm(row, make_plan(benchmark, **_options_for(key, each, row, options)), varies)
        for each, row in zip(values, rows, strict=True)
    ]
    arms.sort(key=lambda arm: _place_of(arm.row))
    if kind is StudyKind.RANKING and len({row.run for row in (*rows, *earlier_rows(study))}) < 2:
        raise UsageError(f"--over {key} needs at least two values to rank. For one, use `trivet run`.")
    episodes = arms[0].plan.count * len(arms[0].plan.tasks)
    total = f"{counted(len(arms) * episodes, 'episode')} in {counted(len(arms), 'run')}"
    announcement = f"It will play {total}."
    if kind is StudyKind.SELECTION:
        announcement = f"It will play at most {total}, and {episodes:,} to confirm the best."
    # A policy that was given as an object has no name to record.
    given = {
        name: value for name, value in options.items() if name in RunOptions.model_fields and name != "instructions"
    }
    named = options.get("policy") if isinstance(options.get("policy"), str) else None
    shared = parse_options(given | {"policy": named}).replace(instructions=arms[0].plan.options.instructions)
    return StudyDesign(kind, arms[0].plan, shared, arms, announcement)


def _options_for(key: str, swept: SweptValue, row: StudyRow, options: Mapping[str, Any]) -> dict[str, Any]:
    chosen = dict(options)
    if key in _RUN_OPTIONS:
        chosen[key] = swept.value
    elif options["policy"] == SCHEME and key == "checkpoint":
        chosen["policy"] = SCHEME + str(swept.value).removeprefix(SCHEME)
    else:
        chosen["policy_args"] = {**options.get("policy_args", {}), key: swept.value}
    if key == "policy" and swept.value in BUILT_IN_POLICIES:
        chosen = {name: value for name, value in chosen.items() if name not in _FOR_A_MODEL}
    if options.get("policy_id") and key not in ("seed", "execution_steps"):
        chosen["policy_id"] = f"{options['policy_id']} {row.run}"
    return chosen


def _place_of(row: StudyRow) -> tuple[Any, ...]:
    return row.role is Role.CONFIRMATION, *natural_order(row)


def _choose_and_confirm(design: StudyDesign, conductor: Conductor) -> None:
    arms = {arm.row.run: arm for arm in design.arms}
    rows = [row for row in conductor.rows if row.role is Role.MEASURED]
    winner = select([_Checkpoint(conductor, row, arms.get(row.run)) for row in rows], design.plan.count)
    name = f"confirmation-of-{winner.row.run}"
    if is_finished(conductor.study.run(name)):
        return
    if winner.arm is None:
        raise UsageError(f"{winner.row.run} is the best, but --over no longer names it, so it cannot be confirmed.")
    plan = winner.arm.plan
    seed = (plan.options.seed + FRESH_SEED_OFFSET) % 2**63
    row = StudyRow(run=name, varied={**winner.row.varied, "seed": seed}, role=Role.CONFIRMATION, step=winner.row.step)
    fresh = dataclasses.replace(plan, options=plan.options.replace(seed=seed))
    conductor.play(Arm(row, fresh, ("seed",)), like=winner.row.run)


@dataclasses.dataclass(frozen=True)
class _Checkpoint:
    """A candidate for `select`."""

    conductor: Conductor
    row: StudyRow
    arm: Arm | None
    """None for one that an earlier sitting finished, and that is no longer named."""

    @property
    def folder(self) -> RunFolder:
        return self.conductor.study.run(self.row.run)

    @property
    def is_complete(self) -> bool:
        return status_of(self.folder) is Status.COMPLETE

    @property
    def is_dropped(self) -> bool:
        return status_of(self.folder) is Status.DECIDED

    def successes(self, rounds: int) -> int:
        return sum(episode.succeeded for episode in self.conductor.episodes(self.row.run) if episode.index < rounds)

    def play(self, rounds: int) -> None:
        assert self.arm
        plan, played = self.arm.plan, self.conductor.episodes(self.row.run)
        if rounds >= plan.count:
            self.conductor.play(self.arm)
        elif sum(episode.index < rounds for episode in played) < rounds * len(plan.tasks):
            self.conductor.play(self.arm, rounds=rounds)

    def play_against(self, rival: _Checkpoint, test: SequentialTest) -> None:
        assert self.arm
        self.conductor.play(self.arm, rule=Against(rival.folder, self.arm.plan, test))
