"""What conditions are about: bodies, loose objects, and mechanisms such as doors and knobs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

from trivet.sim.pose import Array, Pose, rotation_about
from trivet.tasks.world import World

Vector = tuple[float, float, float]


class Named(Protocol):
    """Anything in the scene."""

    @property
    def name(self) -> str:
        """What the `World` calls it."""


class Thing(Named, Protocol):
    """Anything that the robot can be asked to touch."""

    def position(self, world: World) -> Array:
        """The point that distances to it are measured from."""

    def distance_m(self, point: Array, world: World) -> float:
        """How far a hand at this point is from being able to take hold of it."""


@dataclass(frozen=True, eq=False)
class Body:
    """A thing that is measured from its body's origin."""

    name: str

    def position(self, world: World) -> Array:
        return world.pose(self.name).position

    def distance_m(self, point: Array, world: World) -> float:
        return math.dist(point, self.position(world))


class Movable(Thing, Protocol):
    """A loose object."""

    @property
    def radius_m(self) -> float:
        """How far it extends from its origin, seen from above."""

    @property
    def outline_m(self) -> Array:
        """Points in its own frame whose convex hull holds it."""


@dataclass(frozen=True)
class Handle:
    """Where a hand takes hold of a mechanism, in the mechanism's frame."""

    position: Vector
    across: Vector
    """The direction in which fingers close on it."""
    outward: Vector = (0.0, -1.0, 0.0)
    """The side from which a hand comes."""
    thickness_m: float = 0.012
    """Zero for a spot on a face, which can only be pushed."""
    round: bool = True
    """Whether it can turn between the fingers, as a bar does."""
    is_pushed: bool = False
    """Whether it is worked with closed fingertips, since it would pry a grip open."""


@dataclass(eq=False)
class Mechanism:
    """A body on one joint, such as a door, a drawer or a knob."""

    name: str
    """Of both the body and its joint."""
    turns: bool
    axis: Array
    limits: tuple[float, float]
    """Shut, and then fully open."""
    world_from_rest: Pose
    """Where the body is when the joint is at 0."""
    handle: Handle
    start: float = 0.0
    """The joint's position when the episode begins."""
    anchor: Vector = (0.0, 0.0, 0.0)
    """A point on a hinge's axis, in the body's frame."""
    shutting_handle: Handle | None = None
    """Where to push it shut, if its handle is then out of reach."""

    def position(self, world: World) -> Array:
        """Of its handle."""
        return world.pose(self.name).apply(self.handle.position)

    def distance_m(self, point: Array, world: World) -> float:
        return math.dist(point, self.position(world))

    def position_at(self, fraction: float) -> float:
        low, high = self.limits
        return low + fraction * (high - low)

    def fraction_at(self, position: float) -> float:
        low, high = self.limits
        return (position - low) / (high - low)

    def fraction(self, world: World) -> float:
        """How far it is across its range: 0 for shut, 1 for fully open."""
        return self.fraction_at(world.joint(self.name))

    def pose_at(self, position: float) -> Pose:
        rest = self.world_from_rest
        if self.turns:
            rotation = rest.rotation @ rotation_about(self.axis * position)
            return Pose(rest.position + (rest.rotation - rotation) @ self.anchor, rotation)
        return rest.advanced(self.axis * position)
