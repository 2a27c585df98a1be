"""Tables as Markdown, CSV and a terminal's text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from trivet.contract.text import printable, printable_line
from trivet.reports.exhibits.model import Table


def as_markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(" ".join(text.split())))


def markdown_lines(table: Table) -> str:
    """Without its caption."""
    lines = [list(map(as_markdown, table.heads)), [":--", *["--:"] * (len(table.heads) - 1)]]
    for line in table.lines:
        lines.append([f"**{cell}**" if cell and line.is_strong else cell for cell in map(as_markdown, line.cells)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def aligned_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """A name may come from a file that someone else wrote, and must not drive the terminal."""
    rows = [list(map(printable_line, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip() for name, *rest in rows]


def csv_file(lines: Iterable[Mapping[str, Any]]) -> bytes:
    """Each line has the same columns. What is None is left empty."""
    text = io.StringIO()
    writer = csv.writer(text)
    for number, line in enumerate(lines):
        if not number:
            writer.writerow(map(_csv_cell, line))
        writer.writerow(map(_csv_cell, line.values()))
    return text.getvalue().encode(errors="replace")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    value = printable(value) if isinstance(value, str) else value
    # A spreadsheet runs a cell that begins like a formula, also where it splits lines at semicolons or tabs.
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value) if isinstance(value, str) else value
