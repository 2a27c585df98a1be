"""The hollow of a container."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Cavity:
    """An upright cylinder above the object's base, open at the top, that just fits inside the collision shapes."""

    radius_m: float
    floor_m: float
    rim_m: float

    @property
    def depth_m(self) -> float:
        return self.rim_m - self.floor_m

    @property
    def volume_m3(self) -> float:
        return math.pi * self.radius_m**2 * self.depth_m
