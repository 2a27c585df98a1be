"""Put the lid on the saucepan."""

from __future__ import annotations

import math
from typing import Any

from trivet.fallow.station.kitchen import on_worktop
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.measurements import Between
from trivet.tasks.conditions.tracking import Condition

LID = LooseObject("lid", "saucepan_lid", on_worktop(0.56, -0.17))
SAUCEPAN = LooseObject("saucepan", "saucepan", on_worktop(0.59, 0.13), yaw_rad=math.radians(110))


class LidTask(FallowTask):
    name = "lid"
    wordings = (
        "Put the lid on the saucepan.",
        "Set the cover onto the pot.",
        "Could you cover the saucepan with its lid?",
        "The steam is getting out, so the saucepan's lid needs to be on.",
    )
    work_area_m = (-0.32, 0.38)
    objects = (LID, SAUCEPAN)

    def placement(self) -> Condition:
        return All(
            self.upright_on(SAUCEPAN.name),
            Between(lambda: self._seating()[0], most=THRESHOLDS.lid_offset_m),
            Between(lambda: abs(self._seating()[1]), most=THRESHOLDS.lid_gap_m),
        )

    def state(self) -> dict[str, Any]:
        offset_m, gap_m = self._seating()
        return super().state() | {"offset_m": offset_m, "gap_m": gap_m}

    def _seating(self) -> tuple[float, float]:
        """How far the lid is from the saucepan's axis, and how far above its rim."""
        x, y, z = self.position_on(SAUCEPAN.name).tolist()
        return math.hypot(x, y), z - SAUCEPAN.cavity.rim_m
