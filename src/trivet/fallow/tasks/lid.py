"""Put the lid on the saucepan."""

from __future__ import annotations

import math
from typing import Any

from trivet.fallow.station.kitchen import on_worktop
from trivet.fallow.tasks.task import FallowTask, LooseObject
from trivet.fallow.thresholds import THRESHOLDS

LID = LooseObject("lid", "saucepan_lid", on_worktop(0.56, -0.17))
SAUCEPAN = LooseObject("saucepan", "saucepan", on_worktop(0.59, 0.13), yaw_rad=math.radians(110))


class LidTask(FallowTask):
    name = "lid"
    instruction = "Put the lid on the saucepan."
    objects = (LID, SAUCEPAN)

    def placed(self) -> bool:
        if not self.stands_upright_on(SAUCEPAN.name):
            return False
        offset_m, gap_m = self._seating()
        return offset_m <= THRESHOLDS.lid_offset_m and abs(gap_m) <= THRESHOLDS.lid_gap_m

    def state(self) -> dict[str, Any]:
        offset_m, gap_m = self._seating()
        return super().state() | {"offset_m": offset_m, "gap_m": gap_m}

    def _seating(self) -> tuple[float, float]:
        x, y, z = self.position_on(SAUCEPAN.name).tolist()
        return math.hypot(x, y), z - SAUCEPAN.cavity.rim_m
