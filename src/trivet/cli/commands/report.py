"""`trivet report`."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.output import say


def report(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Run folders, which are shown side by side, or one study.")
    ],
    to: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="An .html, .csv, .md, .tex, .json, .svg or .pdf file, or a folder for the first three. Repeatable. "
            "Default: the run's folder, or trivet-report/ for several runs.",
        ),
    ] = None,
    publish: Annotated[
        bool, typer.Option("--publish", help="Refuse anything but intact runs of the full protocol.")
    ] = False,
    per_episode: Annotated[bool, typer.Option("--per-episode", help="Give the CSV a row for each episode.")] = False,
    leaderboard: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Place an official run among these submission files.")
    ] = None,
) -> None:
    """Write an offline page of scores, failures and episodes, or tables and figures for a paper."""
    from trivet.workflows import reporting

    for file in reporting.report(runs, to or (), publish=publish, per_episode=per_episode, leaderboard=leaderboard):
        say(f"Wrote {file}")


def register(app: typer.Typer) -> None:
    app.command()(report)
