"""Finds free places for things to stand."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from trivet.kitchen.geometry.regions import Box, overlap
from trivet.sim.pose import Pose

Span = tuple[float, float]
_ATTEMPTS = 120


class NoRoomError(Exception):
    """This kitchen cannot hold what was asked for. Sample another."""


def find_spot(
    rng: np.random.Generator,
    size: tuple[float, float, float],
    surfaces: Sequence[Box],
    taken: Sequence[Box],
    *,
    setback_m: Span = (0.03, math.inf),
    yaw_rad: Span = (0.0, 0.0),
    gap_m: float = 0.02,
    suits: Callable[[Box], bool] = lambda box: True,
) -> Box:
    """A box of this size on the floor of one of the surfaces, clear of all that is taken by `gap_m`.

    `setback_m` is from the surface's front edge to the box's nearest point, and `yaw_rad` is relative to the surface.
    """
    surfaces = [surface for surface in surfaces if surface.size[2] >= size[2]]
    ends = list(itertools.accumulate(surface.size[0] for surface in surfaces))
    for _ in range(_ATTEMPTS if surfaces else 0):
        surface = surfaces[bisect.bisect_left(ends, rng.uniform(0, ends[-1]))]
        yaw = rng.uniform(*yaw_rad)
        cos, sin = abs(math.cos(yaw)), abs(math.sin(yaw))
        width, depth = cos * size[0] + sin * size[1], sin * size[0] + cos * size[1]
        spare_x, spare_y = surface.size[0] - width - 0.02, surface.size[1] - depth - 0.01
        if spare_x < 0 or spare_y < setback_m[0]:
            continue
        setback = rng.uniform(setback_m[0], min(setback_m[1], spare_y))
        at = (rng.uniform(-spare_x / 2, spare_x / 2), setback + (depth - surface.size[1]) / 2, 0)
        # Most tries fail, so they are made in plain floats.
        footing, roomy = surface.footing.moved(at[0], at[1], yaw), (size[0] + 2 * gap_m, size[1] + 2 * gap_m, size[2])
        if any(overlap(footing, roomy, other.footing, other.size) for other in taken):
            continue
        if suits(box := Box(surface.pose @ Pose.at(at, yaw), size)):
            return box
    raise NoRoomError(f"no free place for something of size {np.round(size, 2)} m")
