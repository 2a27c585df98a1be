"""`trivet replay`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.options import RobocasaPythonOption, RunArgument
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    app.command()(replay)


def replay(
    run: RunArgument,
    task: Annotated[str, typer.Argument(metavar="TASK")],
    index: Annotated[int, typer.Argument(metavar="INDEX", help="The episode, from 0.")],
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the overview, beside the robot's cameras.")
    ] = None,
    width: Annotated[int, typer.Option(metavar="PIXELS")] = 640,
    height: Annotated[int, typer.Option(metavar="PIXELS")] = 480,
    to: Annotated[Path | None, typer.Option(metavar="FILE.mp4", help="Default: in the run's videos folder.")] = None,
    renderer: Annotated[str | None, typer.Option(metavar="raster|gl|pathtrace", help="Default: the run's.")] = None,
    robocasa_python: RobocasaPythonOption = None,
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
        robocasa_python=robocasa_python,
    )
    say(path)
