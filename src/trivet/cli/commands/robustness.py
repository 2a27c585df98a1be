"""`trivet robustness`."""

from typing import Annotated, Any

import typer

from trivet.cli.interruption import interruptible
from trivet.cli.options import BenchmarkArgument, DryRunOption, StudyArgument, add_command
from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    add_command(app, robustness, with_run_options=True)


def robustness(
    benchmark: BenchmarkArgument,
    out: StudyArgument,
    factors: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Default: every one that the simulator has.")
    ] = None,
    levels: Annotated[str, typer.Option(metavar="1,2,3", help="Of each factor.")] = "1,2,3",
    dry_run: DryRunOption = False,
    **options: Any,
) -> None:
    """Rank perturbations by how much success they cost. By default each run has about 150 episodes."""
    with interruptible():
        from trivet.cli.study_summary import study_lines
        from trivet.workflows.studies import robustness as workflow

        if dry_run:
            say(workflow.robustness_design(benchmark, factors=factors, levels=levels, **options).announcement)
        else:
            say(*study_lines(workflow.robustness(benchmark, out, factors=factors, levels=levels, **options)))
