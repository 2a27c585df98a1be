"""`trivet export leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer


def leaderboard(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Official runs that cover the 50 tasks.")],
    to: Annotated[Path, typer.Option(metavar="PATH", help="A new JSON file.")],
    answers: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="A field of the form, as in batch_size=128. Repeatable."),
    ] = None,
) -> None:
    """Write the submission for the RoboCasa365 leaderboard, if the runs follow its protocol."""
    from trivet.robocasa365.official.submission import board, unanswered
    from trivet.workflows.leaderboard import export_leaderboard

    pairs = (answer.partition("=") for answer in answers or ())
    submission = export_leaderboard(runs, to, {name.strip(): value for name, _, value in pairs})
    if lacking := unanswered(submission):
        print(f"Wrote {to} as a draft, which the leaderboard would reject. Repeat the command with these added:")
        print(*(f"  --set {name}=...  ({expected})" for name, expected in lacking.items()), sep="\n")
    else:
        print(f"Wrote {to}. Submit it in the folder submissions/{board(submission)}/ of the leaderboard's repository.")


def register(app: typer.Typer) -> None:
    app.command()(leaderboard)
