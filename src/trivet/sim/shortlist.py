"""Narrows what `Proximity` kept for a control step to what could touch in each physics step of it.

Each pair of geoms has a least distance, which shrinks by as much as the two move. When it runs out, MuJoCo measures it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import mujoco
import numpy as np

from trivet.compiled import kernel
from trivet.sim.native import mj_geom_distance
from trivet.sim.pose import Array
from trivet.sim.proximity import MOVING_MARGIN_M, Ints, Shapes, gap_m

_MARGIN_M = 0.01
"""On top of twice the distance moved in the last physics step. Crossing it takes a blow that adds 5 m/s."""
_MOST_PAIRS = 4096
_UNLISTED = -1
_AWAKE, _ASLEEP = int(mujoco.mjtSleepState.mjS_AWAKE), int(mujoco.mjtSleepState.mjS_ASLEEP)


class Shortlist(NamedTuple):
    pairs: Ints
    """Of geoms that might meet during the control step. The first of each is awake."""
    least_m: Array
    last_poses: Array
    moved_m: Array
    kept_bits: Ints
    awake_when_listed: Ints
    awake: Ints
    radii_m: Array
    never_collide: Ints
    """By two bodies."""


def new_shortlist(model: mujoco.MjModel, data: mujoco.MjData) -> Shortlist:
    # MuJoCo lets nothing collide with what it is welded to, or with its parent unless that is the world.
    weld = model.body_weldid
    is_parent = (weld[model.body_parentid[weld], None] == weld) & (weld > 0)
    never = (weld[:, None] == weld) | is_parent
    never[np.divmod(model.exclude_signature, 1 << 16)] = True
    return Shortlist(
        np.empty((_MOST_PAIRS, 2), np.int32),
        np.empty(_MOST_PAIRS),
        np.empty((model.ngeom, 12)),
        np.empty(model.ngeom),
        np.empty((2, model.nbody), np.int32),
        data.body_awake.copy(),
        data.body_awake,
        model.geom_rbound,
        (never | never.T).astype(np.int32),
    )


@kernel()
def list_pairs(shapes: Shapes, shortlist: Shortlist) -> int:
    """Call before the control step. Returns what `narrow` takes as `count`."""
    bodies, awake, count = shapes.body, shortlist.awake, 0
    for body in range(len(awake)):
        shortlist.kept_bits[0, body], shortlist.kept_bits[1, body] = shapes.contype[body], shapes.conaffinity[body]
        shortlist.awake_when_listed[body] = awake[body]
    kept = [geom for geom in shapes.geoms if shapes.contype[bodies[geom]] | shapes.conaffinity[bodies[geom]]]
    for mover in kept:
        _note_pose(mover, shapes, shortlist)
        shortlist.moved_m[mover] = 0.0
        if awake[bodies[mover]] != _AWAKE:
            continue
        for geom in kept:
            gap = gap_m(shapes.boxes, mover, geom)
            is_near = gap < max(shapes.reach_m[bodies[mover]], shapes.reach_m[bodies[geom]])
            if is_near and not shortlist.never_collide[bodies[mover], bodies[geom]]:
                if count == len(shortlist.pairs):
                    return _UNLISTED
                shortlist.pairs[count, 0], shortlist.pairs[count, 1], shortlist.least_m[count] = mover, geom, gap
                count += 1
    return count


@kernel(_nrt=False)
def narrow(model_address: int, data_address: int, shapes: Shapes, shortlist: Shortlist, count: int) -> None:
    """Call before each physics step but the first. Whatever may wake must find its supports, so then none is hidden."""
    pairs, least_m, moved_m, awake = shortlist.pairs, shortlist.least_m, shortlist.moved_m, shortlist.awake
    contype, conaffinity, bits = shapes.contype, shapes.conaffinity, shortlist.kept_bits
    may_wake = count == _UNLISTED
    for body in range(len(awake)):
        contype[body] = conaffinity[body] = 0
        may_wake |= awake[body] != shortlist.awake_when_listed[body]
    for row in range(count):
        if row == 0 or pairs[row, 0] != pairs[row - 1, 0]:
            moved_m[pairs[row, 0]] = _note_pose(pairs[row, 0], shapes, shortlist)
    for row in range(count):
        first, second = pairs[row, 0], pairs[row, 1]
        closing_m = moved_m[first] + moved_m[second]
        least_m[row] -= closing_m
        margin_m, ours, theirs = _MARGIN_M + 2 * closing_m, shapes.body[first], shapes.body[second]
        if may_wake or least_m[row] > margin_m:
            continue
        if least_m[row] > -math.inf and not (conaffinity[ours] and conaffinity[theirs]):
            least_m[row] = mj_geom_distance(model_address, data_address, first, second, MOVING_MARGIN_M, 0)
            if least_m[row] > margin_m:
                continue
            least_m[row] = -math.inf
        for body in (ours, theirs):
            contype[body], conaffinity[body] = bits[0, body], bits[1, body]
        may_wake = awake[theirs] == _ASLEEP
    if may_wake:
        widen(shapes, shortlist)


@kernel(_nrt=False)
def widen(shapes: Shapes, shortlist: Shortlist) -> None:
    for body in range(len(shapes.contype)):
        shapes.contype[body], shapes.conaffinity[body] = shortlist.kept_bits[0, body], shortlist.kept_bits[1, body]


@kernel(_nrt=False, forceinline=True)
def _note_pose(geom: int, shapes: Shapes, shortlist: Shortlist) -> float:
    """Returns the furthest that any point of the geom can have moved since the last call."""
    last, shift, turn = shortlist.last_poses, 0.0, 0.0
    for k in range(3):
        shift += (shapes.positions[geom, k] - last[geom, k]) ** 2
        last[geom, k] = shapes.positions[geom, k]
    for k in range(9):
        turn += (shapes.rotations[geom, k] - last[geom, 3 + k]) ** 2
        last[geom, 3 + k] = shapes.rotations[geom, k]
    return math.sqrt(shift) + math.sqrt(turn / 2) * shortlist.radii_m[geom]
