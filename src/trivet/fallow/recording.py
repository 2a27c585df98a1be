"""The time series and events of one episode."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.environment import Event, EventKind
from trivet.fallow.carrying import Happening
from trivet.fallow.rig import ROBOT_PARTS, Rig
from trivet.fallow.sensors.state_renderer import SceneState
from trivet.fallow.tasks.task import FallowTask
from trivet.robots.panda import PADS


class Recording:
    def __init__(self, rig: Rig, task: FallowTask) -> None:
        self._rig, self._task = rig, task
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._contacts: list[tuple[int, int, int, float]] = []
        self.steps = -1
        self.events: list[Event] = []
        self.stages_done: list[str] = []
        self.images: dict[str, bytes] = {}

    def add_row(self, happenings: Iterable[Happening], checks: dict[str, bool]) -> SceneState:
        """Record the start of the episode, or the end of a step."""
        rig, arm, task = self._rig, self._rig.arm, self._task
        self.steps += 1
        new_stages = [stage for stage in task.stages if checks[stage] and stage not in self.stages_done]
        self.stages_done += new_stages
        for kind, subject in (*happenings, *((EventKind.STAGE, stage) for stage in new_stages)):
            self.events.append(Event(step=self.steps, kind=kind, subject=subject))

        scene_state = SceneState(rig.data.qpos.copy(), np.array(task.appearance()))
        on_robot_n = [force for part in ROBOT_PARTS for force in rig.pressing_on(part).values()]
        row = {
            "qpos": scene_state.qpos,
            "qvel": rig.data.qvel.copy(),
            "appearance": scene_state.appearance,
            "joint_targets": arm.targets.joints_rad.copy(),
            "ee_pose": arm.world_from_tool.xyz_xyzw,
            "gripper_open": arm.opening,
            "tracking_error_m": arm.tracking_error_m,
            "contact_force_n": max(on_robot_n, default=0.0),
            "pad_force_n": [rig.pressing_on(task.carried).get(pad, 0.0) for pad in PADS],
        }
        for name, value in (row | task.row()).items():
            self._columns[name].append(value)
        self._contacts += [(self.steps, *pair, force) for pair, force in rig.forces_n.items()]
        return scene_state

    def series(self) -> dict[str, NDArray[Any]]:
        columns = {name: np.array(values, dtype=np.float64) for name, values in self._columns.items()}
        return columns | {"contacts": np.array(self._contacts).reshape(-1, 4)}
