"""The motions of the tools that the expert uses."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.furnishing import Item
from trivet.robocasa365.builtin.places import Place, Places
from trivet.sim.pose import Pose
from trivet.sim.world import World
from trivet.skills.picking import forward_of
from trivet.skills.wielding import Course

_PRESS_M = 0.004


class Courses:
    def __init__(self, places: Places, world: World, rng: np.random.Generator) -> None:
        self._places, self._world, self._rng = places, world, rng

    def scrubbing(self, sponge: Item, board: Item) -> Course:
        """Along the board, across it and back."""
        start = self._places.destination(sponge, self._places.into(board, -0.07, -0.025))

        def poses(whim: float, body_from_grip: Pose) -> list[Pose]:
            first, axes = start(whim / 4, body_from_grip), self._world.pose(board.name).rotation
            steps = [(0, 0, 0), (0, 0, -_PRESS_M), (0.14, 0, -_PRESS_M), (0.14, 0.05, -_PRESS_M), (0, 0.05, -_PRESS_M)]
            return [first.shifted(axes @ step) for step in steps]

        return Course(poses, meets=(board.name,), pace=0.5)

    def rinsing(self, item: Item, sink: Sink) -> Course:
        """Into the stream from the front, at about the height of the worktop."""

        def spot(whim: float) -> Pose:
            x, y, _ = self._sink_outlet(sink)
            return sink.pose.advanced((x, y - 0.08, sink.size[2] + self._rng.uniform(-0.08, 0.02)))

        start = self._places.destination(item, Place(spot))

        def poses(whim: float, body_from_grip: Pose) -> list[Pose]:
            first = start(whim, body_from_grip)
            return [first, first.shifted(sink.pose.rotation[:, 1] * (0.08 - 0.035 * whim))]

        return Course(poses, dwell_steps=30)

    def stirring(self, tool: Item, pot: Item, foods: list[Item]) -> Course:
        """Blade down, once round the pot. It goes in wherever there is a gap."""
        rng, cavity = self._rng, pot.shape.cavity
        assert cavity

        def poses(whim: float, body_from_grip: Pose) -> list[Pose]:
            floor = pot.floor_at(self._world.pose(pot.name))
            # The blade is toward -x, and either face of it may lead.
            attitude = Pose.at((0, 0, 0)).turned((0, -math.pi / 2 + rng.uniform(-0.3, 0.3), 0))
            x, y, _ = forward_of(attitude @ body_from_grip, attitude)
            heading_rad = self._places.inward_rad(floor.position) + rng.normal(0, 0.3 + 0.5 * whim)
            attitude = attitude.turned((0, 0, heading_rad - math.atan2(y, x)))
            tip = attitude.apply((-tool.shape.size_m[0] / 2, 0, 0))
            centre = attitude.shifted(floor.position - tip * (0.8, 0.8, 1) + (0, 0, 0.012))
            radius_m = cavity.radius_m - rng.uniform(0.04, 0.055)
            angles = rng.uniform(0, math.tau) + rng.choice([-1, 1]) * np.linspace(0, math.tau, 13)
            return [centre.shifted((radius_m * math.cos(angle), radius_m * math.sin(angle), 0)) for angle in angles]

        return Course(poses, meets=tuple(food.name for food in foods))

    def tipping(self, pan: Item, plate: Item) -> Course:
        """Over the lip opposite its handle, which stays just above the plate. The fingers could not bear a roll."""
        rng, outline = self._rng, pan.shape.outline_m
        lip = np.array([outline[:, 0].min(), 0, outline[:, 2].max()])

        def poses(whim: float, body_from_grip: Pose) -> list[Pose]:
            floor = plate.floor_at(self._world.pose(plate.name))
            heading_rad = self._places.inward_rad(floor.position) + rng.uniform(-1, 1) * (0.6 + 1.6 * whim)
            level, found = Pose.at((0, 0, 0), heading_rad + math.pi), []
            x, y, z = floor.position + level.apply((0.035, 0, 0))
            for angle in np.linspace(0, rng.uniform(1.9 - 0.2 * whim, 2.0), 8):
                tipped = level.turned(level.rotation[:, 1] * -angle)
                lip_x, lip_y, _ = tipped.apply(lip)
                found.append(tipped.shifted((x - lip_x, y - lip_y, z + 0.025 - tipped.apply(outline)[:, 2].min())))
            return found

        return Course(poses, pace=0.4, dwell_steps=15)

    def _sink_outlet(self, sink: Sink) -> np.ndarray:
        return sink.pose.inverse().apply(sink.outlet(self._world))
