"""`trivet check`."""

from typing import Any

import typer

from trivet.cli.options import BenchmarkArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, check, with_run_options=True)


def check(benchmark: BenchmarkArgument, **options: Any) -> None:
    """Show the conversions that a policy needs, or why it does not fit, and query it once."""
    from trivet.workflows import checking

    say(checking.check(benchmark, **options).text())
