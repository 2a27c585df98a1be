"""`trivet verify`."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import typer

from trivet.cli.options import RunArgument, add_command
from trivet.cli.output import say

_MOST_PROBLEMS_SHOWN = 50


def register(app: typer.Typer) -> None:
    add_command(app, verify)


def verify(
    run: RunArgument,
    resimulate: Annotated[
        bool, typer.Option("--resimulate", help="Also play the recorded actions again, and compare.")
    ] = False,
    workers: Annotated[int | None, typer.Option(metavar="N", help="For --resimulate. Default: every core.")] = None,
    **settings: Any,
) -> None:
    """Check a run's hashes, counts and totals."""
    from trivet.runs.replay import verification
    from trivet.runs.storage.folder import RunFolder

    result = verification.verify(run, resimulate=resimulate, on_resimulated=_show_count, workers=workers, **settings)
    if result.problems:
        say(*result.problems[:_MOST_PROBLEMS_SHOWN])
        say(f"{run} FAILED verification. Problems: {len(result.problems)}.")
        raise typer.Exit(1)
    folder = RunFolder(run)
    receipt = folder.receipt
    say(
        f"{run} is intact and {receipt.status}: {receipt.successes}/{receipt.episodes} succeeded "
        f"on {receipt.benchmark}, {receipt.simulator} simulator."
    )
    if resimulate:
        say(f"All {result.resimulated} episodes repeated to the same final state and outcome.")


def _show_count(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\rSimulated again: {done}/{total}", end="\n" if done == total else "", file=sys.stderr)
