"""A body on one joint, such as a door, a drawer or a knob, and where a hand takes hold of it."""

from __future__ import annotations

from dataclasses import dataclass

from trivet.sim.pose import Array, Pose, rotation_about
from trivet.sim.world import MujocoWorld

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Handle:
    """In its mechanism's frame."""

    position: Vector
    across: Vector
    """The direction in which fingers close on it."""
    outward: Vector = (0.0, -1.0, 0.0)
    """The side from which a hand comes."""
    thickness_m: float = 0.012
    round: bool = True
    """Whether it can turn between the fingers, as a bar does."""


@dataclass(eq=False)
class Mechanism:
    name: str
    """Of both the body and its joint."""
    turns: bool
    axis: Array
    limits: tuple[float, float]
    world_from_rest: Pose
    """Where the body is when the joint is at 0."""
    handle: Handle
    start: float = 0.0
    """The joint's position when the episode begins."""

    def position_at(self, fraction: float) -> float:
        low, high = self.limits
        return low + fraction * (high - low)

    def fraction_at(self, position: float) -> float:
        low, high = self.limits
        return (position - low) / (high - low)

    def fraction(self, world: MujocoWorld) -> float:
        """How far it is across its range: 0 for shut, 1 for fully open."""
        return self.fraction_at(world.joint(self.name))

    def pose_at(self, position: float) -> Pose:
        rest = self.world_from_rest
        if self.turns:
            return Pose(rest.position, rest.rotation @ rotation_about(self.axis * position))
        return rest.advanced(self.axis * position)
