"""Boxes of space: where things may stand, and what is taken."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trivet.sim.pose import Array, Pose

_UNIT_CORNERS = np.array(list(itertools.product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))


class Footing(NamedTuple):
    """Where an upright box stands, and the cosine and sine of its heading."""

    x: float
    y: float
    z: float
    cos: float
    sin: float

    def moved(self, forward: float, left: float, yaw_rad: float) -> Footing:
        (x, y, z, cos, sin), turn_cos, turn_sin = self, math.cos(yaw_rad), math.sin(yaw_rad)
        heading = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin
        return Footing(x + cos * forward - sin * left, y + sin * forward + cos * left, z, *heading)


@dataclass(frozen=True, eq=False)
class Box:
    """`pose` is at the middle of its floor. `size` is its width, depth and height."""

    pose: Pose
    size: tuple[float, float, float]

    @property
    def corners(self) -> Array:
        return self.pose.apply(_UNIT_CORNERS * self.size)

    @property
    def centre(self) -> Array:
        return self.pose.apply((0, 0, self.size[2] / 2))

    def grown(self, margin_m: float) -> Box:
        """Wider and deeper by a margin on every side."""
        width, depth, height = self.size
        return Box(self.pose, (width + 2 * margin_m, depth + 2 * margin_m, height))

    def distance_m(self, point: Array) -> float:
        """Seen from above, and negative for a point within it."""
        x, y, _ = np.abs(self.pose.inverse().apply(point))
        return max(x - self.size[0] / 2, y - self.size[1] / 2)

    def halves(self) -> list[Box]:
        """The left and the right."""
        width, depth, height = self.size
        return [Box(self.pose.advanced((x, 0, 0)), (width / 2, depth, height)) for x in (-width / 4, width / 4)]

    def overlaps(self, other: Box) -> bool:
        """For two upright boxes. Resting one on the other is no overlap."""
        return overlap(self.footing, self.size, other.footing, other.size)

    @functools.cached_property
    def footing(self) -> Footing:
        return Footing(*self.pose.position.tolist(), *self.pose.rotation[:2, 0].tolist())


def overlap(footing: Footing, size: Sequence[float], other_footing: Footing, other_size: Sequence[float]) -> bool:
    if not 1e-3 - other_size[2] < other_footing.z - footing.z < size[2] - 1e-3:
        return False
    (x, y, _, cos, sin), (other_x, other_y, _, other_cos, other_sin) = footing, other_footing
    (width, depth, _), (other_width, other_depth, _) = size, other_size
    # They overlap unless one of their four axes separates them.
    x, y = 2 * (other_x - x), 2 * (other_y - y)
    along, across = abs(cos * other_cos + sin * other_sin), abs(cos * other_sin - sin * other_cos)
    return (
        abs(x * cos + y * sin) < width + along * other_width + across * other_depth
        and abs(y * cos - x * sin) < depth + across * other_width + along * other_depth
        and abs(x * other_cos + y * other_sin) < other_width + along * width + across * depth
        and abs(y * other_cos - x * other_sin) < other_depth + across * width + along * depth
    )


@dataclass(frozen=True, eq=False)
class Region:
    """A box that moves with a body, such as a shelf's space or a drawer's. Things stand on its floor."""

    body: str
    box: Box

    def placed(self, world_from_body: Pose) -> Box:
        return Box(world_from_body @ self.box.pose, self.box.size)
