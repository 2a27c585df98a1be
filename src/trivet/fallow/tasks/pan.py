"""Move the hot pan from the hob to the trivet."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.hot_pan import HotPan, PanContacts
from trivet.fallow.station.appliances import HOB, HOB_HEIGHT_M, add_hob
from trivet.fallow.station.kitchen import on_worktop
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.parts import Scene
from trivet.robots.panda import ROOT
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.measurements import Between
from trivet.tasks.conditions.tracking import Condition
from trivet.tasks.world import robot_parts

_HANDLE = "pan_handle"
_HOB_AT_M = (0.68, 0.18)
PAN = LooseObject("pan", "pan", on_worktop(*_HOB_AT_M, HOB_HEIGHT_M), leeway_m=((-0.06, 0.04), (-0.05, 0.05)))
TRIVET = LooseObject("trivet", "trivet", on_worktop(0.66, -0.2))


class PanTask(FallowTask):
    name = "pan"
    wordings = (
        "Move the hot pan from the hob onto the trivet.",
        "Transfer the heated skillet on the stove to the pot stand.",
        "Could you give the trivet the hot pan that is on the hob?",
        "I have finished cooking. The hot pan on the hob should be on the trivet.",
    )
    work_area_m = (-0.38, 0.38)
    objects = (PAN, TRIVET)
    fixtures = (HOB,)
    geoms = (_HANDLE,)

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        add_hob(scene, on_worktop(*_HOB_AT_M))
        super().furnish(scene)

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        self.heat = HotPan(self.world.model.body(PAN.name).mass[0])
        return {}

    def step(self) -> list[str]:
        forces = self.world.pressing_on(PAN.name)
        by_robot = sum(forces.get(part, 0.0) for part in robot_parts(self.world))
        by_trivet = forces.get(TRIVET.name, 0.0)
        on_handle = self.world.contacts.normal_force_n(_HANDLE, ROOT) if by_robot else 0.0
        by_others = sum(forces.values()) - by_robot - by_trivet
        self.heat.step(PanContacts(on_handle, by_robot - on_handle, by_trivet, by_others), STEP_SECONDS)
        return []

    def placement(self) -> Condition:
        return All(self.upright_on(TRIVET.name), Between(self._offset_m, most=THRESHOLDS.pan_offset_m))

    def state(self) -> dict[str, Any]:
        return super().state() | {"offset_m": self._offset_m(), "heat": self.heat.state()}

    def row(self) -> dict[str, Any]:
        return {"temperature_c": self.heat.temperatures_c}

    def _offset_m(self) -> float:
        return math.hypot(*self.position_on(TRIVET.name)[:2])
