"""Measurements of bodies that are made of convex hulls."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from trivet.sim.pose import Array, rotation_about


def centre_of_volume(hulls: Sequence[ConvexHull]) -> Array:
    moment = np.zeros(3)
    for hull in hulls:
        apex = hull.points.mean(axis=0)
        corners = hull.points[hull.simplices] - apex
        moment += np.abs(np.linalg.det(corners)) / 6 @ (apex + corners.sum(axis=1) / 4)
    return moment / sum(hull.volume for hull in hulls)


def resting_rotation(hulls: Sequence[ConvexHull]) -> Array:
    """The smallest turn that stands the body on a face that lies under its centre of mass."""
    whole = hulls[0] if len(hulls) == 1 else ConvexHull(np.concatenate([hull.points[hull.vertices] for hull in hulls]))
    normals = whole.equations[:, :3]
    distances = -whole.equations @ np.append(centre_of_volume(hulls), 1)
    lowest_first = normals[:, 2].argsort()
    face = next(i for i in lowest_first if (normals @ normals[i] * distances[i] <= distances + 1e-9).all())
    x, y, z = normals[face]
    sine = math.hypot(x, y)
    return rotation_about(np.array([-y, x, 0]) * math.atan2(sine, -z) / max(sine, 1e-30))


def chord(hulls: Sequence[ConvexHull], point: Array, direction: Array) -> tuple[float, float]:
    """How far along a line from `point` the body begins and ends."""
    ends = []
    for hull in hulls:
        slopes, heights = hull.equations[:, :3] @ direction, hull.equations @ np.append(point, 1)
        crossings = -heights / np.where(np.abs(slopes) < 1e-12, 1e-12, slopes)
        enters, leaves = crossings[slopes <= -1e-12].max(), crossings[slopes > -1e-12].min()
        if enters < leaves:
            ends += [float(enters), float(leaves)]
    return min(ends), max(ends)
