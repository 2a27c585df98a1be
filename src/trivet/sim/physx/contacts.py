"""The contacts that PhysX measured, between MuJoCo's geoms."""

from __future__ import annotations

from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.sim.contacts import NO_POINTS, ContactPoints, Contacts, between
from trivet.sim.physx.scene import SensedContacts


class PhysxContacts(Contacts):
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        super().__init__(model, data)
        self.latest = NO_POINTS

    def points(self) -> ContactPoints:
        return self.latest

    def touching(self, first: str, second: str) -> bool:
        return bool(between(self.latest.geoms, self.geoms(first), self.geoms(second)).any())

    def normal_force_n(self, first: str, second: str | None = None) -> float:
        ours = self.geoms(first)
        rows = between(self.latest.geoms, ours, ~ours if second is None else self.geoms(second))
        return float(self.latest.forces_n[rows].sum())


def between_geoms(sensed: SensedContacts, sensors: NDArray[np.int32], statics: Mapping[str, int]) -> ContactPoints:
    """`sensors` has the geom of each sensor, and `statics` that of each static collider, by its path.

    PhysX names the other side's body, not its collider. But every moving collider is a sensor, so a contact between two
    of them is reported twice, at the same point. Contacts that are only near, and bear nothing, are left out.
    """
    rows, pairs = [], []
    first_reports: dict[bytes, int] = {}
    for row in np.flatnonzero((sensed.forces_n != 0) | (sensed.gaps_m <= 0)).tolist():
        own, other = sensors[sensed.sensors[row]], statics.get(sensed.other_actors[row])
        if other is None:
            point = (
                sensed.positions[row].tobytes() + sensed.normals[row].tobytes() + abs(sensed.forces_n[row]).tobytes()
            )
            if first_reports.setdefault(point, own) == own:
                continue
            other = first_reports[point]
        rows.append(row)
        pairs.append((other, own))
    forces_n = sensed.forces_n[rows]
    normals = sensed.normals[rows] * np.copysign(1, forces_n)[:, None]
    geoms = np.array(pairs, np.int32).reshape(-1, 2)
    return ContactPoints(geoms, sensed.positions[rows], normals, np.abs(forces_n), sensed.gaps_m[rows])
