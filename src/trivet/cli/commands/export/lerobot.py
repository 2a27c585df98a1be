"""`trivet export lerobot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.options import add_command
from trivet.cli.output import say


def lerobot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders with the same robot and cameras.")],
    to: Annotated[Path, typer.Option(metavar="PATH", help="A new or empty folder for the dataset.")],
    failures: Annotated[bool, typer.Option("--failures", help="Include the episodes that failed.")] = False,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Export the expert's recoveries from the failed episodes instead.")
    ] = False,
    signature: Annotated[
        str | None,
        typer.Option(metavar="PRESET|FILE.py:NAME", help="The conventions to write. Default: the benchmark's own."),
    ] = None,
    cameras: Annotated[str | None, typer.Option(metavar="A,B", help="Default: every colour camera.")] = None,
    renderer: Annotated[str | None, typer.Option(metavar="raster|gl|pathtrace", help="Default: the run's.")] = None,
    workers: Annotated[int | None, typer.Option(metavar="N", min=1, help="Processes. Default: every core.")] = None,
    **settings: Any,
) -> None:
    """Replay the runs' successful episodes with their cameras on, into a LeRobot v3.0 dataset."""
    from rich.console import Console
    from rich.progress import Progress

    from trivet.integrations.lerobot.export import export_lerobot

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Replaying", total=None)
        exported = export_lerobot(
            runs,
            to,
            failures=failures,
            corrections=corrections,
            signature=signature,
            cameras=None if cameras is None else cameras.replace(",", " ").split(),
            renderer=renderer,
            workers=workers,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            **settings,
        )
    say(f"Wrote {to}. Episodes: {exported.episodes}. Frames: {exported.frames}.")
    if corrections:
        say(f"Failures from which the expert did not recover: {exported.uncorrected}.")
    elif exported.left_out:
        say(f"Episodes left out, for {'having no steps' if failures else 'failing'}: {exported.left_out}.")


def register(app: typer.Typer) -> None:
    add_command(app, lerobot)
