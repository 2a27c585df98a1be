"""`trivet calibration`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trivet.cli.output import say

if TYPE_CHECKING:
    from trivet.fallow.calibration.comparison import Measurement


def register(app: typer.Typer) -> None:
    app.command()(calibration)


def calibration(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="JSON or CSV records of object, quantity, value, unit, uncertainty, method, who and when.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the comparison as JSON.")] = False,
) -> None:
    """Validate real measurements, and show them beside Fallow's estimates. Nothing is applied."""
    from trivet.fallow.calibration.comparison import compare_with_estimates

    measurements = compare_with_estimates(file)
    if as_json:
        records = [vars(each) | {"agrees": each.agrees} for each in measurements]
        say(json.dumps({"applied": False, "measurements": records}, indent=2, default=str))
        return
    for each in measurements:
        unit = "" if each.unit == "1" else f" {each.unit}"
        say(f"{each.object} {each.quantity}: {each.value:g} +/- {each.uncertainty:g}{unit}; {_verdict(each, unit)}")
        say(f"  {each.method}; {each.who}, {each.when}")
    agreement = [each.agrees for each in measurements]
    say(
        f"Valid records: {len(agreement)}. Agreeing with the estimate: {agreement.count(True)}; "
        f"differing: {agreement.count(False)}; without one: {agreement.count(None)}. Nothing was applied."
    )


def _verdict(measurement: Measurement, unit: str) -> str:
    from trivet.fallow.calibration.comparison import nearest_estimate

    if measurement.estimate is None:
        nearest = nearest_estimate(measurement.object, measurement.quantity)
        return "NO ESTIMATE. " + (f"Did you mean {nearest}?" if nearest else "`trivet audit physics` lists them all.")
    verdict = "agrees" if measurement.agrees else f"DIFFERS by {measurement.value - measurement.estimate:+.3g}{unit}"
    return f"estimate {measurement.estimate:g}{unit}; {verdict}"
