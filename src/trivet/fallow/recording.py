"""The time series and images of one episode."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.fallow.sensors.state_renderer import SceneState
from trivet.fallow.station.world import StationWorld
from trivet.fallow.tasks.task import FallowTask
from trivet.robots.panda import PADS
from trivet.tasks.world import robot_parts


class Recording:
    def __init__(self, world: StationWorld, task: FallowTask) -> None:
        self._world, self._task = world, task
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._contacts: list[tuple[int, int, int, float]] = []
        self.steps = -1
        self.images: dict[str, bytes] = {}

    def add_row(self) -> SceneState:
        """Record the start of the episode, or the end of a step."""
        world, arm, task = self._world, self._world.robot, self._task
        self.steps += 1
        scene_state = SceneState(world.data.qpos.copy(), np.array(task.appearance()))
        on_robot_n = [force for part in robot_parts(world) for force in world.pressing_on(part).values()]
        row = {
            "qpos": scene_state.qpos,
            "qvel": world.data.qvel.copy(),
            "appearance": scene_state.appearance,
            "joint_targets": arm.targets.joints_rad.copy(),
            "ee_pose": arm.world_from_grip.xyz_xyzw,
            "gripper_open": arm.opening,
            "tracking_error_m": arm.tracking_error_m,
            "contact_force_n": max(on_robot_n, default=0.0),
            "pad_force_n": [world.pressing_on(task.carried.name).get(pad, 0.0) for pad in PADS],
        }
        for name, value in (row | task.row()).items():
            self._columns[name].append(value)
        self._contacts += [(self.steps, *pair, force) for pair, force in world.forces_n.items()]
        return scene_state

    def series(self) -> dict[str, NDArray[Any]]:
        columns = {name: np.array(values, dtype=np.float64) for name, values in self._columns.items()}
        return columns | {"contacts": np.array(self._contacts).reshape(-1, 4)}
