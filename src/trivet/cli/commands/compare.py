"""`trivet compare`."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.output import say


def compare(
    run_a: Annotated[Path, typer.Argument(metavar="RUN_A", help="The baseline's run folder.")],
    run_b: Annotated[Path, typer.Argument(metavar="RUN_B", help="The run to set against it.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Test whether B succeeds more or less often than A, on the same starts."""
    from trivet.reports.comparison import compare as compare_runs
    from trivet.reports.tables import comparison_text

    comparison = compare_runs(run_a, run_b)
    say(comparison.model_dump_json(indent=2) if as_json else comparison_text(comparison))


def register(app: typer.Typer) -> None:
    app.command()(compare)
