"""An episode's series as curves, and those cut down to what a small chart can show."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.layout import ActionLayout
from trivet.contract.action_spaces import EEActionSpace
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.value_names import value_names

POINTS = 160
_MOST_LINES = 7
Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Plot:
    title: str
    unit: str = ""
    columns: tuple[str, ...] = ()
    scale: float = 1.0
    keeps_peaks: bool = False
    """Each point is then the largest value near it, so that an impact of one step still shows."""
    digits: int = 4
    """Spiky series compress badly, and are not read closely."""
    lines: Arrays = field(default_factory=dict)
    """By name, each with a value for the start and one after each step."""


_MEASURED = {
    "tracking_error_m": Plot("Tracking error", "mm", scale=1000.0, keeps_peaks=True, digits=3),
    "contact_force_n": Plot("Contact force", "N", keeps_peaks=True),
    "temperature_c": Plot("Temperature", "°C", ("Pan body", "Handle", "Gripper")),
    "oven_temperature_c": Plot("Oven temperature", "°C"),
    "water_g": Plot("Water", "g", ("In the jug", "In flight", "Delivered", "Spilled")),
}
PLOTTED = (*_MEASURED, "actions", "action_kinds", "ee_pose", "gripper_open")


def plots(series: Arrays, contract: Contract | None) -> list[Plot]:
    """Without the benchmark's contract, the values of an action are only numbered."""
    measured = [
        _with_lines(plot, series[name]) for name, plot in _MEASURED.items() if name in series and series[name].size
    ]
    return [*measured, *_of_actions(series, contract)]


def plot_data(series: Arrays, contract: Contract | None = None) -> list[dict[str, Any]]:
    """Lines of at most `POINTS` values, evenly spaced from start to end. A part that was never driven is left out."""
    shown = (plot for plot in plots(series, contract) if plot.unit or any(map(np.any, plot.lines.values())))
    return list(map(_cut_down, shown))


def _with_lines(plot: Plot, recorded: NDArray[Any]) -> Plot:
    values = np.atleast_1d(recorded).astype(float) * plot.scale
    values = values.reshape(len(values), -1)
    width = values.shape[1]
    names = plot.columns if len(plot.columns) == width else [f"{n + 1}:" if width > 1 else "" for n in range(width)]
    return replace(plot, lines=dict(zip(names[:_MOST_LINES], values.T, strict=False)))


def _of_actions(series: Arrays, contract: Contract | None) -> Iterator[Plot]:
    """An action is drawn at the step on which it was chosen. The last one is held to the end."""
    if (actions := series.get("actions")) is None or actions.ndim != 2 or not actions.size:
        return
    table = np.vstack([actions, actions[-1:]])
    kinds = series.get("action_kinds", np.zeros(len(actions), int))
    embodiments = dict(enumerate(contract.embodiments if contract else ()))
    for kind in np.unique(kinds).tolist():
        of_kind = np.where((np.append(kinds, kinds[-1]) == kind)[:, None], table, np.nan)
        embodiment = embodiments.get(kind)
        if embodiment and embodiment.action.expected_length() <= table.shape[1]:
            yield from _of_parts(of_kind, embodiment, series)
        else:
            yield _with_lines(Plot("Actions", digits=3), of_kind)


def _of_parts(table: NDArray[Any], embodiment: Embodiment, series: Arrays) -> Iterator[Plot]:
    layout = ActionLayout.of(embodiment.action)
    if layout.arm is not None:
        arm = list(zip(value_names(layout.arm), table[:, layout.spans["arm"]].T, strict=False))
        is_a_pose = isinstance(layout.arm, EEActionSpace)
        for title, lines in {"position": arm[:3], "rotation": arm[3:]}.items() if is_a_pose else [("joints", arm)]:
            yield Plot(f"Action: {title}", digits=3, lines=dict(lines[:_MOST_LINES]))
    if "gripper" in layout.spans:
        lines_by_name = {"Action": table[:, layout.spans["gripper"].start], **_opening(embodiment, series)}
        yield Plot("Gripper", digits=3, lines=lines_by_name)
    body = {
        name.removeprefix("mobile_") + f" {place - span.start + 1}" * (span.stop - span.start > 1): table[:, place]
        for name, span in layout.spans.items()
        if name not in ("arm", "gripper")
        for place in range(span.start, span.stop)
    }
    if body:
        yield Plot("Action: body", digits=3, lines=body)


def _opening(embodiment: Embodiment, series: Arrays) -> dict[str, NDArray[Any]]:
    """As measured, from 0 for shut to 1 for open."""
    pose, published = series.get("ee_pose"), embodiment.proprioception.ee_pose
    if "gripper_open" in series:
        return {"Share open": series["gripper_open"].ravel()}
    if pose is not None and pose.ndim == 2 and published and published.gripper and published.gripper.dim == 2:
        return {"Share open": np.abs(pose[:, -2:]).mean(axis=1) / embodiment.finger_travel_m}
    return {}


def _cut_down(plot: Plot) -> dict[str, Any]:
    lines = [{"name": name, "values": _rounded(_points(line, plot), plot.digits)} for name, line in plot.lines.items()]
    return {"title": plot.title, "unit": plot.unit, "lines": lines}


def _points(line: NDArray[Any], plot: Plot) -> NDArray[np.float64]:
    rows = np.linspace(0, len(line) - 1, min(len(line), POINTS))
    if not plot.keeps_peaks:
        return line[rows.round().astype(int)].astype(float)
    starts = np.r_[0, np.floor((rows[:-1] + rows[1:]) / 2).astype(int) + 1]
    return np.asarray(np.fmax.reduceat(line, starts), float)


def _rounded(values: NDArray[np.float64], digits: int) -> list[float | None]:
    """To the significant digits of the largest, with None for what JSON cannot hold."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    decimals = min(digits - 1 - math.floor(math.log10(largest)), 6) if 0 < largest < 1e300 else 0
    return [value if math.isfinite(value) else None for value in values.round(decimals).tolist()]
