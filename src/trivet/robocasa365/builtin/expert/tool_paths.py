"""The motions of the tools that the expert uses."""

from __future__ import annotations

import math

import numpy as np

from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.expert.places import Place, Places
from trivet.sim.pose import Pose
from trivet.skills.manipulation.tool_use import ToolPath
from trivet.tasks.arguments import checked
from trivet.tasks.world import World

_PRESS_M = 0.002


class ToolPaths:
    def __init__(self, places: Places, world: World, rng: np.random.Generator) -> None:
        self._places, self._world, self._rng = places, world, rng

    @checked
    def scrubbing(self, sponge: Item, board: Item) -> ToolPath:
        """Across the middle, at right angles to the fingers, which a drag along their slides would push open."""
        middle = self._places.destination(sponge, self._places.into(board))

        def poses(exploration: float, body_from_grip: Pose) -> list[Pose]:
            centre = middle(exploration / 4, body_from_grip)
            reach = 0.07 * np.cross((centre @ body_from_grip).rotation[:, 1], (0, 0, 1))
            return [centre.shifted(-reach), *(centre.shifted(side * reach - (0, 0, _PRESS_M)) for side in (-1, 1))]

        return ToolPath(poses, meets=(board.name,), pace=0.35)

    @checked
    def rinsing(self, item: Item, sink: Sink) -> ToolPath:
        """Into the stream from the front, at about the height of the worktop."""

        def spot(exploration: float) -> Pose:
            x, y, _ = sink.pose.inverse().apply(sink.outlet(self._world))
            return sink.pose.advanced((x, y - 0.08, sink.size[2] + self._rng.uniform(-0.13, 0.02)))

        start = self._places.destination(item, Place(spot))

        def poses(exploration: float, body_from_grip: Pose) -> list[Pose]:
            first = start(exploration, body_from_grip)
            return [first, first.shifted(sink.pose.rotation[:, 1] * (0.08 - 0.035 * exploration))]

        return ToolPath(poses, dwell_steps=30)

    @checked
    def stirring(self, tool: Item, pot: Item, first: Item, second: Item) -> ToolPath:
        """Blade down, in behind the first food, which it pushes into the second."""
        rng, world, cavity = self._rng, self._world, pot.shape.cavity
        assert cavity

        def poses(exploration: float, body_from_grip: Pose) -> list[Pose]:
            floor = pot.floor_at(world.pose(pot.name)).position
            x, y, _ = world.pose(second.name).position - world.pose(first.name).position
            sweep = Pose.at(floor, math.atan2(y, x) + rng.normal(0, 0.1 + 0.8 * exploration * rng.random()))
            pushed = (sweep.inverse() @ world.pose(first.name)).apply(first.shape.outline_m)
            aside_m = np.clip(pushed[:, 1].mean(), -0.045, 0.045)
            wall_m = math.sqrt(cavity.radius_m**2 - (abs(aside_m) + 0.035) ** 2)
            start_m = max(pushed[:, 0].min() - rng.uniform(0.008, 0.02), -wall_m)
            end_m = max(start_m + 0.04, cavity.radius_m - np.ptp(pushed[:, 0]) - second.shape.size_m[1] + 0.01)
            # The blade is toward -x, and either face of it may lead.
            attitude = Pose.at((0, 0, 0)).turned((0, rng.uniform(-0.25, 0.25) - math.pi / 2, 0))
            attitude = attitude.turned((0, 0, math.pi * rng.integers(2) + rng.normal(0, 0.4 * exploration)))
            tip = attitude.apply((-tool.shape.size_m[0] / 2, 0, 0))
            return [sweep @ attitude.shifted((x, aside_m, 0.012) - tip) for x in (start_m, min(end_m, wall_m))]

        return ToolPath(poses, meets=(first.name, second.name), pace=0.2)

    @checked
    def tipping(self, pan: Item, plate: Item) -> ToolPath:
        """Over the lip opposite its handle, which stays just above the plate. The fingers could not bear a roll."""
        rng, outline = self._rng, pan.shape.outline_m
        lip = np.array([outline[:, 0].min(), 0, outline[:, 2].max()])

        def poses(exploration: float, body_from_grip: Pose) -> list[Pose]:
            floor = plate.floor_at(self._world.pose(plate.name))
            heading_rad = self._places.inward_rad(floor.position) + rng.uniform(-1, 1) * (0.6 + 1.6 * exploration)
            level, found = Pose.at((0, 0, 0), heading_rad + math.pi), []
            x, y, z = floor.position + level.apply((0.035, 0, 0))
            for angle in np.linspace(0, rng.uniform(1.75 - 0.2 * exploration, 1.9), 8):
                tipped = level.turned(level.rotation[:, 1] * -angle)
                lip_x, lip_y, _ = tipped.apply(lip)
                found.append(tipped.shifted((x - lip_x, y - lip_y, z + 0.025 - tipped.apply(outline)[:, 2].min())))
            return found

        return ToolPath(poses, pace=0.4, dwell_steps=15)
