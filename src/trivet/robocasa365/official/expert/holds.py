"""Proposes where to take hold of a part or an object, from its collision shapes. The planner tries what will fit."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from trivet.robocasa365.official.expert.shapes import Solid
from trivet.robocasa365.official.expert.twin import Twin
from trivet.robocasa365.official.things import OfficialItem, find_mechanism, handle_geoms, solid_geoms
from trivet.robocasa365.official.world import OfficialWorld
from trivet.sim.pose import Array, Pose
from trivet.skills.manipulation.picking import WIDEST_GRIP_M, GraspCandidate
from trivet.skills.manipulator import StuckError
from trivet.tasks.things import Handle, Mechanism

_UP = np.array([0, 0, 1.0])
_SURFACE_POINTS, _TRIES = 10_000, 12
_PAD_M = 0.008
"""Half the width of a finger's pad, which should lie wholly on what it grips."""


class PartHolds:
    """For one mechanism. Call it with the planner's exploration, which widens the search from the part's own handle."""

    def __init__(
        self,
        mechanism: Mechanism,
        goal: float,
        fixture: Pose,
        pushing: float,
        twin: Twin,
        rng: np.random.Generator,
    ) -> None:
        """It is a part of the fixture at that pose. `pushing` is the share of the holds that are spots to push on."""
        self._name, self._goal, self._pushing = mechanism.name, goal, pushing
        self._front, self._middle = -fixture.rotation[:, 1], fixture.position
        self._twin, self._world, self._rng, self._seen = twin, twin.official, rng, object()

    def __call__(self, exploration: float) -> Mechanism:
        if self._seen is not self._world.measured:
            self._look()
        if self._rng.random() < self._pushing:
            return replace(self._part, handle=self._spot(exploration))
        for _ in range(_TRIES):
            is_anywhere = len(self._handles) == len(self._shapes) or self._rng.random() < 0.05 + 0.3 * exploration
            if pinch := self._pinch(self._shapes if is_anywhere else self._handles, exploration):
                return replace(self._part, handle=pinch)
        return self._part

    def _look(self) -> None:
        world = self._world
        self._seen, self._part = world.measured, find_mechanism(self._name, world)
        self._shapes = [Solid.of(geom, world) for geom in solid_geoms(self._name, world)]
        self._handles = [Solid.of(geom, world) for geom in handle_geoms(self._name, world)]
        self._pose = world.pose(self._name)
        self._axis, self._anchor = self._pose.rotation @ self._part.axis, self._pose.apply(self._part.anchor)
        counts = (_SURFACE_POINTS * _shares(self._shapes)).astype(int) + 1
        faces = [shape.surface(count, self._rng) for shape, count in zip(self._shapes, counts, strict=True)]
        points, normals = (np.concatenate(each) for each in zip(*faces, strict=True))
        motions = self._motion(points)
        # A fingertip would slide off a face that is too far from square to its way.
        is_square = (normals * motions).sum(axis=1) < -0.6 * np.linalg.norm(motions, axis=1)
        outside = (points + 0.008 * normals)[is_square]
        self._spots = points[is_square][~np.any([shape.contains(outside) for shape in self._shapes], axis=0)]
        self._spots_worth = self._worth_m(self._spots)

    def _motion(self, points: Array) -> Array:
        """Of points of the part, for each unit that its joint moves toward the goal."""
        motions = np.cross(self._axis, points - self._anchor) if self._part.turns else self._axis + 0 * points
        return motions * math.copysign(1, self._goal - self._part.start)

    def _worth_m(self, points: Array) -> Array:
        """The leverage on a hinge, or how far forward and up they are on a slide."""
        return np.linalg.norm(self._motion(points), axis=1) if self._part.turns else points @ (self._front + _UP / 2)

    def _best(self, worth_m: Array, exploration: float) -> int:
        spread_m = 0.003 + self._rng.exponential(0.005 + 0.02 * exploration)
        return int(np.argmax(worth_m + self._rng.gumbel(0, spread_m, len(worth_m))))

    def _spot(self, exploration: float) -> Handle:
        if not len(self._spots):
            raise StuckError(f"found nowhere to push the {self._name}")
        for _ in range(_TRIES):  # Most are hemmed in, which one ray shows sooner than the planner would.
            point = self._spots[self._best(self._spots_worth, exploration)]
            along = _unit(self._motion(point))
            pointing = self._pointing(point, along, exploration)
            if self._twin.is_clear(point - 0.02 * along, -pointing, 0.2):
                break
        return self._handle(point, along, -pointing, thickness_m=0.0, is_round=False)

    def _pointing(self, point: Array, along: Array, exploration: float) -> Array:
        rng = self._rng
        if along @ self._front > 0.5:  # It is hooked from above.
            pointing = -self._front - _UP * rng.uniform(0.4, 2)
        else:
            inward = -self._front if rng.random() < 0.6 else _unit((self._middle - point) * (1, 1, 0))
            pointing = (
                along * rng.uniform(0, 1.5) * (along[2] < 0.5) + inward * rng.random() - _UP * rng.uniform(0, 0.6) ** 2
            )
        pointing = _unit(_unit(pointing) + rng.normal(0, 0.1 + 0.4 * exploration * rng.random(), 3))
        pointing[2] = min(pointing[2], rng.uniform(-0.3, 0.15))  # The wrist has no room to point the hand up.
        return _unit(pointing)

    def _pinch(self, shapes: list[Solid], exploration: float) -> Handle | None:
        rng, part = self._rng, self._part
        chosen = [shapes[index] for index in rng.choice(len(shapes), size=12, p=_shares(shapes))]
        points = np.array(
            [each.pose.apply((each.halves_m - _PAD_M).clip(0) * rng.uniform(-1, 1, 3)) for each in chosen]
        )
        best = self._best(self._worth_m(points), exploration)
        shape, point = chosen[best], points[best]
        is_knob = part.turns and math.hypot(*self._motion(shape.pose.position)) < 0.015
        if is_knob:
            outward = self._axis * math.copysign(1, self._axis @ (self._front + _UP))
        else:
            front = self._pose.rotation @ part.world_from_rest.rotation.T @ self._front  # It swings with a door.
            rise_rad = rng.uniform(0, 1.6) * (exploration * rng.integers(2) if shapes is self._handles else 1)
            outward = _unit(front * math.cos(rise_rad) + _UP * math.sin(rise_rad) + rng.normal(0, 0.2 * exploration, 3))
        across = shape.pose.rotation[:, rng.integers(3)]
        if shape.is_cylinder:
            length = shape.pose.rotation[:, 2]
            across = _unit(
                np.cross(
                    length, outward if abs(length @ outward) < 0.8 else _UP + rng.normal(0, 1, 3) * exploration + 1e-3
                )
            )
        if abs(across @ outward) > 0.6 or 2 * shape.reach_m(across) > WIDEST_GRIP_M:
            return None
        outward = _unit(outward - across * (across @ outward))
        point = shape.pose.position if is_knob else point - across * ((point - shape.pose.position) @ across)
        ahead_m, behind_m = shape.exit_m(point, outward), shape.exit_m(point, -outward)
        depth_m = min(rng.uniform(0.016, 0.026), ahead_m + behind_m)
        # Deep is firm, but the ridge of a knob may be little deeper than the fingertips reach.
        depth_m *= 1 - rng.random() * (1.1 if is_knob else 0.8 * exploration * rng.integers(2))
        position = point + outward * (ahead_m - depth_m)
        if not self._twin.is_clear(position + outward * (depth_m + 0.001), outward, 0.15):
            return None
        is_bar = part.turns and not is_knob and ahead_m + behind_m < 3.4 * shape.reach_m(across)
        return self._handle(position, across, outward, 2 * shape.reach_m(across), is_round=bool(is_bar))

    def _handle(self, position: Array, across: Array, outward: Array, thickness_m: float, is_round: bool) -> Handle:
        local = self._pose.inverse()
        across, outward = local.rotation @ across, local.rotation @ outward
        return Handle(tuple(local.apply(position)), tuple(across), tuple(outward), thickness_m, is_round)


def item_holds(item: OfficialItem, world: OfficialWorld) -> list[GraspCandidate]:
    """From above, across the whole of it or across any one shape, such as a wall or a knob."""
    body, holds = world.pose(item.name), []
    box = Solid(body.advanced(item.bounds_m.mean(axis=0)), item.size_m / 2)
    for shape in [box, *(Solid.of(geom, world) for geom in solid_geoms(item.name, world))]:
        for across in shape.pose.rotation.T:
            if abs(across[2]) < 0.3 and 2 * shape.reach_m(across) < WIDEST_GRIP_M:
                height_m = shape.reach_m(_UP)
                grip = Pose.from_axes(shape.pose.position + _UP * max(height_m - 0.018, 0), across, -_UP)
                slide_m = max(shape.reach_m(grip.rotation[:, 0]) - 0.015, 0)
                # A slice that stands in a toaster may show little more than its top edge.
                width_m = 2 * shape.reach_m(across)
                leeway_m = 0.021 if height_m > 2 * width_m else min(0.007, height_m / 2)
                holds.append(GraspCandidate(body.inverse() @ grip, width_m, leeway_m, (-slide_m, slide_m)))
    if not holds:
        raise StuckError(f"found no way to grip the {item.name}")
    return holds


def _shares(shapes: list[Solid]) -> Array:
    """By area, or a rack's many small tines would crowd out its walls."""
    halves_m = np.array([shape.halves_m for shape in shapes])
    areas = (halves_m * np.roll(halves_m, 1, axis=1)).sum(axis=1)
    return np.asarray(areas / areas.sum())


def _unit(vector: Array) -> Array:
    return vector / math.hypot(*vector)
