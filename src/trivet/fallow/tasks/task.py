"""What each task declares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import mujoco
import numpy as np

from trivet.contract.environment import Stage, StageKind, Verdict
from trivet.fallow.contract import STEP_SECONDS
from trivet.fallow.physics.estimates import estimate
from trivet.fallow.station.world import StationWorld
from trivet.fallow.tasks.loose_objects import CarriedObject, LooseObject
from trivet.fallow.thresholds import THRESHOLDS
from trivet.kitchen.parts import Scene
from trivet.sim.pose import Array
from trivet.tasks.conditions.logic import All, Either
from trivet.tasks.conditions.memory import Ever, Lifted, Steadily
from trivet.tasks.conditions.objects import AtRest, BorneBy, Level
from trivet.tasks.conditions.robot import LetGo, Pinched, Reached
from trivet.tasks.conditions.tracking import Condition, ask
from trivet.tasks.goal import Goal
from trivet.tasks.things import Body, Named

OBJECT_FRICTION = estimate("objects", "friction", 0.6, "1", "Of every loose object, on anything but the pads")


REACHED, GRASPED, LIFTED, PLACED = (
    Stage(name="reached", kind=StageKind.REACH),
    Stage(name="grasped", kind=StageKind.GRASP),
    Stage(name="lifted", kind=StageKind.LIFT),
    Stage(name="placed", kind=StageKind.PLACE),
)
RESTED = Stage(name="rested")
_REACHED_M = 0.04


def at_rest(item: Named) -> Condition:
    return AtRest(item, THRESHOLDS.rest_speed_m_s, THRESHOLDS.rest_spin_rad_s)


class FallowTask(ABC):
    """One task on one station: its objects, its models of heat, water and controls, and its goal."""

    name: ClassVar[str]
    wordings: ClassVar[tuple[str, str, str, str]]
    """The instruction, and its paraphrases: in other words, as a request, and as a wish."""
    work_area_m: ClassVar[tuple[float, float]]
    """The stretch of the worktop, to the robot's left, that no distractor may stand on."""
    starting_joints: ClassVar[Mapping[str, float]] = {}
    objects: ClassVar[tuple[LooseObject, ...]]
    """The first is the one to be carried."""
    fixtures: ClassVar[tuple[str, ...]] = ()
    """Bodies, besides the objects, whose contacts are told apart."""
    geoms: ClassVar[tuple[str, ...]] = ()
    """Those that the task finds by name, and that an edited stage must therefore keep."""
    controls: ClassVar[tuple[str, ...]] = ()
    """The parts, besides the carried object, that the robot is meant to touch."""
    stages: ClassVar[tuple[Stage, ...]] = (REACHED, GRASPED, LIFTED, PLACED, RESTED)
    """Each is named after the condition that completes it."""

    def __init__(self, world: StationWorld) -> None:
        self.world, self.carried = world, CarriedObject(self.objects[0], world)

    def instruction(self, wording: int = 0) -> str:
        return self.wordings[wording]

    @classmethod
    def furnish(cls, scene: Scene) -> None:
        """Add what the task needs to the bare station."""
        for each in cls.objects:
            for geom in each.design.add_to(scene, each.name, each.position_m, each.yaw_rad).body.geoms:
                geom.friction[0] = OBJECT_FRICTION

    def reset(self, rng: np.random.Generator) -> dict[str, Any]:
        """Start the task's own models, once the objects are placed and weighed. Returns whatever was drawn."""
        return {}

    def step(self) -> list[str]:
        """Advance the task's own models, after the physics. Returns how any appliance has changed."""
        return []

    def unsupported(self) -> Verdict | None:
        """A simulator failure, if one of those models no longer applies."""
        return None

    def goal(self) -> Goal[Any]:
        """With fresh conditions, for an episode that has just been reset."""
        item, limits = self.carried, THRESHOLDS
        self._held = Pinched(item, limits.pad_force_n)
        self._lifted = Lifted(item, self._held, limits.lift_m)
        released = All(self._lifted, LetGo(item))
        self._resting = Steadily(released, at_rest(item), steps=round(limits.rest_seconds / STEP_SECONDS))
        placed = All(self._lifted, self.placement())
        self.conditions: dict[str, Condition] = {
            "reached": Ever(Either(self._held, Reached([item], _REACHED_M))),
            "grasped": Ever(self._held),
            "lifted": self._lifted,
            "released": released,
            "placed": placed,
            "rested": All(placed, self._resting),
            **self.further_conditions(placed),
        }
        return Goal(
            self.instruction(),
            handled=[item, *map(Body, self.controls)],
            success=list(self.conditions.values()),
            stages=[self.conditions[stage.name] for stage in self.stages],
        )

    @abstractmethod
    def placement(self) -> Condition:
        """The carried object is where it belongs, however it got there."""

    def further_conditions(self, placed: Condition) -> dict[str, Condition]:
        """What success needs besides the carrying, by name."""
        return {}

    def checks(self) -> dict[str, bool]:
        """Which of the conditions hold."""
        return {name: ask(condition, self.world) for name, condition in self.conditions.items()}

    def carrying_state(self) -> dict[str, Any]:
        """What the conditions that all tasks share have measured, as JSON data."""
        return {
            **{name: ask(self.conditions[name], self.world) for name in ("reached", "grasped", "lifted")},
            "held": self._held.holds(self.world),
            "rise_m": self._lifted.memory["rise_m"],
            "seconds_at_rest": self._resting.memory["steps"] * STEP_SECONDS,
        }

    def state(self) -> dict[str, Any]:
        """The task's measurements and the state of its models, as JSON data."""
        return {"tilt_deg": self.world.pose(self.carried.name).tilt_deg}

    def row(self) -> dict[str, Any]:
        """The task's own time series."""
        return {}

    def appearance(self) -> list[float]:
        """What a camera would show that the joints do not determine, always as the same count of numbers."""
        return []

    @classmethod  # noqa: B027
    def dress(cls, model: mujoco.MjModel, data: mujoco.MjData, appearance: Array) -> None:
        """Show an `appearance` in a copy of the scene that is posed for drawing."""

    def upright_on(self, support: str, *, alone: bool = True) -> Condition:
        return All(BorneBy(self.carried, support, alone), Level(self.carried, THRESHOLDS.upright_deg))

    def position_on(self, body: str) -> Array:
        """Of the middle of the carried object's underside, in that body's frame."""
        frame = self.world.pose(body)
        return (self.carried.position(self.world) - frame.position) @ frame.rotation
