"""Where the expert may set an item down, and which way round."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.fixtures.counters import Counter
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.expert.grasps import is_long, stands
from trivet.sim.pose import Array, Pose, turn_between
from trivet.skills.manipulation.picking import forward_of
from trivet.skills.manipulation.placing import Destination
from trivet.tasks.arguments import checked
from trivet.tasks.world import World

_EDGE_M = 0.012


@dataclass(frozen=True)
class Place:
    spot: Callable[[float], Pose]
    """Proposes a point for the middle of an item's underside. Its argument, from 0 to 1, is how far it may stray."""
    lengthwise: bool = False
    """Whether a long item is to lie along the spot's x axis."""
    on_end: bool = False
    bounds: Sequence[Box] = ()
    """If there are any, the item is moved in until it does not overhang the nearest."""


class Places:
    def __init__(self, kitchen: Kitchen, world: World, rng: np.random.Generator) -> None:
        self._kitchen, self._world, self._rng = kitchen, world, rng

    @checked
    def at(self, pose: Pose, leeway_m: float = 0.0) -> Place:
        """Or up to `leeway_m` in front of it."""
        return Place(lambda exploration: pose.advanced((0, -leeway_m * exploration, 0)))

    @checked
    def into(self, receptacle: Item, along_m: float = 0.0, across_m: float = 0.0, *, on_end: bool = False) -> Place:
        """So far from the middle of its floor, or above that if the hand does not fit in."""
        cavity, rng = receptacle.shape.cavity, self._rng
        depth_m, stray_m = (cavity.depth_m, min(0.2 * cavity.radius_m, 0.015)) if cavity else (0.0, 0.015)
        aside = Pose.at((along_m, across_m, 0), math.atan2(along_m, -across_m))

        def spot(exploration: float) -> Pose:
            floor = receptacle.floor_at(self._world.pose(receptacle.name)) @ aside
            raised_m = depth_m * min(2 * exploration, 1) * rng.random() if depth_m > 0.03 else 0.0
            return floor.shifted((*rng.uniform(-stray_m, stray_m, 2) * exploration, raised_m))

        return Place(spot, lengthwise=bool(along_m or across_m), on_end=on_end)

    @checked
    def near_origin_of(self, pan: Item) -> Place:
        """A long handle pulls the origin that success is measured from well off the middle of the floor."""

        def spot(exploration: float) -> Pose:
            pose = self._world.pose(pan.name)
            floor = pan.floor_at(pose)
            toward = (pose.position - floor.position) * (1, 1, 0)
            return floor.shifted(
                toward * max(1 - self._rng.uniform(0.03, 0.04 + 0.02 * exploration) / math.hypot(*toward), 0)
            )

        return Place(spot)

    @checked
    def within(self, boxes: Sequence[Box]) -> Place:
        """Toward the front of one of them."""

        def spot(exploration: float) -> Pose:
            box = choose(self._rng, boxes)
            width, depth, _ = box.size
            inward_m = self._rng.uniform(0.05, 0.15 + 0.2 * exploration * self._rng.random())
            return box.pose.advanced((width * self._rng.triangular(-0.5, 0, 0.5), inward_m - depth / 2, 0))

        return Place(spot, bounds=boxes)

    @checked
    def beside(self, others: Sequence[Item], surface: Box, distances_m: tuple[float, float]) -> Place:
        """On the surface, this far from one of the others."""

        def spot(exploration: float) -> Pose:
            there = surface.pose.inverse().apply(self._world.pose(choose(self._rng, others).name).position)
            offset = Pose.at(there, self._rng.uniform(-math.pi - 0.3, 0.3)).apply(
                (self._rng.uniform(*distances_m), 0, 0)
            )
            return surface.pose.advanced((*offset[:2], 0))

        return Place(spot, bounds=[surface])

    def stopover(self, item: Item) -> Destination:
        """Any way round, on a worktop near where it starts."""
        counter = min(self._kitchen.all(Counter), key=lambda each: each.box.distance_m(item.start.position))
        top = min(map(counter.box_at_start, counter.regions), key=lambda each: each.distance_m(item.start.position))
        x, _, _ = top.pose.inverse().apply(item.start.position)

        def spot(exploration: float) -> Pose:
            return top.pose.advanced(
                (x + self._rng.uniform(-0.5, 0.5), self._rng.uniform(0.12, 0.2) - top.size[1] / 2, 0)
            )

        destination = self.destination(item, Place(spot, bounds=[top]))
        return lambda exploration, body_from_grip: destination(1.0, body_from_grip)

    def destination(self, item: Item, place: Place) -> Destination:
        # Rules measure from the origin, and a handle puts that off the middle of what stands on the place.
        anchor_m = item.shape.base_m * (0.5, 0.5, 0) if stands(item.shape) else np.zeros(3)

        def propose(exploration: float, body_from_grip: Pose) -> Pose:
            spot = place.spot(exploration)
            attitude = self._tilted(item, place, body_from_grip, exploration)
            attitude = attitude.turned((0, 0, self._turn_rad(item, attitude, body_from_grip, place, spot, exploration)))
            x, y, _ = attitude.apply(anchor_m)
            outline = attitude.apply(item.shape.outline_m)
            pose = attitude.shifted(spot.position - (x, y, outline[:, 2].min()))
            return pose.shifted(_shift_into(place.bounds, outline + pose.position)) if place.bounds else pose

        return propose

    def _tilted(self, item: Item, place: Place, body_from_grip: Pose, exploration: float) -> Pose:
        rng, now = self._rng, self._world.pose(item.name)
        upright = Pose.at((0, 0, 0), now.yaw_rad)
        if place.on_end:
            toward_tip = math.copysign(1, body_from_grip.rotation[0, 2])
            return upright.turned(upright.rotation[:, 1] * toward_tip * (math.pi / 2 - rng.uniform(0, 0.35)))
        if not stands(item.shape):
            # It may land any way up, so the hand is free to point further down, or to lean.
            attitude = Pose(np.zeros(3), now.rotation)
            grip = attitude @ body_from_grip
            if abs(grip.rotation[2, 1]) > 0.95:
                return attitude
            down = Pose.from_axes((0, 0, 0), grip.rotation[:, 1], (0, 0, -1))
            downward = turn_between(grip.rotation, down.rotation) * rng.random()
            turns = np.zeros(3), downward, grip.rotation[:, 1] * rng.uniform(-0.7, 0.7)
            return attitude.turned(turns[rng.integers(3)] * exploration)
        if item.shape.cavity and item.shape.size_m[2] < 0.5 * item.shape.size_m[1]:
            # A flat vessel can be set down on its near edge, which lowers the wrist.
            axis = np.cross(forward_of(upright @ body_from_grip, upright), (0, 0, 1))
            return upright.turned(
                axis / max(math.hypot(*axis), 0.3) * rng.uniform(0, 0.55) * exploration * rng.integers(2)
            )
        return upright

    def _turn_rad(
        self, item: Item, attitude: Pose, body_from_grip: Pose, place: Place, spot: Pose, exploration: float
    ) -> float:
        rng, forward = self._rng, forward_of(attitude @ body_from_grip, attitude)
        turn_rad = rng.uniform(-math.pi, math.pi) * min(0.1 + 5 * exploration, 1)
        if math.hypot(*forward) > 0.35 and rng.random() < 0.85:  # The hand comes in from the front.
            turn_rad = self.inward_rad(spot.position) - math.atan2(forward[1], forward[0])
            turn_rad += rng.normal(0, 0.3 + 0.6 * exploration * rng.random())
        if place.lengthwise and is_long(item.shape):
            aligned_rad = spot.yaw_rad - attitude.yaw_rad
            turn_rad = (
                aligned_rad + math.pi * round((turn_rad - aligned_rad) / math.pi) + rng.normal(0, 0.15 * exploration)
            )
        return turn_rad

    def inward_rad(self, point: Array) -> float:
        """The heading of a robot that faces the unit under a point."""
        return self._kitchen.unit_at(point).pose.yaw_rad + math.pi / 2


def _shift_into(boxes: Sequence[Box], points: Array) -> Array:
    """Level, and the least that will do. What is too big for the box is centred on it."""
    box = min(boxes, key=lambda each: each.distance_m(points[0]))
    local, reach = box.pose.inverse().apply(points)[:, :2], np.array(box.size[:2]) / 2 - _EDGE_M
    least, most = -reach - local.min(axis=0), reach - local.max(axis=0)
    return box.pose.rotation[:, :2] @ np.where(least < most, np.clip(0, least, most), (least + most) / 2)
