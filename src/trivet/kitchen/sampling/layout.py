"""Floor plans: which units stand along which walls, as plain data."""

from __future__ import annotations

import functools
import math
import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trivet.kitchen.fixtures.counters import WORKTOP_DEPTH_M
from trivet.kitchen.fixtures.fridge import FridgeKind
from trivet.kitchen.sampling.style import choose
from trivet.sim.pose import Array, Pose

SHAPES = ("one_wall", "galley", "l_shape", "u_shape", "island")
NUMBERS = {"pretrain": range(11, 61), "target": range(1, 11)}
"""Of the layouts and of the styles in each split."""
FILLER_M = 0.1
"""Blank space on each side of a corner, without which doors and handles would foul each other."""

Unit = Literal["cabinet", "drawers", "sink", "dishwasher", "stove", "fridge", "tall", "corner", "filler"]
Above = Literal["cabinet", "shelves", "window", "hood", "microwave", "blank", "nothing"]
Wall = Literal["north", "west", "south", "east"]
WALLS: tuple[Wall, ...] = ("north", "west", "south", "east")
_FRIDGES: tuple[FridgeKind, ...] = (
    *("french_door", "side_by_side", "french_door", "bottom_freezer") * 2,
    "french_door",
)
"""In the shares that RoboCasa's layouts have them: 27, 12 and 11 of 50."""
_WALL_YAW_RAD: dict[Wall, float] = {"north": 0.0, "west": math.pi / 2, "south": math.pi, "east": -math.pi / 2}


@dataclass(frozen=True)
class Slot:
    unit: Unit
    width_m: float
    above: Above


@dataclass(frozen=True)
class CabinetRun:
    """Slots from left to right, as seen by someone facing them."""

    wall: Wall
    start_m: float
    """From the wall's left end."""
    slots: tuple[Slot, ...]


@dataclass(frozen=True)
class Dining:
    x_m: float
    y_m: float
    yaw_rad: float
    width_m: float
    depth_m: float
    is_island: bool = False

    @property
    def stools(self) -> int:
        return int(self.width_m / 0.55)


@dataclass(frozen=True)
class Layout:
    number: int
    shape: str
    width_m: float
    depth_m: float
    runs: tuple[CabinetRun, ...]
    dining: Dining
    fridge: FridgeKind

    def wall_pose(self, wall: Wall) -> Pose:
        """At the foot of a wall's left end, with x along it and the room toward -y."""
        width, depth = self.width_m, self.depth_m
        x, y = {"north": (0, depth), "west": (0, 0), "south": (width, 0), "east": (width, depth)}[wall]
        return Pose.at((x, y, 0), _WALL_YAW_RAD[wall])

    def is_open_floor(self, point: Array) -> bool:
        """Whether it is in the room, and out from under the runs along its walls."""
        margins = {
            run.wall: WORKTOP_DEPTH_M + 0.1 * any(slot.unit == "fridge" for slot in run.slots) for run in self.runs
        }
        return all(self.wall_pose(wall).inverse().apply(point)[1] < -margins.get(wall, 0.0) for wall in _WALL_YAW_RAD)


# For each shape, ways to fill its walls. Units: Fridge, Sink, Dishwasher, stOve, c for a cabinet or drawers, and a Tall
# unit for the microwave, which is left out where that hangs over the stove.
_PLANS: dict[str, list[dict[Wall, str]]] = {
    "one_wall": [{"north": "FccSDcOccT"}, {"north": "TccOcDSccF"}, {"north": "FccOccSDcT"}],
    "galley": [{"north": "cSDcccT", "south": "FccOcc"}, {"north": "FccOcc", "south": "TccDScc"}],
    "l_shape": [
        {"west": "FccOc", "north": "cSDcccT"},
        {"west": "TccOcc", "north": "ccDSccF"},
        {"north": "FccSDc", "east": "ccOccT"},
    ],
    "u_shape": [
        {"west": "Fccc", "north": "cSDcc", "east": "cOccT"},
        {"west": "TccOc", "north": "ccDSc", "east": "cccF"},
    ],
    "island": [{"north": "FccSDcOccT"}, {"west": "Fcc", "north": "cOccSDccT"}, {"north": "TccDSccOc", "east": "ccF"}],
}


@functools.cache
def numbered_layout(number: int) -> Layout:
    rng = np.random.default_rng([number, zlib.crc32(b"layout")])
    shape, fridge = SHAPES[number % len(SHAPES)], _FRIDGES[number % len(_FRIDGES)]
    plan = choose(rng, _PLANS[shape])
    over_stove: Above = "microwave" if number % 2 else "hood"  # RoboCasa's kitchens are about evenly split.
    if over_stove == "microwave":
        plan = {wall: units.replace("T", "") for wall, units in plan.items()}
    slots = {wall: _slots(rng, units, fridge, over_stove) for wall, units in plan.items()}
    filler, corner = Slot("filler", FILLER_M, "blank"), Slot("corner", WORKTOP_DEPTH_M + FILLER_M, "blank")
    if "west" in slots:
        slots["west"], slots["north"] = [*slots["west"], filler], [corner, *slots["north"]]
    if "east" in slots:
        slots["east"], slots["north"] = [filler, *slots["east"]], [*slots["north"], corner]
    lengths = {wall: sum(slot.width_m for slot in row) for wall, row in slots.items()}
    width, depth, north_start, dining = _fit_room(rng, shape, lengths)
    starts = {
        "north": north_start,
        "south": width - north_start - lengths.get("south", 0.0),
        "west": depth - WORKTOP_DEPTH_M - lengths.get("west", 0.0),
        "east": WORKTOP_DEPTH_M,
    }
    runs = tuple(CabinetRun(wall, starts[wall], tuple(row)) for wall, row in slots.items())
    return Layout(number, shape, width, depth, runs, dining, fridge)


def _slots(rng: np.random.Generator, units: str, fridge: FridgeKind, over_stove: Above) -> list[Slot]:
    slots = []
    for index, unit in enumerate(units):
        # A door beside the fridge or a tall unit could not open fully, so shelves go there.
        is_hemmed_in = not {"F", "T"}.isdisjoint(units[max(index - 1, 0) : index + 2])
        above: Above = "shelves" if is_hemmed_in or rng.random() < 0.08 else "cabinet"
        if unit == "c":
            kind: Unit = "drawers" if rng.random() < 0.3 else "cabinet"
            slots.append(Slot(kind, choose(rng, (0.45, 0.5, 0.6, 0.7, 0.8, 0.8, 0.9)), above))
        elif unit == "D":
            slots.append(Slot("dishwasher", 0.6, above))
        elif unit == "S":
            slots.append(Slot("sink", choose(rng, (0.8, 0.9)), "window"))
        elif unit == "O":
            slots.append(Slot("stove", choose(rng, (0.76, 0.76, 0.92)), over_stove))
        elif unit == "T":
            slots.append(Slot("tall", 0.8, "nothing"))
        else:
            slots.append(Slot("fridge", 0.78 if fridge == "bottom_freezer" else 1.0, "nothing"))
    return slots


def _fit_room(rng: np.random.Generator, shape: str, lengths: dict[Wall, float]) -> tuple[float, float, float, Dining]:
    """The room's width and depth, where its north run starts, and its dining counter."""
    aisle, behind_stools, end_gap = rng.uniform(1.75, 2.05), 1.0, 0.45
    north_start = 0.0 if "west" in lengths else end_gap
    north_end = north_start + max(lengths["north"], lengths.get("south", 0.0))
    counter_width, counter_depth = rng.uniform(1.3, 2.0), rng.uniform(0.7, 0.8)
    if shape == "galley":
        depth, x = 2 * WORKTOP_DEPTH_M + aisle, north_end + 1.3
        dining = Dining(x + counter_depth / 2, depth / 2, -math.pi / 2, counter_width, counter_depth)
        return x + counter_depth + behind_stools, depth, north_start, dining
    width = north_end + (0.0 if "east" in lengths else end_gap)
    side_run = max(lengths.get("west", 0.0), lengths.get("east", 0.0))
    if shape == "island":
        counter_width, counter_depth = rng.uniform(1.8, 2.4), rng.uniform(0.95, 1.05)
    elif shape == "u_shape":
        aisle = side_run + 0.9
    elif shape == "l_shape":
        aisle += 0.4
    depth = WORKTOP_DEPTH_M + max(aisle + counter_depth + behind_stools, side_run + 0.6)
    # Clear of any side run by an aisle's width.
    low = counter_width / 2 + (WORKTOP_DEPTH_M + 1.7 if "west" in lengths and shape != "u_shape" else 0.9)
    high = width - counter_width / 2 - (WORKTOP_DEPTH_M + 1.7 if "east" in lengths and shape != "u_shape" else 0.9)
    x = rng.uniform(low, high) if low < high else high if "east" in lengths else low
    y = depth - WORKTOP_DEPTH_M - aisle - counter_depth / 2
    return width, depth, north_start, Dining(x, y, math.pi, counter_width, counter_depth, shape == "island")
