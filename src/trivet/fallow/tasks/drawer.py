"""Take the jar out of the drawer, and shut the drawer again."""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.contract.environment import Stage
from trivet.fallow.station.kitchen import DRAWER, DRAWER_LEFT_M, WORKTOP, on_worktop
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.measurements import Between
from trivet.tasks.conditions.objects import BorneBy
from trivet.tasks.conditions.tracking import Condition

ITEM = LooseObject(
    "item", "jam", on_worktop(0.545, DRAWER_LEFT_M + 0.04, -0.163), yaw_rad=0.0, leeway_m=((-0.03, 0.02), (-0.09, 0.09))
)


class DrawerTask(FallowTask):
    name = "drawer"
    wordings = (
        "Open the drawer, put the jar on the worktop, and close the drawer.",
        "Pull out the drawer, set the jar on the counter, and push the drawer shut.",
        "Could you get the jar out of the drawer and onto the worktop? Close the drawer afterwards.",
        "I need the jar that is in the drawer. It should be on the worktop, with the drawer closed again.",
    )
    work_area_m = (-0.62, -0.16)
    objects = (ITEM,)
    controls = (DRAWER,)
    stages = (Stage(name="opened_drawer"), *FallowTask.stages, Stage(name="closed_drawer"))

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        self.widest_m = 0.0
        return {}

    def step(self) -> list[str]:
        self.widest_m = max(self.widest_m, self.world.joint(DRAWER))
        return []

    def placement(self) -> Condition:
        return BorneBy(self.carried, WORKTOP)

    def further_conditions(self, placed: Condition) -> dict[str, Condition]:
        return {
            "opened_drawer": Between(lambda: self.widest_m, least=THRESHOLDS.drawer_open_m),
            "closed_drawer": All(placed, Between(lambda: self.world.joint(DRAWER), most=THRESHOLDS.drawer_shut_m)),
        }

    def state(self) -> dict[str, Any]:
        return super().state() | {"drawer_m": self.world.joint(DRAWER), "widest_m": self.widest_m}

    def row(self) -> dict[str, Any]:
        return {"drawer_m": self.world.joint(DRAWER)}
