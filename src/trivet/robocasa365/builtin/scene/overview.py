"""The camera for videos. It rides behind the robot's shoulder, and keeps out of the kitchen's units."""

from __future__ import annotations

import mujoco
import numpy as np

from trivet.kitchen.sampling.layout import WALLS, Layout
from trivet.robocasa365.builtin.scene.surroundings import Spawn
from trivet.robots.panda import ROOT
from trivet.sim.pose import Array, Pose

_NAME = "overview"
_TARGET_M = (0.3, 0, 1.08)
"""From the robot's base."""
_FROM_UNITS_M, _FROM_A_BARE_WALL_M = 0.95, 0.15
"""The first clears the fridge, the tall unit, and the open door of a wall unit."""


def add_overview_camera(spec: mujoco.MjSpec, spawn: Spawn, layout: Layout) -> None:
    """On the side where the room is."""
    _, to_middle, _ = spawn.base.inverse().apply((layout.width_m / 2, layout.depth_m / 2, 0))
    view = _looking(np.array([-0.95, np.copysign(1.25, to_middle), 2.0]), np.array(_TARGET_M))
    spec.body(ROOT).add_camera(name=_NAME, pos=view.position, quat=view.quat_wxyz, fovy=52)


def overview_pose(model: mujoco.MjModel, data: mujoco.MjData, layout: Layout) -> Pose:
    """Where it would meet a wall or its units, it slides along them, still aimed at the same point."""
    root = data.body(ROOT)
    base = Pose(root.xpos, root.xmat.reshape(3, 3))
    eye, with_units = base.apply(model.camera(_NAME).pos), {run.wall for run in layout.runs}
    for wall in WALLS:
        frame = layout.wall_pose(wall)
        along_m, outward_m, height_m = frame.inverse().apply(eye)
        margin_m = _FROM_UNITS_M if wall in with_units else _FROM_A_BARE_WALL_M
        eye = frame.apply((along_m, min(outward_m, -margin_m), height_m))
    return _looking(eye, base.apply(_TARGET_M))


def place_overview_camera(model: mujoco.MjModel, data: mujoco.MjData, layout: Layout) -> None:
    """Call it after `mj_camlight`."""
    pose, camera = overview_pose(model, data, layout), data.camera(_NAME)
    camera.xpos, camera.xmat = pose.position, pose.rotation.ravel()


def _looking(eye: Array, target: Array) -> Pose:
    return Pose.from_axes(eye, (0, 0, 1), eye - target)
