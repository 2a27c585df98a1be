"""`trivet check`."""

from typing import Any

import typer

from trivet.cli.options import BenchmarkArgument, with_run_options
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    app.command()(with_run_options(check))


def check(benchmark: BenchmarkArgument, **options: Any) -> None:
    """Show the conversions that a policy needs, or why it does not fit, and query it once."""
    from trivet.workflows import checking

    say(checking.check(benchmark, **options).text())
