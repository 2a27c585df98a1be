"""Boxes of space: where things may stand, and what is taken."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from trivet.sim.pose import Array, Pose

_UNIT_CORNERS = np.array(list(itertools.product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))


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
        if math.dist(self.pose.position[:2], other.pose.position[:2]) > sum(self.size[:2] + other.size[:2]) / 2:
            return False
        offset = other.pose.position - self.pose.position
        if not 1e-3 - other.size[2] < offset[2] < self.size[2] - 1e-3:
            return False
        axes = np.hstack([self.pose.rotation[:2, :2], other.pose.rotation[:2, :2]])
        reach = np.abs(axes.T @ axes) @ (*self.size[:2], *other.size[:2]) / 2
        return bool((np.abs(offset[:2] @ axes) < reach).all())


@dataclass(frozen=True, eq=False)
class Region:
    """A box that moves with a body, such as a shelf's space or a drawer's. Things stand on its floor."""

    body: str
    box: Box

    def placed(self, world_from_body: Pose) -> Box:
        return Box(world_from_body @ self.box.pose, self.box.size)
