"""Writes a submission to the RoboCasa365 leaderboard, from runs that followed its protocol."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from trivet.about import VERSION
from trivet.contract.errors import TrivetError, UsageError
from trivet.reports.leaderboard import EPISODES, RELEASE, SPLIT, departures
from trivet.reports.publication import shortfalls
from trivet.reports.results import Result, load_results
from trivet.reports.scores import score
from trivet.robocasa365.official.submission import as_submission, fields_of, read_answers
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.runs.storage.writer import write_whole

_EXTRA_SENSORS = (
    "Run with Trivet's --extra-sensors: the policy could also read depth, camera calibration, and the joint positions "
    "of the arm and torso."
)


class NotOfficialError(TrivetError):
    """The runs depart from the leaderboard's protocol."""


def export_leaderboard(
    run_folders: Sequence[Path], to: Path, answers: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Returns what it wrote. `answers` fill the fields that no run can know, and any others are left out."""
    given = read_answers(answers or {})
    results = load_results(run_folders)
    if problems := list(dict.fromkeys([*_departures(results), *shortfalls(results)])):
        listed = "".join(f"\n  - {problem}" for problem in problems)
        raise NotOfficialError(f"The leaderboard takes only its official protocol, so nothing was written.{listed}")
    fields = _measured(results[0]) | given
    # Some entries do read calibration, so this is no departure. But the user's own notes must not hide it.
    if results[0].manifest.extra_sensors and _EXTRA_SENSORS not in fields["notes"]:
        fields["notes"] += f" {_EXTRA_SENSORS}"
    if to.exists() and not _is_draft_of(fields, to):
        raise UsageError(f"{to} exists already, and holds what this export would lose. Give --to a new file.")
    submission = as_submission(fields)
    write_whole(to, json.dumps(submission, indent=2, ensure_ascii=False).encode() + b"\n")
    return submission


def _is_draft_of(fields: Mapping[str, Any], path: Path) -> bool:
    """Whether the file is an earlier export that the same command, with more answers, only adds to."""
    try:
        earlier = fields_of(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return False
    return "model_name" in earlier and earlier.items() <= fields.items()


def _measured(result: Result) -> dict[str, Any]:
    rates = {name: score(result.tasks[task.name] for task in tasks).rate or 0.0 for name, tasks in TASK_SETS.items()}
    seeds = ", ".join(sorted({str(run.manifest.seed) for run in result.runs}))
    details = result.manifest.simulator_details
    return {
        "model_name": result.label,
        "date": max(run.manifest.created for run in result.runs)[:10],
        # The two releases differ only in their horizons, so this is the release whose protocol was followed.
        "robocasa_version": RELEASE,
        **{f"{name.replace('-', '_')}_success": round(100 * rate, 2) for name, rate in rates.items()},
        "notes": (
            f"Evaluated with Trivet {VERSION} on RoboCasa {details['robocasa_version']} (source "
            f"{details['robocasa_source_sha256'][:12]}): split {SPLIT}, {EPISODES} episodes a task, "
            f"the horizons of {RELEASE}, seed {seeds}."
        ),
    }


def _departures(results: Sequence[Result]) -> Iterator[str]:
    runs = [run for result in results for run in result.runs]
    for run in runs:
        yield from departures(run)
    if len(results) > 1:
        yield (
            f"{results[1].runs[0].name} does not continue {runs[0].name}. The runs must be of one policy under the "
            "same settings, with each task once. Runs of a live policy or a foreign server need one --policy-id."
        )
    elif any(run.manifest.assets != runs[0].manifest.assets for run in runs):
        yield "The runs were made with different RoboCasa source or assets."
    covered = {task for run in runs for task in run.episodes}
    for name, tasks in TASK_SETS.items():
        if missing := sum(task.name not in covered for task in tasks):
            yield f"The runs lack {missing} of the {len(tasks)} tasks of robocasa365-{name}. All three sets are needed."
