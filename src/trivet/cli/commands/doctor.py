"""`trivet doctor`."""

import sys
import time
from typing import Annotated, Any

import typer

from trivet.cli.options import BenchmarkArgument, add_command
from trivet.cli.output import say

_LINE_EVERY_SECONDS = 30.0


def register(app: typer.Typer) -> None:
    add_command(app, doctor, with_run_options=True)


def doctor(
    benchmark: BenchmarkArgument,
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most episodes to play in all. Default: 300, or 25 for each of the first."),
    ] = None,
    **options: Any,
) -> None:
    """Find the convention that a signature gets wrong. It begins with 12 episodes, over the first three tasks."""
    from rich.console import Console
    from rich.text import Text

    from trivet.workflows.doctor.examination import diagnose

    console, last_line = Console(stderr=True), time.monotonic()

    def show(text: str) -> None:
        nonlocal last_line
        status.update(Text(text))
        if not console.is_terminal and time.monotonic() - last_line > _LINE_EVERY_SECONDS:
            last_line = time.monotonic()
            say(text, file=sys.stderr)

    with console.status("Loading") as status:
        diagnosis = diagnose(benchmark, budget=budget, say=show, **options)
    say(diagnosis.text())
