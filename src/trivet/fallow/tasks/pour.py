"""Pour a measure of water from the jug into the crock."""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np

from trivet.contract.environment import Outcome, Stage, Verdict
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.station import water
from trivet.fallow.station.kitchen import WORKTOP, on_worktop
from trivet.fallow.station.world import StationWorld
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import GRASPED, LIFTED, PLACED, REACHED, RESTED, FallowTask
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Array
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.measurements import Between, IsTrue
from trivet.tasks.conditions.tracking import Condition

JUG = LooseObject("jug", "jug", on_worktop(0.64, -0.17))
RECEIVER = LooseObject("receiver", "crock", on_worktop(0.66, 0.08))
FILL_KG = (0.3, 0.4)
WATER_C = (15.0, 85.0)


class PourTask(FallowTask):
    name = "pour"
    wordings = (
        "Pour 200 grams of water from the jug into the crock, then put the jug down.",
        "Tip 200 grams of water out of the pitcher into the pot, then set the pitcher down.",
        "Could you put the jug down again, after pouring 200 grams of its water into the crock?",
        "My recipe needs 200 grams of the jug's water in the crock, and the jug should end up standing again.",
    )
    work_area_m = (-0.36, 0.26)
    objects = (JUG, RECEIVER)
    geoms = (*water.STREAM, "jug_water", "receiver_water")
    stages = (REACHED, GRASPED, LIFTED, Stage(name="poured"), PLACED, RESTED)

    def __init__(self, world: StationWorld) -> None:
        super().__init__(world)
        self.pouring = Pouring(world.model, world.data, JUG.name, JUG.cavity, RECEIVER.name, RECEIVER.cavity)

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        super().furnish(scene)
        water.add_water(scene, JUG.name, RECEIVER.name)

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        fill_kg, water_c = rng.uniform(*FILL_KG), rng.uniform(*WATER_C)
        self.pouring.reset(fill_kg, water_c, *(self.world.model.body(each.name).mass[0] for each in self.objects))
        return {"fill_kg": fill_kg, "water_c": water_c}

    def step(self) -> list[str]:
        self.pouring.step(STEP_SECONDS)
        return []

    def unsupported(self) -> Verdict | None:
        if self.pouring.unsupported is None:
            return None
        return Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason="unsupported_liquid", detail=self.pouring.unsupported)

    def placement(self) -> Condition:
        return self.upright_on(WORKTOP)

    def further_conditions(self, placed: Condition) -> dict[str, Condition]:
        pouring = self.pouring
        right_amount = Between(lambda: 1000 * pouring.delivered_kg, THRESHOLDS.least_water_g, THRESHOLDS.most_water_g)
        little_spilled = Between(lambda: 1000 * pouring.spilled_kg, most=THRESHOLDS.most_spilled_g)
        # A pour that overshoots passes through the right amount, so the stage waits for the stream to stop.
        poured = All(right_amount, little_spilled, IsTrue(lambda: not pouring.packets))
        return {"right_amount": right_amount, "little_spilled": little_spilled, "poured": poured}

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
