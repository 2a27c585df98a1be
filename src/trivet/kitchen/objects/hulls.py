"""Measurements of bodies that are made of convex hulls."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from trivet.sim.pose import Array


def centre_of_volume(hulls: Sequence[ConvexHull]) -> Array:
    moment = np.zeros(3)
    for hull in hulls:
        apex = hull.points.mean(axis=0)
        corners = hull.points[hull.simplices] - apex
        moment += np.abs(np.linalg.det(corners)) / 6 @ (apex + corners.sum(axis=1) / 4)
    return moment / sum(hull.volume for hull in hulls)


def resting_rotation(hulls: Sequence[ConvexHull]) -> Array:
    """The smallest turn that stands the body on a face that lies under its centre of mass."""
    planes = ConvexHull(np.concatenate([hull.points for hull in hulls]) - centre_of_volume(hulls)).equations
    normals, distances = planes[:, :3], -planes[:, 3]
    is_stable = (normals * distances[:, None] @ normals.T <= distances + 1e-9).all(axis=1)
    lowest = normals[is_stable][normals[is_stable, 2].argmin()]
    return Rotation.align_vectors([[0, 0, -1]], [lowest])[0].as_matrix()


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
