"""What each task declares."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import mujoco
import numpy as np

from trivet.contract.environment import Verdict
from trivet.fallow.carrying import Carrying, Happening
from trivet.fallow.physics.estimates import estimate
from trivet.fallow.rig import Rig
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.objects.catalogue import make_object
from trivet.kitchen.objects.cavity import Cavity
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Array

OBJECT_FRICTION = estimate("objects", "friction", 0.6, "1", "Of every loose object, on anything but the pads")


@dataclass(frozen=True, eq=False)
class LooseObject:
    """A free body, and where it stands before any variation. By default its handle points at the robot."""

    name: str
    category: str
    position_m: Array
    yaw_rad: float = math.pi

    @property
    def design(self) -> KitchenObject:
        return make_object(self.category)

    @property
    def cavity(self) -> Cavity:
        assert self.design.cavity, f"A {self.category} is not a vessel."
        return self.design.cavity


class FallowTask(ABC):
    """The rules of one task on one rig. An episode succeeds when all of its `checks` hold at once."""

    name: ClassVar[str]
    instruction: str
    objects: ClassVar[tuple[LooseObject, ...]]
    """The first is the one to be carried."""
    fixtures: ClassVar[tuple[str, ...]] = ()
    """Bodies, besides the objects, whose contacts are told apart."""
    geoms: ClassVar[tuple[str, ...]] = ()
    """Those that the task finds by name, and that an edited stage must therefore keep."""
    stages: ClassVar[tuple[str, ...]] = ("reached", "grasped", "lifted", "placed", "rested")
    """The checks that measure progress."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.carried = rig, self.objects[0].name
        others = [each.name for each in self.objects[1:]]
        self.carrying = Carrying(rig, self.carried, self.objects[0].design.grasps[0].position_m, others)

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        """Add what the task needs to the bare station."""
        for each in cls.objects:
            for geom in each.design.add_to(scene, each.name, each.position_m, each.yaw_rad).body.geoms:
                geom.friction[0] = OBJECT_FRICTION

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        """Start the task's own models, once the objects are placed and weighed. Returns whatever was drawn."""
        return {}

    def step(self) -> list[Happening]:
        """Advance the task's own models, after the physics."""
        return []

    def unsupported(self) -> Verdict | None:
        """A simulator failure, if one of those models no longer applies."""
        return None

    @abstractmethod
    def placed(self) -> bool:
        """Whether the carried object is where it belongs, however it got there."""

    def checks(self) -> dict[str, bool]:
        carrying = self.carrying
        placed = carrying.lifted and self.placed()
        handling = {name: getattr(carrying, name) for name in ("reached", "grasped", "lifted", "released")}
        return handling | {"placed": placed, "rested": placed and carrying.rested}

    def state(self) -> dict[str, Any]:
        """The task's measurements and the state of its models, as JSON data."""
        return {"tilt_deg": self.rig.tilt_deg(self.carried)}

    def row(self) -> dict[str, Any]:
        """The task's own time series."""
        return {}

    def appearance(self) -> list[float]:
        """What a camera would show that the joints do not determine, always as the same count of numbers."""
        return []

    @classmethod  # noqa: B027
    def dress(cls, model: mujoco.MjModel, data: mujoco.MjData, appearance: Array) -> None:
        """Show an `appearance` in a copy of the scene that is posed for drawing."""

    def stands_upright_on(self, support: str) -> bool:
        """And on nothing else."""
        rig = self.rig
        return rig.supports_of(self.carried) == {support} and rig.tilt_deg(self.carried) < THRESHOLDS.upright_deg

    def position_on(self, body: str) -> Array:
        """Of the middle of the carried object's underside, in that body's frame."""
        frame = self.rig.pose(body)
        return (self.rig.pose(self.carried).position - frame.position) @ frame.rotation
