"""`trivet run`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.interruption import interruptible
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
    with interruptible():
        from trivet.cli.summary import summary_lines
        from trivet.workflows.evaluation import evaluate

        folder = evaluate(benchmark, out, **options)
    say(*summary_lines(folder))
