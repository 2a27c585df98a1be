"""`trivet report`."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.output import say


def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders. Several are shown side by side.")],
    to: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="An .html, .csv or .md file, or a folder for all three. Repeatable. "
            "Default: the run's folder, or trivet-report/ for several runs.",
        ),
    ] = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="Refuse anything but intact runs of the full protocol.")
    ] = False,
) -> None:
    """Write an offline page of scores, failures and episodes, with CSV and Markdown tables."""
    from trivet.workflows import reporting

    for file in reporting.report(runs, to or (), publish=publish):
        say(f"Wrote {file}")


def register(app: typer.Typer) -> None:
    app.command()(report)
