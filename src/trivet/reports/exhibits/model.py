"""A table or a chart, before it becomes a part of a page, LaTeX, Markdown or a figure. All text in one is plain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Line:
    cells: Sequence[str]
    is_strong: bool = False
    starts_group: bool = False
    run: str | None = None
    """The run of a study that it is about, for a page to link to."""


@dataclass(frozen=True)
class Table:
    """Its first column names each line, and the others are set to the right."""

    caption: str
    heads: Sequence[str]
    lines: Sequence[Line]
    optional: Sequence[str] = ()
    """The heads of columns that a narrow page may leave out."""


@dataclass(frozen=True)
class Mark:
    label: str
    value: float
    interval: tuple[float, float] | None = None
    series: str = ""
    is_faint: bool = False
    x: float = 0.0
    """Along a curve."""
    run: str | None = None


@dataclass(frozen=True)
class Chart:
    """Rates and differences are fractions. In any but a curve, the marks that have one label share a row."""

    kind: Literal["rates", "differences", "curve"]
    axis: str
    marks: Sequence[Mark]
    x_axis: str = ""

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(mark.series for mark in self.marks))

    @property
    def rows(self) -> dict[str, list[Mark]]:
        rows: dict[str, list[Mark]] = {}
        for mark in self.marks:
            rows.setdefault(mark.label, []).append(mark)
        return rows

    @property
    def path(self) -> list[Mark]:
        """What a curve's line joins: the first mark at each place."""
        return sorted({mark.x: mark for mark in reversed(self.marks)}.values(), key=lambda mark: mark.x)

    def share_along(self, x: float) -> float:
        first, last = self.path[0].x, self.path[-1].x
        return (x - first) / (last - first) if last > first else 0.5

    def ticks(self, most: int) -> list[Mark]:
        """Marks of a curve that are far enough apart for their labels."""
        ticks: list[Mark] = []
        for mark in self.path:
            if not ticks or self.share_along(mark.x) - self.share_along(ticks[-1].x) >= 1 / most:
                ticks.append(mark)
        return ticks
