"""Turns paths into the 12-value action, which is the only way that a skill affects anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from typing import TypeVar

import numpy as np

from trivet.robots.mobile_panda import control as control
from trivet.robots.mobile_panda.model import DEAD_BAND, TORSO_DEAD_BAND, TORSO_FULL_SPEED_M_S, TORSO_TRAVEL_M
from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.robots.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array, Pose, turn_between
from trivet.skills.planning.paths import STANCE_SPEEDS, Path, Posture, stance_at, stance_change

Result = TypeVar("Result")
Motion = Generator[Array, None, Result]
"""Yields one action for each control step."""

_LAG_SECONDS = 0.2
"""How far the arm trails a moving target. The base and the torso are steered to trail theirs alike."""
_DAMPING_SECONDS = 2 / math.sqrt(150)
_STANCE_TOLERANCE = np.array([0.002, 0.002, 0.003, 0.003])
_PATIENCE_STEPS = 20
_FINGER_SWAY_M = 1.25 * control.FINGER_STEP_M
"""How far the target of part-open fingers passes its mark before it turns back. The fingers follow about half way."""
FIRMEST_M = 0.14
"""The furthest that the hand's target may lead it. The arm pulls toward its target like a spring."""


def _never() -> bool:
    return False


class PathFollower:
    def __init__(self, robot: MobilePanda) -> None:
        self.robot = robot
        self.finger_m = FINGER_TRAVEL_M
        """How far each finger is to open. The gripper has two states, so anything between them takes alternating."""
        self._is_closing = False
        self.is_careful = False
        """Whether to gather speed gently, as with a dish that has something in it."""

    def follow(
        self, path: Path, pace: float = 1.0, until: Callable[[], bool] = _never, *, firmly: bool = False
    ) -> Motion[bool]:
        """Chase a sample just ahead, at a share of full speed. Returns False if something is in the way.

        `firmly`, it bears ever harder on what holds it up.
        """
        row, last, waited, lead = 0, len(path) - 1, 0, np.zeros(3)
        share = 0.3 if self.is_careful else 1.0
        while not until():
            now = Posture.of(self.robot)
            waited += 1
            while row < last and now.seconds_to(path[row + 1]) <= min(pace, share) * _LAG_SECONDS:
                row, waited = row + 1, 0
            share = min(share + 0.1, 0.85 if self.is_careful else 1.0)
            if row == last and now.seconds_to(path[last]) < 0.06:
                break
            if waited > _PATIENCE_STEPS or (firmly and row == last and waited > 4):
                return row == last
            target = path[min(row + (waited > 1), last)]
            if firmly:
                behind = target.base_from_grip.position - now.base_from_grip.position
                lead = lead + 0.25 * behind if waited > 2 else 0.93 * lead
                lead /= max(math.hypot(*(lead + behind)) / FIRMEST_M, 1.0)
            goal = target.base_from_grip.shifted(lead)
            yield self._action(goal, stance_change(now.stance, target.stance), firmly=firmly)
        return True

    def bear_toward(self, world_from_grip: Pose) -> Motion[None]:
        """For one step, with a force that grows with the distance."""
        yield self._action(self.robot.world_from_base.inverse() @ world_from_grip, firmly=True)

    def settle(
        self, world_from_grip: Pose, tolerance_m: float = 0.002, steps: int = 16, until: Callable[[], bool] = _never
    ) -> Motion[None]:
        """Bring the grip to rest at a pose, making up for the sag under any load."""
        sag = np.zeros(3)
        for _ in range(steps):
            if until():
                return
            goal, now = self.robot.world_from_base.inverse() @ world_from_grip, self.robot.base_from_grip
            error = goal.position - now.position
            if math.hypot(*error) < tolerance_m and math.hypot(*turn_between(now.rotation, goal.rotation)) < 0.025:
                return
            sag += 0.15 * np.clip(error, -0.005, 0.005)
            yield self._action(goal.shifted(sag + 0.5 * np.clip(error, -0.01, 0.01)))

    def wait(self, steps: int, until: Callable[[], bool] = _never) -> Motion[None]:
        here = self.robot.base_from_grip
        for _ in range(steps):
            if until():
                return
            yield self._action(here)

    def move_fingers(self, finger_m: float) -> Motion[None]:
        """Zero grips as hard as the fingers can."""
        self.finger_m = min(finger_m, FINGER_TRAVEL_M)
        steps = round(abs(self.robot.targets.finger_m[0] - self.finger_m) / control.FINGER_STEP_M)
        if steps:
            yield from self.wait(steps + 3)

    def _action(self, base_from_grip: Pose, stance_error: Array | None = None, *, firmly: bool = False) -> Array:
        robot, action = self.robot, np.zeros(12)
        action[6] = self._gripper_command()
        if stance_error is not None:
            action[7:11] = self._body_command(stance_error)
        start, position = robot.base_from_grip, base_from_grip.position
        if action[7:10].any():
            # The controller damps the grip's swing about a turning base, so the target has to lead it.
            lead = _DAMPING_SECONDS * robot.qvel[control.YAW] * np.array([-position[1], position[0], 0])
            start, position, action[11] = robot.base_from_target, position + lead, 1.0
        elif firmly and np.abs(position - start.position).max() > control.OFFSET_M:
            start, action[11] = robot.base_from_target, 1.0  # Only offsets from the last target add up.
        action[:3] = _within_one((position - start.position) / control.OFFSET_M)
        action[3:6] = _within_one(turn_between(start.rotation, base_from_grip.rotation) / control.OFFSET_RAD)
        return action

    def _gripper_command(self) -> float:
        beyond_m = self.robot.targets.finger_m[0] - self.finger_m
        if self.finger_m in (0.0, FINGER_TRAVEL_M):
            self._is_closing = not self.finger_m
        elif abs(beyond_m) >= _FINGER_SWAY_M or self.robot.targets.finger_m[0] >= FINGER_TRAVEL_M - 1e-6:
            self._is_closing = beyond_m > 0
        return 1.0 if self._is_closing else -1.0

    def _body_command(self, stance_error: Array) -> Array:
        velocity = np.where(np.abs(stance_error) < _STANCE_TOLERANCE, 0.0, stance_error / _LAG_SECONDS)
        velocity = np.clip(velocity, -1.2 * STANCE_SPEEDS, 1.2 * STANCE_SPEEDS)
        # Each slide has a dead band of its own, and they keep the heading that the robot started with.
        turned, heading = self.robot.qpos[control.YAW], stance_at(self.robot.world_from_base)[2]
        slides = _rotated(velocity[:2], turned - heading)
        slides += np.sign(slides) * DEAD_BAND[:2] * (np.abs(slides) > 0.005)
        command = np.zeros(4)
        command[:2] = _within_one(_rotated(slides, -turned) / control.BASE_SPEED_M_S)
        command[2] = (velocity[2] + np.sign(velocity[2]) * DEAD_BAND[2]) / control.BASE_TURN_RAD_S
        if 0 < self.robot.torso_m + np.sign(velocity[3]) * 0.002 < TORSO_TRAVEL_M:
            speed = velocity[3] / TORSO_FULL_SPEED_M_S
            command[3] = np.sign(speed) * TORSO_DEAD_BAND + (1 - TORSO_DEAD_BAND) * speed
        return command


def _rotated(xy: Array, angle_rad: float) -> Array:
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return np.array([cos * xy[0] - sin * xy[1], sin * xy[0] + cos * xy[1]])


def _within_one(vector: Array) -> Array:
    """Shortened rather than clipped, so that it keeps its direction."""
    return vector / max(1.0, np.abs(vector).max())
