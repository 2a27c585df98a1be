"""Pour a measure of water from the jug into the crock."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

from trivet.contract.environment import Outcome, Verdict
from trivet.fallow.carrying import Happening
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.rig import Rig
from trivet.fallow.station import water
from trivet.fallow.station.kitchen import WORKTOP, on_worktop
from trivet.fallow.tasks.task import FallowTask, LooseObject
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Array

JUG = LooseObject("jug", "jug", on_worktop(0.64, -0.17))
RECEIVER = LooseObject("receiver", "crock", on_worktop(0.66, 0.08))
FILL_KG = (0.3, 0.4)
WATER_C = (15.0, 85.0)


class PourTask(FallowTask):
    name = "pour"
    instruction = "Pour 200 grams of water from the jug into the crock, then put the jug down."
    objects = (JUG, RECEIVER)
    geoms = (*water.STREAM, "jug_water", "receiver_water")
    stages = ("reached", "grasped", "lifted", "poured", "placed", "rested")

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.pouring = Pouring(rig.model, rig.data, JUG.name, JUG.cavity, RECEIVER.name, RECEIVER.cavity)

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        super().furnish(scene)
        water.add_water(scene, JUG.name, RECEIVER.name)

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        fill_kg, water_c = rng.uniform(*FILL_KG), rng.uniform(*WATER_C)
        self.pouring.reset(fill_kg, water_c, *(self.rig.model.body(each.name).mass[0] for each in self.objects))
        return {"fill_kg": fill_kg, "water_c": water_c}

    def step(self) -> list[Happening]:
        self.pouring.step(STEP_SECONDS)
        return []

    def unsupported(self) -> Verdict | None:
        if self.pouring.unsupported is None:
            return None
        return Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason="unsupported_liquid", detail=self.pouring.unsupported)

    def placed(self) -> bool:
        return self.stands_upright_on(WORKTOP)

    def checks(self) -> dict[str, bool]:
        pouring = self.pouring
        right_amount = THRESHOLDS.least_water_g <= 1000 * pouring.delivered_kg <= THRESHOLDS.most_water_g
        little_spilled = 1000 * pouring.spilled_kg <= THRESHOLDS.most_spilled_g
        # A pour that overshoots passes through the right amount, so the stage waits for the stream to stop.
        poured = right_amount and little_spilled and not pouring.packets
        return super().checks() | {"right_amount": right_amount, "little_spilled": little_spilled, "poured": poured}

    def state(self) -> dict[str, Any]:
        return super().state() | {"water": self.pouring.state()}

    def row(self) -> dict[str, Any]:
        pouring = self.pouring
        places_kg = pouring.jug.water_kg, pouring.in_flight_kg, pouring.delivered_kg, pouring.spilled_kg
        return {"water_g": [1000 * mass_kg for mass_kg in places_kg]}

    def appearance(self) -> list[float]:
        return [self.pouring.jug.water_kg, self.pouring.delivered_kg, *water.describe_stream(self.pouring.packets)]

    @classmethod
    def dress(cls, model: mujoco.MjModel, data: mujoco.MjData, appearance: Array) -> None:
        for vessel, water_kg in zip(cls.objects, appearance[:2], strict=True):
            water.show_surface(model, data, vessel.name, vessel.cavity, water_kg)
        water.show_stream(model, data, appearance[2:])
