"""As much of an object or a fixture as the conditions need. Each simulator has its own of each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.geometry.regions import Box, Region
from trivet.sim.pose import Array, Pose
from trivet.tasks.things import Mechanism, Movable, Named, Thing
from trivet.tasks.world import World


class Boxed(Movable, Protocol):
    """A loose object that has a bounding box."""

    def box_at(self, pose: Pose) -> Box: ...

    def contains(self, other: Movable, world: World) -> bool: ...


class Switched(Protocol):
    @property
    def memory(self) -> Mapping[str, Any]:
        """It has `on`."""


class Slotted(Switched, Protocol):
    """A toaster, or the half of one that a lever works."""

    lever: Mechanism
    slot_floors: list[str]


class Sliding(Protocol):
    runner: Mechanism

    @property
    def full_pull_m(self) -> float:
        """The runner's position that counts as fully open."""


class Tap(Protocol):
    lever: Mechanism
    spout: Mechanism

    def outlet(self, world: World) -> Array:
        """The top of the stream, in the world."""


class Lidded(Protocol):
    lid_name: str
    seat: Pose
    """Of the lid's origin, when it is on."""


class Brewer(Named, Switched, Protocol):
    cup_spot: Pose


class Hob(Named, Protocol):
    @property
    def burners(self) -> Sequence[Burner]: ...


class Heater(Switched, Protocol):
    """A microwave."""

    door: Mechanism
    cavity: Region

    @property
    def start(self) -> Thing: ...
