"""Measures how the carried object is handled: the part of scoring that all five tasks share."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from trivet.contract.environment import EventKind
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.mass_properties import rotation_matrix
from trivet.fallow.rig import ROBOT_PARTS, ROOM, Rig
from trivet.fallow.station.kitchen import WORKTOP
from trivet.fallow.station.robot import ROOT
from trivet.fallow.thresholds import THRESHOLDS
from trivet.robots.panda import HAND, PADS
from trivet.sim.pose import Array

Happening = tuple[EventKind, str]

# These only name events, which explain a failure. They do not bear on success.
_REACHED_M, _NEAR_M, _SHUT_OPENING, _FALLING_M_S, _BLOW_N = 0.04, 0.08, 0.03, 0.4, 20.0


class Carrying:
    def __init__(self, rig: Rig, name: str, grasp_m: Array, others: Sequence[str]) -> None:
        self._rig, self._name, self._grasp_m, self._others = rig, name, grasp_m, others
        self._corners_m = _collider_corners(rig, name)

    def reset(self) -> None:
        """Call it once the object has settled."""
        self.reached = self.grasped = self.lifted = self.held = False
        self.rise_m, self._borne_at_m = 0.0, self._lowest_m()
        self._steps_at_rest, self._just_let_go = 0, False
        self._ongoing: set[Happening] = set()

    @property
    def released(self) -> bool:
        return self.lifted and self._rig.pressing_on(self._name).keys().isdisjoint(ROBOT_PARTS)

    @property
    def rested(self) -> bool:
        return self._steps_at_rest >= round(THRESHOLDS.rest_seconds / STEP_SECONDS)

    def step(self) -> list[Happening]:
        rig, was_held = self._rig, self.held
        self.held = self._pinched(self._name)
        distance_m = math.dist(rig.pose(self._name).apply(self._grasp_m), rig.arm.world_from_tool.position)
        self.reached |= self.held or distance_m < _REACHED_M
        self.grasped |= self.held
        if not self.lifted:
            self._measure_lift()
        self._steps_at_rest = self._steps_at_rest + 1 if self.released and rig.is_at_rest(self._name) else 0

        ongoing = list(self._mishaps(distance_m))
        begun = [each for each in ongoing if each not in self._ongoing]
        self._ongoing = set(ongoing)
        return [*self._handling(was_held, rig.speeds(self._name)[0]), *begun]

    def state(self) -> dict[str, Any]:
        flags = {name: getattr(self, name) for name in ("reached", "grasped", "lifted", "held", "rise_m")}
        return flags | {"seconds_at_rest": self._steps_at_rest * STEP_SECONDS}

    def _measure_lift(self) -> None:
        """From where it was last borne, so that to slide it up onto something higher is no lift."""
        if self._rig.supports_of(self._name):
            self._borne_at_m = self._lowest_m()
        elif self.held:
            self.rise_m = max(self.rise_m, self._lowest_m() - self._borne_at_m)
            self.lifted = self.rise_m >= THRESHOLDS.lift_m

    def _pinched(self, name: str) -> bool:
        forces = self._rig.pressing_on(name)
        return all(forces.get(pad, 0.0) > THRESHOLDS.pad_force_n for pad in PADS)

    def _handling(self, was_held: bool, speed_m_s: float) -> Iterator[Happening]:
        if self.held != was_held:
            yield EventKind.GRASPED if self.held else EventKind.RELEASED, self._name
            self._just_let_go = not self.held
        if self._just_let_go and speed_m_s > _FALLING_M_S:
            yield EventKind.DROPPED, self._name
        self._just_let_go &= speed_m_s <= _FALLING_M_S and not self._steps_at_rest

    def _mishaps(self, distance_m: float) -> Iterator[Happening]:
        rig = self._rig
        if not self.held and distance_m < _NEAR_M and rig.arm.opening < _SHUT_OPENING:
            yield EventKind.MISSED_GRASP, self._name
        yield from ((EventKind.WRONG_OBJECT, name) for name in self._others if self._pinched(name))
        yield from ((EventKind.COLLISION, name) for name in sorted(rig.supports_of(ROOT)))
        for name in (ROOM, WORKTOP):
            if sum(rig.pressing_on(name).get(part, 0.0) for part in (HAND, *PADS)) > _BLOW_N:
                yield EventKind.COLLISION, name

    def _lowest_m(self) -> float:
        return float(self._rig.pose(self._name).apply(self._corners_m)[:, 2].min())


def _collider_corners(rig: Rig, name: str) -> Array:
    """In the body's frame: the vertices of each hull, and the corners of the box round any other shape."""
    model, signs = rig.model, np.array(list(itertools.product((-1, 1), repeat=3)))
    corners = []
    for geom in np.flatnonzero(rig.contacts.geoms(name) & (model.geom_conaffinity != 0)):
        centre, half = model.geom_aabb[geom].reshape(2, 3)
        points = centre + signs * half
        if (mesh := model.geom_dataid[geom]) >= 0:
            points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        corners.append(points @ rotation_matrix(model.geom_quat[geom]).T + model.geom_pos[geom])
    return np.concatenate(corners)
