"""Proposes where to take hold of a part or an object, from its collision shapes. The planner tries what will fit."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from trivet.robocasa365.official.things import OfficialItem, find_mechanism, handle_geoms, solid_geoms
from trivet.robocasa365.official.world import OfficialWorld
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulation.picking import GraspCandidate
from trivet.skills.manipulator import StuckError
from trivet.tasks.things import Handle, Mechanism

_WIDEST_M = 0.071
_UP = np.array([0, 0, 1.0])
_CYLINDER, _MESH, _BOX = (int(getattr(mujoco.mjtGeom, f"mjGEOM_{name}")) for name in ("CYLINDER", "MESH", "BOX"))


@dataclass(frozen=True, eq=False)
class _Shape:
    """A geom's bounding box, in the world."""

    pose: Pose
    halves_m: Array
    kind: int
    size: Array

    @classmethod
    def of(cls, geom: int, world: OfficialWorld) -> _Shape:
        box, kind, size = (world.tree.arrays[f"geom_{field}"][geom] for field in ("aabb", "type", "size"))
        return cls(
            world.geom_pose(geom).advanced(box[:3]), box[3:], *((_BOX, box[3:]) if kind == _MESH else (kind, size))
        )

    def reach_m(self, direction: Array) -> float:
        """From its middle, along a unit vector."""
        local = direction @ self.pose.rotation
        if self.kind == _CYLINDER:
            return float(math.hypot(*local[:2]) * self.halves_m[0] + abs(local[2]) * self.halves_m[2])
        return float(np.abs(local) @ self.halves_m)

    def depth_m(self, origin: Array, direction: Array) -> float:
        """How far a ray goes before it meets the shape."""
        distance_m = mujoco.mju_rayGeom(
            self.pose.position, self.pose.rotation.ravel(), self.size, origin, direction, self.kind
        )
        return distance_m if distance_m >= 0 else math.inf


class PartHolds:
    """For one mechanism. Call it with the planner's exploration, which widens the search from the part's own handle."""

    def __init__(
        self,
        mechanism: Mechanism,
        goal: float,
        front: Array,
        pushing: float,
        world: OfficialWorld,
        rng: np.random.Generator,
    ) -> None:
        """`front` points out of its fixture. `pushing` is the share of the holds that are spots to push on."""
        self._name, self._goal, self._front, self._pushing = mechanism.name, goal, front, pushing
        self._world, self._rng, self._seen = world, rng, object()

    def __call__(self, exploration: float) -> Mechanism:
        if self._seen is not self._world.measured:
            self._look()
        if self._rng.random() < self._pushing:
            return replace(self._part, handle=self._spot(exploration))
        is_anywhere = self._rng.random() < 0.3 * exploration
        pinches = (self._pinch(self._shapes if is_anywhere else self._handles, exploration) for _ in range(20))
        return replace(self._part, handle=next(filter(None, pinches), None) or self._spot(exploration))

    def _look(self) -> None:
        world = self._world
        self._seen, self._part = world.measured, find_mechanism(self._name, world)
        self._shapes = [_Shape.of(geom, world) for geom in solid_geoms(self._name, world)]
        self._handles = [_Shape.of(geom, world) for geom in handle_geoms(self._name, world)]
        self._pose = world.pose(self._name)
        self._axis, self._anchor = self._pose.rotation @ self._part.axis, self._pose.apply(self._part.anchor)

    def _motion(self, point: Array) -> Array:
        """Of a point of the part, for each unit that its joint moves toward the goal."""
        motion = np.cross(self._axis, point - self._anchor) if self._part.turns else self._axis
        return motion * math.copysign(1, self._goal - self._part.start)

    def _point_in(self, shapes: list[_Shape], draws: int) -> tuple[_Shape, Array]:
        """The best of so many, which is the one with most leverage on a hinge, or the most forward on a slide."""
        chosen = [shapes[index] for index in self._rng.integers(len(shapes), size=draws)]
        points = [shape.pose.apply(shape.halves_m * self._rng.uniform(-0.7, 0.7, 3)) for shape in chosen]
        worth = [math.hypot(*self._motion(point)) if self._part.turns else point @ self._front for point in points]
        return chosen[np.argmax(worth)], points[np.argmax(worth)]

    def _spot(self, exploration: float) -> Handle:
        rng = self._rng
        _, point = self._point_in(self._shapes, draws=int(rng.integers(2, 10)))
        along = _unit(self._motion(point))
        behind = point - 0.5 * along
        surface = behind + along * min(0.5, *(shape.depth_m(behind, along) for shape in self._shapes))
        side = self._front * rng.random() + _UP * rng.random() + rng.normal(0, 0.3 + 0.4 * exploration, 3)
        # A hand cannot point up, so it lifts with the side of its fingers.
        lean = rng.uniform(0, 1.5 + 2 * exploration) + 4 * max(along[2], 0) * rng.random()
        return self._handle(
            surface, along, _unit(side - along * (side @ along)) * lean, thickness_m=0.0, is_round=False
        )

    def _pinch(self, shapes: list[_Shape], exploration: float) -> Handle | None:
        rng, part = self._rng, self._part
        shape, point = self._point_in(shapes, draws=int(rng.integers(1, 6)))
        is_knob = part.turns and math.hypot(*self._motion(shape.pose.position)) < 0.015
        if is_knob:
            outward = self._axis * math.copysign(1, self._axis @ (self._front + _UP))
        else:
            front = self._pose.rotation @ part.world_from_rest.rotation.T @ self._front  # It swings with a door.
            outward = _unit(
                front + _UP * exploration * rng.exponential(1) * rng.integers(2) + rng.normal(0, 0.3 * exploration, 3)
            )
        across = shape.pose.rotation[:, rng.integers(3)]
        if shape.kind == _CYLINDER:
            length = shape.pose.rotation[:, 2]
            across = _unit(
                np.cross(
                    length, outward if abs(length @ outward) < 0.8 else _UP + rng.normal(0, 1, 3) * exploration + 1e-3
                )
            )
        if abs(across @ outward) > 0.6 or 2 * shape.reach_m(across) > _WIDEST_M:
            return None
        outward = _unit(outward - across * (across @ outward))
        sideways = np.cross(across, outward)
        slide_m = 0.0 if is_knob or shape.reach_m(sideways) < 0.025 else (point - shape.pose.position) @ sideways
        reach_m = shape.reach_m(outward)
        depth_m = min(reach_m * rng.uniform(0.5, 1.1), rng.uniform(0.008, 0.02))
        position = shape.pose.position + sideways * slide_m + outward * (reach_m - depth_m)
        return self._handle(position, across, outward, 2 * shape.reach_m(across), is_round=not is_knob and part.turns)

    def _handle(self, position: Array, across: Array, outward: Array, thickness_m: float, is_round: bool) -> Handle:
        local = self._pose.inverse()
        across, outward = local.rotation @ across, local.rotation @ outward
        return Handle(tuple(local.apply(position)), tuple(across), tuple(outward), thickness_m, is_round)


def item_holds(item: OfficialItem, world: OfficialWorld) -> list[GraspCandidate]:
    """From above, across the whole of it or across any one shape, such as a wall or a knob."""
    body, holds = world.pose(item.name), []
    box = _Shape(body.advanced(item.bounds_m.mean(axis=0)), item.size_m / 2, _BOX, item.size_m / 2)
    for shape in [box, *(_Shape.of(geom, world) for geom in solid_geoms(item.name, world))]:
        for across in shape.pose.rotation.T:
            if abs(across[2]) < 0.3 and 2 * shape.reach_m(across) < _WIDEST_M:
                height_m = shape.reach_m(_UP)
                grip = Pose.from_axes(shape.pose.position + _UP * max(height_m - 0.018, 0), across, -_UP)
                holds.append(GraspCandidate(body.inverse() @ grip, 2 * shape.reach_m(across), min(0.007, height_m / 2)))
    if not holds:
        raise StuckError(f"found no way to grip the {item.name}")
    return holds


def _unit(vector: Array) -> Array:
    return vector / math.hypot(*vector)
