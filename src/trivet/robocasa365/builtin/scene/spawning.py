"""Stands the robot in a kitchen."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import mujoco
import numpy as np

from trivet.kitchen.sampling.placement import NoRoomError
from trivet.robocasa365.builtin.scene.surroundings import Spawn
from trivet.robots.mobile_panda.robot import HOME_NOISE_RAD, HOME_RAD, MobilePanda
from trivet.robots.panda import ROOT
from trivet.sim.geoms import VISUAL
from trivet.sim.pose import Array, Pose
from trivet.sim.world import MujocoWorld

_DEPTH_JITTER_M = 0.05
_CLEARANCE_M = 0.015
_VISUAL_GROUP = (np.arange(mujoco.mjNGROUP) == VISUAL["group"]).astype(np.uint8)


@dataclass(frozen=True)
class RobotStart:
    base: Pose
    arm_rad: Array


def draw_starts(spawn: Spawn, rng: np.random.Generator) -> Iterator[RobotStart]:
    """The jitter widens as RoboCasa's does, for as long as the robot would touch something."""
    arm_rad = HOME_RAD + rng.normal(0, HOME_NOISE_RAD, len(HOME_RAD))
    for extra_m in np.repeat(np.arange(12) * 0.1, 25):
        # Half of RoboCasa's 50 draws at each width would go forward, into the fixture.
        sideways_m = spawn.sideways_jitter_m + extra_m
        offset = rng.uniform((-_DEPTH_JITTER_M - extra_m / 2, -sideways_m, 0), (_DEPTH_JITTER_M, sideways_m, 0))
        yield RobotStart(Pose(spawn.base.apply(offset), spawn.base.rotation), arm_rad)


def spawn_robot(world: MujocoWorld, robot: MobilePanda, starts: Iterable[RobotStart]) -> RobotStart:
    """At the first of the starts at which it touches nothing."""
    root = world.model.body(ROOT)
    as_compiled, posed_rad = (root.pos.copy(), root.quat.copy()), None
    for start in starts:
        if start.arm_rad is not posed_rad:
            root.pos, root.quat = as_compiled
            robot.reset(posed_rad := start.arm_rad)
        root.pos, root.quat = start.base.position, start.base.quat_wxyz
        if _is_clear(world):
            mujoco.mj_forward(world.model, world.data)
            return start
    raise NoRoomError("no room for the robot")


def _is_clear(world: MujocoWorld) -> bool:
    option, flags = world.model.opt, world.model.opt.enableflags
    option.enableflags, option.o_margin = flags | int(mujoco.mjtEnableBit.mjENBL_OVERRIDE), _CLEARANCE_M
    mujoco.mj_kinematics(world.model, world.data)
    mujoco.mj_collision(world.model, world.data)
    option.enableflags = flags
    in_robot = world.contacts.geoms(ROOT)[world.data.contact.geom]
    return not (in_robot[:, 0] ^ in_robot[:, 1]).any()


def is_in_view(world: MujocoWorld, name: str, point: Array) -> bool:
    """Whether one of the scene cameras, looking at a point within its frame, sees that body first."""
    model, data, hit = world.model, world.data, np.empty(1, dtype=np.int32)
    for camera in map(data.camera, ("agentview_left", "agentview_right")):
        x, y, z = (point - camera.xpos) @ camera.xmat.reshape(3, 3)
        if max(abs(x), abs(y)) < -z * math.tan(math.radians(model.cam_fovy[camera.id]) / 2):
            mujoco.mj_ray(model, data, camera.xpos, point - camera.xpos, _VISUAL_GROUP, True, -1, hit)
            if hit[0] >= 0 and world.contacts.geoms(name)[hit[0]]:
                return True
    return False
