"""Take the jar out of the drawer, and shut the drawer again."""

from __future__ import annotations

from typing import Any

import numpy as np

from trivet.fallow.carrying import Happening
from trivet.fallow.station.kitchen import DRAWER, DRAWER_LEFT_M, WORKTOP, on_worktop
from trivet.fallow.tasks.task import FallowTask, LooseObject
from trivet.fallow.thresholds import THRESHOLDS

ITEM = LooseObject("item", "jam", on_worktop(0.545, DRAWER_LEFT_M + 0.04, -0.163), yaw_rad=0.0)


class DrawerTask(FallowTask):
    name = "drawer"
    instruction = "Open the drawer, put the jar on the worktop, and close the drawer."
    objects = (ITEM,)
    stages = ("opened_drawer", "reached", "grasped", "lifted", "placed", "rested", "closed_drawer")

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        self.widest_m = 0.0
        return {}

    def step(self) -> list[Happening]:
        self.widest_m = max(self.widest_m, self.rig.joint(DRAWER))
        return []

    def placed(self) -> bool:
        return self.rig.supports_of(ITEM.name) == {WORKTOP}

    def checks(self) -> dict[str, bool]:
        checks = super().checks()
        return checks | {
            "opened_drawer": self.widest_m >= THRESHOLDS.drawer_open_m,
            "closed_drawer": checks["placed"] and self.rig.joint(DRAWER) <= THRESHOLDS.drawer_shut_m,
        }

    def state(self) -> dict[str, Any]:
        return super().state() | {"drawer_m": self.rig.joint(DRAWER), "widest_m": self.widest_m}

    def row(self) -> dict[str, Any]:
        return {"drawer_m": self.rig.joint(DRAWER)}
