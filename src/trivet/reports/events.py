"""An episode's events in words, with those that are read from its series."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trivet.contract.environment import Event, EventKind

PEAK_FORCE = "peak_force"
_WORDS = {
    EventKind.STAGE: "stage done: {}",
    EventKind.GRASPED: "grasped {}",
    EventKind.RELEASED: "released {}",
    EventKind.DROPPED: "dropped {}",
    EventKind.MISSED_GRASP: "missed the grasp of {}",
    EventKind.WRONG_OBJECT: "grasped the wrong object: {}",
    EventKind.COLLISION: "collided with {}",
    EventKind.APPLIANCE: "appliance: {}",
}


class ToldEvent(NamedTuple):
    step: int
    kind: str
    text: str


def event_in_words(event: Event) -> str:
    if event.kind is EventKind.MISSED_GRASP and event.subject.startswith("nothing"):
        return "missed the grasp: the fingers closed on nothing"
    return _WORDS[event.kind].format(event.subject.replace("_", " "))


def told(events: Sequence[Event]) -> list[ToldEvent]:
    return [
        ToldEvent(each.step, each.kind, text[0].upper() + text[1:]) for each in events if (text := event_in_words(each))
    ]


def peak_force(series: Mapping[str, NDArray[Any]]) -> list[ToldEvent]:
    """None or one."""
    forces_n = np.nan_to_num(series.get("contact_force_n", np.zeros(0)), posinf=0)
    if forces_n.ndim != 1 or forces_n.max(initial=0) < 0.5:
        return []
    return [ToldEvent(int(forces_n.argmax()), PEAK_FORCE, f"Peak contact force: {forces_n.max():,.0f} N")]


def final_water(series: Mapping[str, NDArray[Any]]) -> dict[str, str]:
    water_g = series.get("water_g")
    if water_g is None or water_g.shape[1:] != (4,) or not len(water_g):
        return {}
    return {"Water delivered": f"{water_g[-1, 2]:.0f} g", "Water spilled": f"{water_g[-1, 3]:.0f} g"}
