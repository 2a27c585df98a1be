"""`trivet branch`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.interruption import interruptible
from trivet.cli.options import IndexArgument, RunArgument, TaskArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, branch, with_run_options=True)


def branch(
    run: RunArgument,
    task: TaskArgument,
    index: IndexArgument,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
    step: Annotated[
        str, typer.Option(metavar="K|auto", help="Where to hand over. auto: the last that the expert can finish from.")
    ],
    **options: Any,
) -> None:
    """Replay an episode up to a step, and hand it to a policy: once, or with --count seeds."""
    with interruptible():
        from trivet.cli.summary import summary_lines
        from trivet.workflows import branching

        branched = branching.branch(run, task, index, out, step=step, **options)
    say(*filter(None, [branched.finding]), *summary_lines(branched.run))
