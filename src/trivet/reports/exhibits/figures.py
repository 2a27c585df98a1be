"""Draws a chart for a paper, with matplotlib."""

from __future__ import annotations

import io
import textwrap
from typing import TYPE_CHECKING, Any

from trivet.contract.errors import missing_extra
from trivet.reports.exhibits.model import Chart, Mark
from trivet.reports.exhibits.seals import sealed
from trivet.reports.wording import clipped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ("#2563ad", "#c2620e", "#7a4bb5", "#0d7f88", "#b03a78", "#667317")
"""The page's."""
_MARKERS = "osD^vP"
"""So that the series can be told apart in grey."""
_WIDTH_INCHES, _LONGEST_LABEL = 5.5, 36
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e0da",
    "text.parse_math": False,  # A dollar sign in a name is a dollar sign.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Conferences refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "trivet",
}
_PDF_CREATOR = b"/Creator (Trivet)"


def svg_figure(chart: Chart, footer: str) -> bytes:
    return sealed(_draw(chart, footer, "svg", {"Date": None}).decode(), "<!-- {} -->")


def pdf_figure(chart: Chart, footer: str) -> bytes:
    return _draw(chart, footer, "pdf", {"CreationDate": None})


def is_pdf_figure(data: bytes) -> bool:
    """An editor either writes the file anew under its own name, or appends its changes."""
    return _PDF_CREATOR in data and b"/Producer (Matplotlib" in data and data.count(b"%%EOF") == 1


def _draw(chart: Chart, footer: str, form: str, metadata: dict[str, Any]) -> bytes:
    """`footer` says where the numbers come from, since a figure travels without its page."""
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ModuleNotFoundError:
        raise missing_extra(f"A .{form} figure", "paper") from None
    with matplotlib.rc_context(_STYLE):
        height = 3.0 if chart.kind == "curve" else 1.1 + 0.07 * len(chart.marks) + 0.13 * len(chart.rows)
        figure = Figure((_WIDTH_INCHES, height), layout="constrained")
        axes = figure.subplots()
        handles = (_draw_curve if chart.kind == "curve" else _draw_rows)(axes, chart)
        if len(handles) > 1:
            names = [clipped(name, 60) for name in handles]
            columns = len(names) if sum(map(len, names)) < 70 else 1
            figure.legend(list(handles.values()), names, loc="outside upper right", ncols=columns, frameon=False)
        figure.supxlabel(textwrap.fill(footer, 110), x=0.01, ha="left", fontsize=6, color="#5d6670")
        file = io.BytesIO()
        figure.savefig(file, format=form, metadata={"Creator": "Trivet", **metadata})
    return file.getvalue()


def _draw_rows(axes: Axes, chart: Chart) -> dict[str, Any]:
    handles = {}
    for row, marks in enumerate(chart.rows.values()):
        for number, mark in enumerate(marks):
            y = row + 0.75 * (number - (len(marks) - 1) / 2) / len(marks)
            handles[mark.series] = _draw_mark(axes, chart, mark, (100 * mark.value, y), along_x=True)
    labels = [clipped(label, _LONGEST_LABEL) for label in chart.rows]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(max(len(labels), 1) - 0.4, -0.6), xlabel=chart.axis)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    if chart.kind == "rates":
        axes.set_xlim(0, 100)
    else:
        axes.axvline(0, color="#1c2127", linewidth=0.8)
    return handles


def _draw_curve(axes: Axes, chart: Chart) -> dict[str, Any]:
    path = chart.path
    axes.plot([mark.x for mark in path], [100 * mark.value for mark in path], color="#9ba4af", linewidth=1)
    handles = {
        mark.series: _draw_mark(axes, chart, mark, (mark.x, 100 * mark.value), along_x=False) for mark in chart.marks
    }
    ticks = chart.ticks(most=10)
    axes.set_xticks([mark.x for mark in ticks], [clipped(mark.label, 12) for mark in ticks])
    axes.set(ylim=(0, 100), xlabel=chart.x_axis, ylabel=chart.axis)
    axes.grid(axis="y")
    return handles


def _draw_mark(axes: Axes, chart: Chart, mark: Mark, at: tuple[float, float], *, along_x: bool) -> Any:
    """Returns what stands for its series in a legend."""
    from matplotlib.lines import Line2D
    from matplotlib.transforms import offset_copy

    number = chart.series.index(mark.series) % len(_COLOURS)
    look: dict[str, Any] = {"color": _COLOURS[number], "marker": _MARKERS[number], "markersize": 4, "linestyle": ""}
    # On a curve, a second mark at one place stands just beside the first.
    beside = 0 if along_x or mark in chart.path else 6
    place: dict[str, Any] = {"transform": offset_copy(axes.transData, axes.figure, x=beside, units="points")}  # type: ignore[arg-type]
    if mark.interval:
        ends = [100 * end for end in mark.interval]
        line = (ends, [at[1]] * 2) if along_x else ([at[0]] * 2, ends)
        axes.plot(*line, color=look["color"], linewidth=1.2, alpha=0.35 if mark.is_faint else 1, **place)
        axes.update_datalim(list(zip(*line, strict=True)))
    axes.plot(*at, **look, markerfacecolor="white" if mark.is_faint else None, clip_on=False, **place)
    is_all_faint = all(each.is_faint for each in chart.marks if each.series == mark.series)
    return Line2D([], [], **look, markerfacecolor="white" if is_all_faint else None)
