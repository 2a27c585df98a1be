"""`trivet audit`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from trivet.cli.output import say
from trivet.contract.errors import UsageError

_MOST_FAILURES_SHOWN = 50


def register(app: typer.Typer) -> None:
    app.command()(audit)


def audit(
    name: Annotated[
        str,
        typer.Argument(
            metavar="objects|controls|inertia|physics|particles",
            help="Release 36 bodies; probe the dial, button, door and drawer; twist the jug with a known torque; "
            "list every constant and try the ledgers; or pour the jug as a particle fluid.",
        ),
    ],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder for the receipt.")],
    every_instance: Annotated[
        bool, typer.Option("--all", help="With objects: release every instance of every category.")
    ] = False,
    sim: Annotated[
        str | None, typer.Option(metavar="builtin|physx", help="With objects, controls or inertia: the engine.")
    ] = None,
) -> None:
    """Check Fallow's physics by experiment, and write a receipt."""
    from trivet.workflows.audits import RECEIPT, run_audit

    if every_instance and name != "objects":
        raise UsageError("--all applies only to `trivet audit objects`. Leave it out.")
    if sim and name not in ("objects", "controls", "inertia"):
        raise UsageError("--sim applies only to the objects, controls and inertia audits. Leave it out.")
    options = {"every_instance": every_instance, "sim": sim}
    findings = run_audit(name, out, **{option: value for option, value in options.items() if value})
    failures, total = findings.failures, len(findings.checks)
    files = ", ".join(str(out / file) for file in (RECEIPT, *findings.documents))
    if failures:
        say(*failures[:_MOST_FAILURES_SHOWN])
        say(f"The {name} audit FAILED {len(failures)} of {total} checks. Wrote {files}.")
        raise typer.Exit(1)
    say(f"The {name} audit passed all {total} checks. Wrote {files}.")
