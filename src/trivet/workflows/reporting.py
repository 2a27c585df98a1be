"""Writes the page and the tables of some runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from trivet.contract.errors import UsageError
from trivet.reports.page import render_page
from trivet.reports.publication import require_full_protocol
from trivet.reports.results import load_results
from trivet.reports.tables import csv_table, markdown_table
from trivet.runs.writer import write_whole

SUFFIXES = (".html", ".csv", ".md")
FOLDER_FOR_SEVERAL_RUNS = Path("trivet-report")


def report(run_folders: Sequence[Path], to: Sequence[Path] = (), *, publish: bool = False) -> list[Path]:
    """Returns the files written. Each of `to` is a file, whose suffix gives its format, or a folder for all three.

    With `publish`, nothing is written unless every run follows the full protocol and its records are intact.
    """
    results = load_results(run_folders)
    places = to or [run_folders[0] if len(run_folders) == 1 else FOLDER_FOR_SEVERAL_RUNS]
    files = list(dict.fromkeys(file for place in places for file in _files_at(place)))
    if publish:
        require_full_protocol(results)
    formats: dict[str, Callable[[Path], bytes]] = {
        ".html": lambda file: render_page(results, file, published=publish),
        ".csv": lambda _: csv_table(results),
        ".md": lambda _: markdown_table(results),
    }
    for file in files:
        write_whole(file, formats[file.suffix.lower()](file))
    return files


def _files_at(place: Path) -> list[Path]:
    if place.is_dir() or not place.suffix:
        return [place / f"report{suffix}" for suffix in SUFFIXES]
    if place.suffix.lower() not in SUFFIXES:
        raise UsageError(f"--to takes a folder, or a file that ends in {', '.join(SUFFIXES)}; not {place}.")
    return [place]
