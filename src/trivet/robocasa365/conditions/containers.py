"""Whether a kitchen's objects are inside its cabinets, appliances and vessels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.geometry.regions import Box, Region
from trivet.robocasa365.conditions.things import Boxed
from trivet.sim.pose import Array
from trivet.tasks.arguments import checked_condition
from trivet.tasks.world import World


@checked_condition
@dataclass(frozen=True)
class Inside:
    """All of the object is in the fixture, or in one of the regions, to within 2 cm."""

    item: Boxed
    regions: Sequence[Region]

    def holds(self, world: World) -> bool:
        outline = world.pose(self.item.name).apply(self.item.outline_m)
        boxes = (region.placed(world.pose(region.body)) for region in self.regions)
        return any(_holds_points(box, outline, 0.02) for box in boxes)


@checked_condition
@dataclass(frozen=True)
class BoxInside:
    """RoboCasa's test of being inside: every corner of the object's bounding box is in one region.

    Its slack is 0.05 divided by the length of the region's edge, which is half a metre above a drawer. `exactly` allows
    2 cm instead.
    """

    item: Boxed
    regions: Sequence[Region]
    exactly: bool = False

    def holds(self, world: World) -> bool:
        corners = self.item.box_at(world.pose(self.item.name)).corners
        for region in self.regions:
            box = region.placed(world.pose(region.body))
            if _holds_points(box, corners, 0.02 if self.exactly else 0.05 / np.array(box.size)):
                return True
        return False


@checked_condition
@dataclass(frozen=True)
class Shelved:
    """The object is `BoxInside` the space above one of a fridge's shelves, with its origin in the lower 90%."""

    item: Boxed
    shelves: Sequence[Region]

    def holds(self, world: World) -> bool:
        z = self.item.position(world)[2]
        boxes = {shelf: shelf.placed(world.pose(shelf.body)) for shelf in self.shelves}
        level = [shelf for shelf, box in boxes.items() if 0 <= z - box.pose.position[2] <= 0.9 * box.size[2]]
        return BoxInside(self.item, level).holds(world)


@checked_condition
@dataclass(frozen=True)
class Contained:
    """The object's middle is over the receptacle's mouth, and some of it is below the rim."""

    item: Boxed
    receptacle: Boxed

    def holds(self, world: World) -> bool:
        return self.receptacle.contains(self.item, world)


def _holds_points(box: Box, points: Array, slack_m: float | Array) -> bool:
    return bool((np.abs((points - box.centre) @ box.pose.rotation) <= np.array(box.size) / 2 + slack_m).all())
