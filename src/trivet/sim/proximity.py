"""Hides distant bodies from MuJoCo's collision search, half of whose time in a kitchen goes on sorting them.

Contacts come out the same, and in the same order, as long as nothing crosses its margin before the next call.
"""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.compiled import kernel
from trivet.sim.pose import Array

_MOVING_MARGIN_M = 0.12
"""For one control step, on top of twice the distance moved in the last. Crossing it takes an acceleration of 10 g."""
_RESTING_MARGIN_M = 0.03
"""A loose body that is knocked awake must find its support."""
_AWAKE = int(mujoco.mjtSleepState.mjS_AWAKE)


class Proximity:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self._geoms = np.flatnonzero(model.geom_contype | model.geom_conaffinity)
        self._views = model.geom_bodyid, model.geom_aabb, data.geom_xpos, data.geom_xmat
        self._bits = model.body_contype, model.body_conaffinity
        self._all_bits = np.array(self._bits)
        self._boxes = np.zeros((model.nbody, 6))
        self._resting_margins_m = np.full(model.nbody, -1.0)
        self._resting_margins_m[model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]] = _RESTING_MARGIN_M
        self._jointed = model.body_treeid >= 0

    def before_step(self) -> None:
        """Keep what any awake body could reach in a control step."""
        awake = self._jointed & (self._data.body_awake == _AWAKE)
        self.keep_near(np.where(awake, _MOVING_MARGIN_M, self._resting_margins_m), lead=2.0)

    def keep_near(self, margins_m: Array, lead: float = 0.0) -> None:
        """Keep what is within each body's margin of it. A body with a negative margin keeps nothing."""
        _keep_near(self._geoms, *self._views, margins_m, lead, self._boxes, self._all_bits, *self._bits)

    def read_contact_types(self) -> None:
        """Call after changing the contact types of geoms that could collide to begin with."""
        self._all_bits[:] = 0
        np.bitwise_or.at(self._all_bits[0], self._model.geom_bodyid, self._model.geom_contype)
        np.bitwise_or.at(self._all_bits[1], self._model.geom_bodyid, self._model.geom_conaffinity)


Ints = NDArray[np.int32]


@kernel()
def _keep_near(
    geoms: NDArray[np.intp],
    geom_bodies: Ints,
    geom_boxes: Array,
    positions: Array,
    rotations: Array,
    margins_m: Array,
    lead: float,
    last_boxes: Array,
    all_bits: Ints,
    contype: Ints,
    conaffinity: Ints,
) -> None:
    # Each body's box along the world's axes, as its highest corner and its negated lowest one.
    boxes = np.full(last_boxes.shape, -1e9)
    for geom in geoms:
        body = geom_bodies[geom]
        for axis in range(3):
            centre, half = positions[geom, axis], 0.0
            for k in range(3):
                centre += rotations[geom, 3 * axis + k] * geom_boxes[geom, k]
                half += abs(rotations[geom, 3 * axis + k]) * geom_boxes[geom, 3 + k]
            boxes[body, axis] = max(boxes[body, axis], half + centre)
            boxes[body, 3 + axis] = max(boxes[body, 3 + axis], half - centre)
    for body in range(len(boxes)):
        contype[body] = conaffinity[body] = 0
    for mover in range(len(boxes)):
        moved = 0.0
        for side in range(6):
            moved = max(moved, abs(boxes[mover, side] - last_boxes[mover, side]))
            last_boxes[mover, side] = boxes[mover, side]
        if margins_m[mover] < 0 or boxes[mover, 0] == -1e9:
            continue
        reach = margins_m[mover] + lead * moved
        for body in range(len(boxes)):
            near = True
            for side in range(6):
                near &= boxes[mover, side] + boxes[body, (side + 3) % 6] + reach > 0
            if near:
                contype[body], conaffinity[body] = all_bits[0, body], all_bits[1, body]
