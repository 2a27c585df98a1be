"""An episode's series, cut down to what a small chart can show."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

POINTS = 160


@dataclass(frozen=True)
class Plot:
    title: str
    unit: str
    columns: tuple[str, ...] = ()
    scale: float = 1.0
    keeps_peaks: bool = False
    """Each point is then the largest value near it, so that an impact of one step still shows."""


PLOTS = {
    "tracking_error_m": Plot("Tracking error", "mm", scale=1000.0, keeps_peaks=True),
    "contact_force_n": Plot("Contact force", "N", keeps_peaks=True),
    "temperature_c": Plot("Temperature", "°C", ("Pan body", "Handle", "Gripper")),
    "oven_temperature_c": Plot("Oven temperature", "°C"),
    "water_g": Plot("Water", "g", ("In the jug", "In flight", "Delivered", "Spilled")),
}


def plot_data(series: Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    """For each known series that is present, lines of at most `POINTS` values, evenly spaced from start to end."""
    return [_plot(plot, series[name]) for name, plot in PLOTS.items() if name in series and series[name].size]


def _plot(plot: Plot, recorded: NDArray[Any]) -> dict[str, Any]:
    values = np.atleast_1d(recorded).astype(float) * plot.scale
    values = values.reshape(len(values), -1)
    rows = np.linspace(0, len(values) - 1, min(len(values), POINTS))
    if plot.keeps_peaks:
        starts = np.r_[0, np.floor((rows[:-1] + rows[1:]) / 2).astype(int) + 1]
        points = np.fmax.reduceat(values, starts)
    else:
        points = values[rows.round().astype(int)]
    digits = 3 if plot.keeps_peaks else 4  # Spiky series compress badly, and are not read closely.
    width = values.shape[1]
    names = plot.columns if len(plot.columns) == width else [f"{n + 1}:" if width > 1 else "" for n in range(width)]
    lines = [{"name": name, "values": _rounded(column, digits)} for name, column in zip(names, points.T, strict=True)]
    return {"title": plot.title, "unit": plot.unit, "lines": lines[:6]}


def _rounded(values: NDArray[np.float64], digits: int) -> list[float | None]:
    """To the significant digits of the largest, with None for what JSON cannot hold."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    decimals = min(digits - 1 - math.floor(math.log10(largest)), 6) if 0 < largest < 1e300 else 0
    return [value if math.isfinite(value) else None for value in values.round(decimals).tolist()]
