"""`trivet sweep`."""

from typing import Annotated, Any

import typer

from trivet.cli.interruption import interruptible
from trivet.cli.options import BenchmarkArgument, DryRunOption, StudyArgument, add_command
from trivet.cli.output import say
from trivet.contract.errors import UsageError


def register(app: typer.Typer) -> None:
    add_command(app, sweep, with_run_options=True)


def sweep(
    benchmark: BenchmarkArgument,
    out: StudyArgument,
    over: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=A,B",
            help="checkpoint, or another keyword of the factory, whose values may be globs; or seed, policy or "
            "execution_steps.",
        ),
    ],
    rank: Annotated[bool, typer.Option("--rank", help="Play every checkpoint in full, and choose none.")] = False,
    dry_run: DryRunOption = False,
    **options: Any,
) -> None:
    """Choose the best checkpoint and confirm its score, pool seeds, or rank policies."""
    if len(over) > 1:
        raise UsageError("A study varies one thing. Give --over once, with commas between its values.")
    with interruptible():
        from trivet.cli.study_summary import study_lines
        from trivet.workflows.studies import sweep as workflow
        from trivet.workflows.studies.conducting import study_at

        if dry_run:
            say(workflow.sweep_design(benchmark, study_at(out), over=over[0], rank=rank, **options).announcement)
        else:
            say(*study_lines(workflow.sweep(benchmark, out, over=over[0], rank=rank, **options)))
