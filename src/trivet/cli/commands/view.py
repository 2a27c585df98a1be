"""`trivet view`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.options import IndexArgument, RunArgument, TaskArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, view)


def view(
    run: RunArgument,
    task: TaskArgument,
    index: IndexArgument,
    to: Annotated[Path | None, typer.Option(metavar="FILE.rrd", help="Write a recording, and open no window.")] = None,
    signature: Annotated[
        str | None, typer.Option(metavar="file.py:NAME", help="The run's, to apply the policy's own adapters too.")
    ] = None,
    **settings: Any,
) -> None:
    """Open a recorded episode in Rerun: the scene in 3-D, the policy's inputs and plans, and what happened."""
    from trivet.workflows import viewing

    viewing.view(run, task, index, to=to, signature=signature, **settings)
    if to:
        say(f"Wrote {to}. Open it with Rerun's viewer, as in: rerun FILE.rrd")
