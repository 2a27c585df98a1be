"""Moves the tool through waypoints, inside the command limits."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from trivet.contract.values import Action
from trivet.fallow.actions import EE_POSE
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.station.world import StationWorld
from trivet.sim.pose import Pose, rotation_about
from trivet.tasks.world import supports_of

Motion = Iterator[Action]

ABORT_ERROR_M = 0.05
CRUISE_M_S, CRUISE_RAD_S = 0.14, 0.55
_RAMP_SECONDS, _ARRIVED_M, _PATIENCE_STEPS = 0.2, 0.003, 6
_POINTING_DOWN = np.diag([1.0, -1.0, -1.0])


class TrackingError(Exception):
    """The tool ended too far from a waypoint."""


def aimed(position: ArrayLike, pitch_deg: float = 90.0, yaw_rad: float = 0.0) -> Pose:
    """A tool pose that points `pitch_deg` below level, with its fingers closing sideways."""
    tipped = rotation_about((0, math.radians(pitch_deg - 90), 0)) @ _POINTING_DOWN
    return Pose(np.asarray(position, dtype=np.float64), rotation_about((0, 0, yaw_rad)) @ tipped)


class WaypointFollower:
    """`pose` and `opening` are what was last commanded."""

    def __init__(self, world: StationWorld) -> None:
        self.world = world
        self.pose, self.opening = world.robot.world_from_grip, world.robot.commanded_opening

    def command(self, pose: Pose) -> Action:
        self.pose = pose
        return Action(np.append(pose.xyz_xyzw, self.opening), EE_POSE)

    def wait(self, seconds: float, until: Callable[[], object] | None = None) -> Motion:
        for _ in range(round(seconds / STEP_SECONDS)):
            if until and until():
                break
            yield self.command(self.pose)

    def move(self, to: Pose, speed_m_s: float = CRUISE_M_S, until: Callable[[], object] | None = None) -> Motion:
        """In a straight line and at one turn rate. It stops short as soon as `until` gives something true."""
        start, offset = self.pose, to.position - self.pose.position
        turn = Pose(offset, to.rotation @ start.rotation.T).rotation_vector
        seconds = max(math.hypot(*offset) / speed_m_s, math.hypot(*turn) / CRUISE_RAD_S)
        yield from self.follow(
            lambda share: Pose(start.position + share * offset, rotation_about(share * turn) @ start.rotation),
            seconds,
            until,
        )

    def follow(
        self, path: Callable[[float], Pose], seconds: float, until: Callable[[], object] | None = None
    ) -> Motion:
        """Along `path` from 0 to 1, never faster than a steady pace would be over `seconds`."""
        steps = math.ceil((seconds + _RAMP_SECONDS) / STEP_SECONDS)
        from_an_end = np.minimum(np.arange(steps), np.arange(steps)[::-1]) + 0.5
        paces = np.minimum(from_an_end * STEP_SECONDS / _RAMP_SECONDS, 1.0)
        for share in (paces.cumsum() / paces.sum()).tolist():
            if until and until():
                break
            yield self.command(path(share))
        yield from self._arrive()

    def shift(self, offset: ArrayLike) -> Motion:
        yield from self.move(self.pose.shifted(offset))

    def grip(self, opening: float) -> Motion:
        """Until the fingers' targets are there, and a moment more."""
        self.opening = opening
        while abs(self.world.robot.commanded_opening - opening) > 1e-6:
            yield self.command(self.pose)
        yield from self.wait(0.1)

    def grasp(self, at: Pose, standoff_m: float = 0.08) -> Motion:
        """Come in along the fingers' own direction, and close."""
        yield from self.move(at.advanced((0, 0, -standoff_m)))
        yield from self.move(at)
        yield from self.grip(0.0)

    def let_go(self, opening: float = 1.0, retreat_m: float = 0.08) -> Motion:
        yield from self.grip(opening)
        yield from self.move(self.pose.advanced((0, 0, -retreat_m)))

    def holds(self, body: str) -> bool:
        robot = self.world.robot
        is_squeezing = robot.commanded_half_opening_m < robot.half_opening_m
        return is_squeezing and all(body in self.world.pressing_on(pad) for pad in robot.fingers)

    def carrying(self, body: str, to: Pose) -> Pose:
        """The tool pose that brings the held body there."""
        return to @ self.world.pose(body).inverse() @ self.world.robot.world_from_grip

    def put_down(self, body: str, at: Pose, from_height_m: float = 0.04) -> Motion:
        """Carry it above the place, then lower it until something bears it."""
        yield from self.move(self.carrying(body, at.shifted((0, 0, from_height_m))))
        yield from self.move(self.carrying(body, at.shifted((0, 0, 0.004))))
        yield from self.move(self.pose.shifted((0, 0, -0.012)), 0.015, until=lambda: supports_of(body, self.world))

    def _arrive(self) -> Motion:
        for _ in range(_PATIENCE_STEPS):
            if self._error_m() < _ARRIVED_M:
                return
            yield self.command(self.pose)
        if self._error_m() > ABORT_ERROR_M:
            raise TrackingError(f"The tool stopped {100 * self._error_m():.1f} cm from a waypoint.")

    def _error_m(self) -> float:
        return math.dist(self.world.robot.world_from_grip.position, self.pose.position)
