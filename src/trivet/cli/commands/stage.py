"""`trivet stage`."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.output import say
from trivet.contract.errors import UsageError


def register(app: typer.Typer) -> None:
    app.command()(stage)


def stage(
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help="One Fallow task, such as fallow-lid.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Ends in .xml for MJCF, or .usd, .usda or .usdc.")],
) -> None:
    """Write a Fallow task's scene as MJCF or USD, to view, edit or open in a Session."""
    from trivet.fallow.scene_files.files import write_stage
    from trivet.fallow.tasks import TASKS

    tasks = {f"fallow-{name}": task for name, task in TASKS.items()}
    if benchmark not in tasks:
        raise UsageError(
            f"A stage is the scene of one Fallow task, not {benchmark!r}. Choose from: {', '.join(tasks)}."
        )
    textures = write_stage(tasks[benchmark], file)
    say(f"Wrote {file}, with its textures in {textures}.")
