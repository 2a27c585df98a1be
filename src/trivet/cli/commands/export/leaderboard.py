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
    from trivet.robocasa365.official.submission import unanswered
    from trivet.workflows.leaderboard import export_leaderboard

    pairs = (answer.partition("=") for answer in answers or ())
    submission = export_leaderboard(runs, to, {name.strip(): value for name, _, value in pairs})
    print(f"Wrote {to}.")
    if blanks := unanswered(submission):
        print(f"Before submitting it, fill in what is null: {', '.join(blanks)}. A link may be N/A.")


def register(app: typer.Typer) -> None:
    app.command()(leaderboard)
