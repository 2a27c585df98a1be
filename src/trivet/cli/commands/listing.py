"""`trivet list`."""

import json
from typing import Annotated

import typer

from trivet.cli.output import say


def register(app: typer.Typer) -> None:
    app.command("list")(list_benchmarks)


def list_benchmarks(
    benchmark: Annotated[str | None, typer.Argument(metavar="[BENCHMARK]", help="Describe only this one.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the benchmarks, or print one's tasks, its contract and a signature to paste."""
    from trivet.catalog.registry import all_benchmarks, find_benchmark
    from trivet.workflows import listing

    if benchmark is None:
        every = all_benchmarks().values()
        say(json.dumps(list(map(listing.summary, every)), indent=2) if as_json else listing.overview_text(every))
    else:
        found = find_benchmark(benchmark)
        say(json.dumps(listing.details(found), indent=2) if as_json else listing.details_text(found))
