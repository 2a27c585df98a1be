"""Load the oven, shut it, set it and switch it on."""

from __future__ import annotations

import math
from typing import Any

import mujoco
import numpy as np

from trivet.contract.environment import Stage
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.oven import Oven, dial_angle_rad
from trivet.fallow.station import appliances
from trivet.fallow.station.appliances import BUTTON, DIAL, DOOR, OVEN, RACK
from trivet.fallow.station.kitchen import on_worktop
from trivet.fallow.station.world import StationWorld
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Array
from trivet.tasks.conditions.measurements import Between, IsTrue
from trivet.tasks.conditions.tracking import Condition

DISH = LooseObject("dish", "oven_dish", on_worktop(0.62, -0.28), yaw_rad=math.radians(156))
ASKED_SETTINGS_C = (150, 175, 200, 225)


class OvenTask(FallowTask):
    name = "oven"
    wordings = (
        "Put the dish on the oven's rack, close the door, set the dial to {} degrees and switch the oven on.",
        "Place the baking dish on the oven's shelf, shut the door, turn the knob to {} degrees and power it up.",
        "Could you switch the oven on at {} degrees, once the dish is on its rack and its door is closed?",
        "It is time to bake. The dish should be on the oven's rack, with the door closed and it on at {} degrees.",
    )
    work_area_m = (-0.46, 0.62)
    starting_joints = appliances.STARTING_JOINTS
    objects = (DISH,)
    fixtures = (OVEN, RACK, DOOR, DIAL, BUTTON)
    geoms = (appliances.POWER_LAMP, appliances.ELEMENT_GLOW)
    controls = (DOOR, DIAL, BUTTON)
    stages = (*FallowTask.stages, *(Stage(name=name) for name in ("closed_door", "set_dial", "powered", "heating")))

    def __init__(self, world: StationWorld) -> None:
        super().__init__(world)
        self.oven = Oven(world.model, world.data, DIAL, BUTTON, DOOR)

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        appliances.add_oven(scene, on_worktop(0.72, 0.12))
        super().furnish(scene)

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        for joint, position in self.starting_joints.items():
            self.world.data.joint(joint).qpos = position
        self.oven.reset()
        self.asked_c = int(rng.choice(ASKED_SETTINGS_C))
        return {"setting_c": self.asked_c}

    def instruction(self, wording: int = 0) -> str:
        return super().instruction(wording).format(self.asked_c)

    def step(self) -> list[str]:
        return list(self.oven.step(STEP_SECONDS))

    def placement(self) -> Condition:
        return self.upright_on(RACK, alone=False)  # It may touch a wall as well.

    def further_conditions(self, placed: Condition) -> dict[str, Condition]:
        return {
            "closed_door": Between(lambda: math.degrees(self.oven.door_rad), most=THRESHOLDS.door_shut_deg),
            "set_dial": Between(lambda: abs(self._dial_error_deg()), most=THRESHOLDS.dial_error_deg),
            "powered": IsTrue(lambda: self.oven.powered),
            "heating": IsTrue(lambda: self.oven.heater_on),
        }

    def state(self) -> dict[str, Any]:
        controls = {"door_deg": math.degrees(self.oven.door_rad), "dial_error_deg": self._dial_error_deg()}
        return super().state() | controls | {"oven": self.oven.state()}

    def row(self) -> dict[str, Any]:
        return {"oven_temperature_c": self.oven.cavity_c}

    def appearance(self) -> list[float]:
        return [float(self.oven.powered), float(self.oven.heater_on)]

    @classmethod
    def dress(cls, model: mujoco.MjModel, data: mujoco.MjData, appearance: Array) -> None:
        for name, lit in zip(cls.geoms, appearance, strict=True):
            model.geom(name).rgba = 1.0, 0.35, 0.08, lit

    def _dial_error_deg(self) -> float:
        return math.degrees(self.oven.dial_rad - dial_angle_rad(self.asked_c))
