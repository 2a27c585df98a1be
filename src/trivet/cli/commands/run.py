"""`trivet run`."""

from __future__ import annotations

import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.options import BenchmarkArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, run, with_run_options=True)


def run(
    benchmark: BenchmarkArgument,
    out: Annotated[
        Path | None, typer.Argument(metavar="OUT", help="A new or empty folder. Default: a new one under runs/.")
    ] = None,
    **options: Any,
) -> None:
    """Evaluate a policy, keep the evidence and report the score."""
    # A job scheduler's time limit arrives as SIGTERM, and deserves the same clean stop as Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from trivet.cli.summary import summary_lines
        from trivet.workflows.evaluation import evaluate

        folder = evaluate(benchmark, out, **options)
    except KeyboardInterrupt as interrupt:
        say(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), file=sys.stderr)
        raise typer.Exit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
    say(*summary_lines(folder))
