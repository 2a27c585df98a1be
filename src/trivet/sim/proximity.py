"""Hides distant bodies from MuJoCo's collision search, most of whose time in a kitchen goes on things that never meet.

Contacts come out the same, and in the same order, as long as nothing crosses its margin before the next call.
"""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.compiled import kernel
from trivet.sim.pose import Array

Ints = NDArray[np.int32]

MOVING_MARGIN_M = 0.12
"""For one control step, on top of twice the distance moved in the last. Crossing it takes an acceleration of 10 g."""
_RESTING_MARGIN_M = 0.03
"""A loose body that is knocked awake must find its support."""
_AWAKE = int(mujoco.mjtSleepState.mjS_AWAKE)
_NOWHERE = -1e9


class Shapes(NamedTuple):
    """The geoms that can collide.

    A box lies along the world's axes: its highest corner, then its negated lowest one.
    """

    geoms: NDArray[np.intp]
    body: Ints
    local_boxes: Array
    positions: Array
    rotations: Array
    boxes: Array
    body_boxes: Array
    reach_m: Array
    """By body: how far round it things were kept."""
    all_bits: Ints
    """Each body's contact type and affinity, when it is not hidden."""
    contype: Ints
    conaffinity: Ints


class Proximity:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._awake = model, data.body_awake
        geoms, bits = (
            np.flatnonzero(model.geom_contype | model.geom_conaffinity),
            [model.body_contype, model.body_conaffinity],
        )
        poses = model.geom_bodyid, model.geom_aabb, data.geom_xpos, data.geom_xmat
        boxes = np.zeros((model.ngeom, 6)), np.full((model.nbody, 6), _NOWHERE), np.zeros(model.nbody)
        self.shapes = Shapes(geoms, *poses, *boxes, np.array(bits), *bits)
        # What is fixed to the world is measured only once.
        self._to_measure, self._jointed_geoms = geoms, geoms[model.body_treeid[model.geom_bodyid[geoms]] >= 0]
        self._resting_margins_m = np.full(model.nbody, -1.0)
        self._resting_margins_m[model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]] = _RESTING_MARGIN_M

    def before_step(self) -> None:
        """Keep what any awake body could reach in a control step."""
        self.keep_near(np.where(self._awake == _AWAKE, MOVING_MARGIN_M, self._resting_margins_m), lead=2.0)

    def keep_near(self, margins_m: Array, lead: float = 0.0) -> None:
        """Keep what is within each body's margin of it. A body with a negative margin keeps nothing."""
        _keep_near(self._to_measure, margins_m, lead, *self.shapes[1:])
        self._to_measure = self._jointed_geoms

    def read_contact_types(self) -> None:
        """Call after changing the contact types of geoms that could collide to begin with."""
        model, bits = self._model, self.shapes.all_bits
        bits[:] = 0
        np.bitwise_or.at(bits[0], model.geom_bodyid, model.geom_contype)
        np.bitwise_or.at(bits[1], model.geom_bodyid, model.geom_conaffinity)


@kernel(_nrt=False, forceinline=True)
def _measure(geom: int, local_boxes: Array, positions: Array, rotations: Array, boxes: Array) -> float:
    """Renews a geom's box, and returns how far it has moved."""
    moved = 0.0
    for axis in range(3):
        centre, half = positions[geom, axis], 0.0
        for k in range(3):
            centre += rotations[geom, 3 * axis + k] * local_boxes[geom, k]
            half += abs(rotations[geom, 3 * axis + k]) * local_boxes[geom, 3 + k]
        moved = max(moved, abs(half + centre - boxes[geom, axis]), abs(half - centre - boxes[geom, 3 + axis]))
        boxes[geom, axis], boxes[geom, 3 + axis] = half + centre, half - centre
    return moved


@kernel(_nrt=False, forceinline=True)
def gap_m(boxes: Array, first: int, second: int) -> float:
    gap = _NOWHERE
    for axis in range(3):
        gap = max(gap, -boxes[first, axis] - boxes[second, 3 + axis], -boxes[first, 3 + axis] - boxes[second, axis])
    return gap


@kernel()
def _keep_near(
    geoms: NDArray[np.intp],
    margins_m: Array,
    lead: float,
    bodies: Ints,
    local_boxes: Array,
    positions: Array,
    rotations: Array,
    boxes: Array,
    body_boxes: Array,
    reach_m: Array,
    all_bits: Ints,
    contype: Ints,
    conaffinity: Ints,
) -> None:
    reach_m[:], contype[:], conaffinity[:] = margins_m, 0, 0
    last = -1
    for geom in geoms:
        body, moved = bodies[geom], _measure(geom, local_boxes, positions, rotations, boxes)
        reach_m[body] = max(reach_m[body], margins_m[body] + lead * moved)
        for side in range(6):
            body_boxes[body, side] = max(body_boxes[body, side] if body == last else _NOWHERE, boxes[geom, side])
        last = body
    for mover in range(len(body_boxes)):
        if margins_m[mover] >= 0 and body_boxes[mover, 0] > _NOWHERE:
            for body in range(len(body_boxes)):
                if gap_m(body_boxes, mover, body) < reach_m[mover]:
                    contype[body], conaffinity[body] = all_bits[0, body], all_bits[1, body]
