"""All that the task model may know of a simulation. No policy ever sees it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

from trivet.sim.pose import Pose


class Manipulator(Protocol):
    """A robot with a parallel gripper. The three names divide it into parts, as `World.pressing_on` takes them."""

    @property
    def root(self) -> str:
        """The body that the robot hangs from. As a part, it is all of the robot but the hand."""

    @property
    def hand(self) -> str: ...

    @property
    def fingers(self) -> tuple[str, str]:
        """What must touch an object for it to be gripped."""

    @property
    def world_from_grip(self) -> Pose:
        """The pose of the point between the fingertips."""

    @property
    def half_opening_m(self) -> float:
        """How far each finger is from the middle."""

    @property
    def commanded_half_opening_m(self) -> float: ...


class World(Protocol):
    """A simulation as it stands at the end of a control step. Things are named by their body or their shape."""

    @property
    def robot(self) -> Manipulator: ...

    def pose(self, body: str) -> Pose: ...

    def speeds(self, free_body: str) -> tuple[float, float]:
        """Its linear speed in m/s and its angular speed in rad/s."""

    def joint(self, name: str) -> float:
        """A hinge's angle in radians, or a slide's travel in metres."""

    def touching(self, first: str, second: str) -> bool:
        """Whether the two are in contact, with or without force. A body includes all that hangs from it."""

    def pressing_on(self, part: str) -> Mapping[str, float]:
        """The normal force in newtons that each other part exerts on this one. Every shape belongs to one part."""


def robot_parts(world: World) -> tuple[str, ...]:
    return world.robot.root, world.robot.hand, *world.robot.fingers


def supports_of(part: str, world: World) -> set[str]:
    """All that presses on the part, but for the robot."""
    return set(world.pressing_on(part)).difference(robot_parts(world))
