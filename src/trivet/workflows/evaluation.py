"""Run a benchmark, then film it, then report it."""

from __future__ import annotations

import contextlib
import os
import secrets
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from trivet.contract.errors import UsageError
from trivet.runs.execution.coordinator import Coordinator, RunObserver, StoppingRule
from trivet.runs.execution.scheduler import open_scheduler
from trivet.runs.planning.plan import Plan, make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Manifest
from trivet.runs.storage.writer import RunWriter
from trivet.workflows.progress import Progress
from trivet.workflows.tracking import TrackedRun, Tracking, step_of
from trivet.workflows.videos import film_run
from trivet.workflows.watching import live_view


def evaluate(
    benchmark: str,
    out: str | os.PathLike[str] | None = None,
    *,
    policy: Any = "expert",
    progress: bool = True,
    **options: Any,
) -> RunFolder:
    """Do what `trivet run` does, and return the run.

    Args:
        benchmark: A name from `trivet list`.
        out: A new or empty folder, or with `resume=True` the run to finish. Left out, a new folder under `runs/`.
        policy: What `--policy` takes, or a live function or object, which then runs in this process.
        progress: Whether to show the run's progress on standard error.
        **options: The other flags of `trivet run`, with underscores, as in `tasks=["OpenDrawer"]`, `max_steps=100`
            or `policy_args={"checkpoint": "model.pt"}`. `signature` also takes a `PolicySignature`.

    Raises:
        TrivetError: If the request is bad or the run is left incomplete. Every finished episode is kept.
            A live policy's own exception passes through instead.

    Example:
        run = trivet.evaluate("debug-robocasa365", policy=my_model, count=5)
        print(run.receipt.successes, "of", run.receipt.episodes, run.report_path)
    """
    if not isinstance(benchmark, str) or not isinstance(out, str | os.PathLike | None):
        raise UsageError(
            "Give a benchmark's name, a folder, then keywords: evaluate('fallow', 'runs/a', policy=model)."
        )
    plan = make_plan(benchmark, policy=policy, **options)
    if out is None and plan.options.resume:
        raise UsageError("--resume needs the folder of the run to finish: trivet run BENCHMARK OUT --resume.")
    folder = RunFolder(_new_folder(benchmark) if out is None else Path(out).expanduser())
    rule = None
    if plan.options.against:
        from trivet.workflows.early_stopping import Against  # Loads SciPy.

        rule = Against(RunFolder(plan.options.against), plan)
    with Tracking(plan.options, folder.path) as tracking:
        run_plan(plan, folder, progress=progress, rule=rule, observers=[tracking])
        tracking.log_scores([TrackedRun(folder, step_of(plan.options))])
    return folder


def run_plan(
    plan: Plan,
    folder: RunFolder,
    *,
    progress: bool,
    rule: StoppingRule | None = None,
    observers: Sequence[RunObserver] = (),
    admit: Callable[[Manifest], Manifest] = lambda manifest: manifest,
    rounds: int | None = None,
) -> None:
    """Plays, films and reports. `admit` and `rounds` are the `Coordinator`'s."""
    with contextlib.closing(RunWriter(folder, resume=plan.options.resume)) as writer:
        with (
            live_view(plan, folder) as port,
            open_scheduler(plan) as scheduler,
            Progress(folder, shown=progress) as shown,
        ):
            Coordinator(
                plan, writer, scheduler, [shown, *observers], rule, admit=admit, rounds=rounds, feed_port=port
            ).run()
            try:
                film_run(folder, plan, scheduler, shown)
            except KeyboardInterrupt as interrupt:
                write_run_report(folder)
                interrupt.add_note(f"Only videos are missing: see {folder.report_path}. --resume makes them.")
                raise
        write_run_report(folder)


def write_run_report(folder: RunFolder) -> None:
    from trivet.reports.page import write_report  # Not at the top, where the first episode would wait for it.

    write_report([folder.path], folder.report_path)


def _new_folder(benchmark: str) -> Path:
    # The suffix keeps apart runs that start in the same second, as a sweep's do.
    return Path("runs", f"{benchmark}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
