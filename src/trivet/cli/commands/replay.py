"""`trivet replay`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.cli.options import IndexArgument, RunArgument, TaskArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, replay)


def replay(
    run: RunArgument,
    task: TaskArgument,
    index: IndexArgument,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the overview, beside the robot's cameras.")
    ] = None,
    width: Annotated[int, typer.Option(metavar="PIXELS")] = 640,
    height: Annotated[int, typer.Option(metavar="PIXELS")] = 480,
    to: Annotated[Path | None, typer.Option(metavar="FILE.mp4", help="Default: in the run's videos folder.")] = None,
    renderer: Annotated[str | None, typer.Option(metavar="raster|gl|pathtrace", help="Default: the run's.")] = None,
    **settings: Any,
) -> None:
    """Film a recorded episode, from any camera."""
    from trivet.workflows import videos

    path = videos.replay(
        run,
        task,
        index,
        camera=camera,
        height=height,
        width=width,
        to=to,
        renderer=renderer,
        **settings,
    )
    say(path)
