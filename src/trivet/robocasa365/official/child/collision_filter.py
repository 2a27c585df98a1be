"""Hides from MuJoCo's collision search the pairs of bodies that are proven to be apart.

Each pair has a lower bound on its distance, which shrinks by as much as the two bodies move, and is measured again when
it runs out. The bound is taken at the very poses that the search will see, so no speed is assumed and no contact can be
missed. MuJoCo sorts the pairs that it finds, so those that remain keep their order.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import mujoco
import numba
import numpy as np

_TOUCHING_M = 1e-4
"""Far more than any rounding in a bound, or in MuJoCo's own tests."""
_FAR_M = 0.1
"""No pair is measured more finely than it takes to show this much."""
_NEAR_STEPS = 25
"""A pair that may touch is searched for so many physics steps, before it is measured again."""


class _Bodies(NamedTuple):
    positions: Any
    rotations: Any
    last_poses: Any
    radii_m: Any
    travel_m: Any
    """The furthest that any point of each can have moved, in all."""
    first_geoms: Any
    """Where each one's share of `_Geoms.ids` begins."""
    contype: Any
    conaffinity: Any


class _Geoms(NamedTuple):
    ids: Any
    """Those that collide, in the order of their bodies."""
    positions: Any
    rotations: Any
    boxes: Any
    radii_m: Any


class _Pairs(NamedTuple):
    bodies: Any
    apart_until_m: Any
    """They cannot touch before their two travels add up to this."""
    near_steps: Any


class CollisionFilter:
    def __init__(self, model: Any, data: Any) -> None:
        self._model, self._data = model, data
        # Or every search would clear a flag for each box round each triangle, which only a debugging view reads.
        model.vis.global_.bvactive = 0
        self._contype, self._conaffinity = model.body_contype.copy(), model.body_conaffinity.copy()
        self._touching_m = _TOUCHING_M + 2 * float(model.geom_margin.max())
        ids = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
        owners, boxes = model.geom_bodyid[ids], model.geom_aabb
        geom_radii_m = np.linalg.norm(np.abs(boxes[:, :3]) + boxes[:, 3:], axis=1)
        body_radii_m = np.zeros(model.nbody)
        np.maximum.at(body_radii_m, owners, np.linalg.norm(model.geom_pos[ids], axis=1) + geom_radii_m[ids])
        self._geoms = _Geoms(ids, data.geom_xpos, data.geom_xmat, boxes, geom_radii_m)
        self._bodies = _Bodies(
            data.xpos,
            data.xmat,
            np.zeros((model.nbody, 12)),
            body_radii_m,
            np.zeros(model.nbody),
            np.searchsorted(owners, np.arange(model.nbody + 1)),
            model.body_contype,
            model.body_conaffinity,
        )
        pairs = _possible_pairs(model)
        self._pairs = _Pairs(pairs, np.full(len(pairs), -math.inf), np.zeros(len(pairs), np.int32))

    def search(self) -> None:
        """`mj_collision`, at the poses of the last `mj_kinematics`. The model is left as it was."""
        show_near_pairs(self._bodies, self._geoms, self._pairs, self._touching_m)
        mujoco.mj_collision(self._model, self._data)
        self._bodies.contype[:], self._bodies.conaffinity[:] = self._contype, self._conaffinity


def _possible_pairs(model: Any) -> Any:
    """MuJoCo lets nothing collide with what it is welded to, or with its parent unless that is the world."""
    weld = model.body_weldid
    allowed = (model.body_contype[:, None] & model.body_conaffinity) != 0
    never = weld[:, None] == weld
    if not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value:
        never |= (weld[model.body_parentid[weld], None] == weld) & (weld > 0)
    return np.ascontiguousarray(np.argwhere(np.triu((allowed | allowed.T) & ~(never | never.T))), dtype=np.int32)


@numba.njit
def show_near_pairs(bodies: _Bodies, geoms: _Geoms, pairs: _Pairs, touching_m: float) -> None:
    """Each such pair takes the next bit of the bodies' contact types, so that few other pairs come with it."""
    travel_m, shown, between = bodies.travel_m, 0, np.empty(3)
    for body in range(len(travel_m)):
        travel_m[body] += _moved_m(bodies, body)
        bodies.contype[body] = bodies.conaffinity[body] = 0
    for pair in range(len(pairs.bodies)):
        first, second = pairs.bodies[pair, 0], pairs.bodies[pair, 1]
        if travel_m[first] + travel_m[second] < pairs.apart_until_m[pair]:
            continue
        if not pairs.near_steps[pair]:
            spare_m = _body_gap_m(bodies, geoms, first, second, touching_m, between) - touching_m
            if spare_m > 0:
                pairs.apart_until_m[pair] = travel_m[first] + travel_m[second] + spare_m
                continue
            pairs.near_steps[pair] = _NEAR_STEPS
        pairs.near_steps[pair] -= 1
        bodies.contype[first] |= 1 << (shown % 31)
        bodies.conaffinity[second] |= 1 << (shown % 31)
        shown += 1


@numba.njit(inline="always")
def _moved_m(bodies: _Bodies, body: int) -> float:
    last, shift, turn = bodies.last_poses, 0.0, 0.0
    for k in range(3):
        shift += (bodies.positions[body, k] - last[body, k]) ** 2
        last[body, k] = bodies.positions[body, k]
    for k in range(9):
        turn += (bodies.rotations[body, k] - last[body, 3 + k]) ** 2
        last[body, 3 + k] = bodies.rotations[body, k]
    return float(math.sqrt(shift) + math.sqrt(turn / 2) * bodies.radii_m[body])


@numba.njit(inline="always")
def _sphere_gap_m(positions: Any, radii_m: Any, first: int, second: int) -> float:
    squared = 0.0
    for k in range(3):
        squared += (positions[first, k] - positions[second, k]) ** 2
    return float(math.sqrt(squared) - radii_m[first] - radii_m[second])


@numba.njit
def _body_gap_m(bodies: _Bodies, geoms: _Geoms, first: int, second: int, touching_m: float, between: Any) -> float:
    """At most the distance between the two. It stops looking once they may touch."""
    gap_m = _sphere_gap_m(bodies.positions, bodies.radii_m, first, second)
    if gap_m > _FAR_M:
        return gap_m
    gap_m = _FAR_M
    for one in range(bodies.first_geoms[first], bodies.first_geoms[first + 1]):
        for other in range(bodies.first_geoms[second], bodies.first_geoms[second + 1]):
            if _sphere_gap_m(geoms.positions, geoms.radii_m, geoms.ids[one], geoms.ids[other]) < gap_m:
                gap_m = min(gap_m, _box_gap_m(geoms, geoms.ids[one], geoms.ids[other], between))
                if gap_m <= touching_m:
                    return gap_m
    return gap_m


@numba.njit
def _box_gap_m(geoms: _Geoms, first: int, second: int, between: Any) -> float:
    """The widest gap between two geoms' bounding boxes along any of the boxes' six axes."""
    rotations, boxes, widest_m = geoms.rotations, geoms.boxes, -math.inf
    for row in range(3):
        between[row] = geoms.positions[second, row] - geoms.positions[first, row]
        for k in range(3):
            between[row] += rotations[second, 3 * row + k] * boxes[second, k]
            between[row] -= rotations[first, 3 * row + k] * boxes[first, k]
    for own, other in ((first, second), (second, first)):
        for axis in range(3):
            apart_m, reach_m = 0.0, boxes[own, 3 + axis]
            for k in range(3):
                apart_m += rotations[own, 3 * k + axis] * between[k]
                cosine = 0.0
                for row in range(3):
                    cosine += rotations[own, 3 * row + axis] * rotations[other, 3 * row + k]
                reach_m += abs(cosine) * boxes[other, 3 + k]
            widest_m = max(widest_m, abs(apart_m) - reach_m)
    return widest_m
