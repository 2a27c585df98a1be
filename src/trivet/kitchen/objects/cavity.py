"""The hollow of a straight-sided vessel."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Cavity:
    """A cylinder on the body's z axis, open at the top, that just touches the collision walls and floor."""

    radius_m: float
    floor_m: float
    rim_m: float

    @property
    def depth_m(self) -> float:
        return self.rim_m - self.floor_m

    @property
    def volume_m3(self) -> float:
        return math.pi * self.radius_m**2 * self.depth_m
