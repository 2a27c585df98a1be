"""Whether a kitchen's objects are inside its cabinets, appliances and vessels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trivet.kitchen.geometry.regions import Region
from trivet.robocasa365.conditions.things import Boxed
from trivet.tasks.world import World


@dataclass(frozen=True)
class Inside:
    """Every corner of the object's bounding box is in one region.

    The official test has a slack of 0.05 divided by the length of the region's edge. `exactly` allows 2 cm instead.
    """

    item: Boxed
    regions: Sequence[Region]
    exactly: bool = False

    def holds(self, world: World) -> bool:
        corners = self.item.box_at(world.pose(self.item.name)).corners
        for region in self.regions:
            box = region.placed(world.pose(region.body))
            size = np.array(box.size)
            slack_m = 0.02 if self.exactly else 0.05 / size
            if (np.abs((corners - box.centre) @ box.pose.rotation) <= size / 2 + slack_m).all():
                return True
        return False


@dataclass(frozen=True)
class Shelved:
    """The object is `Inside` the space above one of a fridge's shelves, with its origin in the lower 90%."""

    item: Boxed
    shelves: Sequence[Region]

    def holds(self, world: World) -> bool:
        z = self.item.position(world)[2]
        boxes = {shelf: shelf.placed(world.pose(shelf.body)) for shelf in self.shelves}
        level = [shelf for shelf, box in boxes.items() if 0 <= z - box.pose.position[2] <= 0.9 * box.size[2]]
        return Inside(self.item, level).holds(world)


@dataclass(frozen=True)
class Contained:
    """The object's middle is over the receptacle's mouth, and some of it is below the rim."""

    item: Boxed
    receptacle: Boxed

    def holds(self, world: World) -> bool:
        return self.receptacle.contains(self.item, world)
