"""What touches what, whether or not it is asleep."""

from __future__ import annotations

import functools
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
_NO_FORCE = np.zeros(1)
"""For a contact whose address is -1."""
_AWAKE, _ASLEEP = int(mujoco.mjtSleepState.mjS_AWAKE), int(mujoco.mjtSleepState.mjS_ASLEEP)


class ContactPoints(NamedTuple):
    """A row for each. A normal points from the first geom to the second."""

    geoms: NDArray[np.int32]
    positions: NDArray[np.float64]
    normals: NDArray[np.float64]
    forces_n: NDArray[np.float64]
    gaps_m: NDArray[np.float64]


NO_POINTS = ContactPoints(np.empty((0, 2), np.int32), np.empty((0, 3)), np.empty((0, 3)), np.empty(0), np.empty(0))
"""Most steps have none, and MuJoCo's views of no contacts take as long to make as any."""


class Contacts:
    """Things are named by a geom, or by a body with all that is below it."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self._body_awake = data.body_awake
        # Bound to the model alone: a cycle through `self` would keep every past scene until the collector ran.
        geoms = self.geoms = functools.cache(functools.partial(_find_geoms, model))
        self._bodies = functools.cache(lambda name: np.unique(model.geom_bodyid[geoms(name)]).tolist())
        self._scratch: mujoco.MjData | None = None
        self._resting_key, self._resting_pairs = b"", np.empty((0, 2), dtype=np.int32)

    def points(self) -> ContactPoints:
        """Of the latest physics step. With elliptic cones, a contact's first row of force is its normal force."""
        if not self._data.ncon:
            return NO_POINTS
        contact = self._data.contact
        forces_n = np.concatenate((self._data.efc_force, _NO_FORCE))[contact.efc_address]
        return ContactPoints(contact.geom, contact.pos, contact.frame[:, :3], forces_n, contact.dist)

    def touching(self, first: str, second: str) -> bool:
        ours, theirs = self.geoms(first), self.geoms(second)
        if self._data.ncon and between(self._data.contact.geom, ours, theirs).any():
            return True
        # Whatever is wholly awake wakes all that it touches, so its contacts are all live.
        if self._awake(first) or self._awake(second):
            return False
        return bool(between(self._resting(), ours, theirs).any())

    def normal_force_n(self, first: str, second: str | None = None) -> float:
        """Summed over the contacts of `first` with `second`, or with anything else. Zero for a sleeping body."""
        ours, contact = self.geoms(first), self._data.contact
        rows = np.flatnonzero(between(contact.geom, ours, ~ours if second is None else self.geoms(second)))
        wrench, total = np.empty(6), 0.0
        for row in rows:
            mujoco.mj_contactForce(self._model, self._data, row, wrench)
            total += wrench[0]
        return float(total)

    def _awake(self, name: str) -> bool:
        states = self._body_awake
        return all(states[body] == _AWAKE for body in self._bodies(name))

    def _resting(self) -> NDArray[np.int32]:
        """The contacts that MuJoCo leaves out because neither side is awake, found again with sleep turned off."""
        model, data = self._model, self._data
        asleep = data.body_awake == _ASLEEP
        key = data.xpos[asleep].tobytes() + data.xquat[asleep].tobytes()
        if key != self._resting_key:
            scratch = self._scratch = self._scratch or mujoco.MjData(model)
            scratch.qpos[:] = data.qpos
            flags = model.opt.enableflags
            model.opt.enableflags = flags & ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
            mujoco.mj_kinematics(model, scratch)
            mujoco.mj_collision(model, scratch)
            model.opt.enableflags = flags
            pairs = scratch.contact.geom
            at_rest = (data.body_awake[model.geom_bodyid[pairs]] != _AWAKE).all(axis=1)
            self._resting_key, self._resting_pairs = key, pairs[at_rest]
        return self._resting_pairs


def _find_geoms(model: mujoco.MjModel, name: str) -> Mask:
    root = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)
    if root < 0:
        return np.arange(model.ngeom) == model.geom(name).id
    return geoms_below(root, model.body_parentid, model.geom_bodyid)


def geoms_below(root: int, parents: NDArray[np.int32], body_of_geom: NDArray[np.int32]) -> Mask:
    """Those of a body, and of all that hangs from it."""
    # Bodies are numbered depth first, so a subtree ends at the first body whose parent comes before its root.
    outside = np.flatnonzero(parents[root + 1 :] < root)
    stop = root + 1 + outside[0] if len(outside) else len(parents)
    return (body_of_geom >= root) & (body_of_geom < stop)


def between(pairs: NDArray[np.int32], first: Mask, second: Mask) -> Mask:
    ours = first[pairs] & second[pairs[:, ::-1]]
    return ours[:, 0] | ours[:, 1]
