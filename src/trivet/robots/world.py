"""A MuJoCo scene with a Panda in it, as the task model sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import mujoco

from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.sim.contacts import Contacts
from trivet.sim.world import MujocoWorld

Panda = TypeVar("Panda")


class RobotWorld(MujocoWorld, Generic[Panda]):
    """Implements `trivet.tasks.world.World`. Call `measure_contacts` after each control step."""

    def __init__(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        robot: Panda,
        parts: Sequence[str],
        rest: str | None = None,
        contacts: Contacts | None = None,
    ) -> None:
        """A geom belongs to the last of `parts` that contains it. Any other belongs to `rest`, or else to its body."""
        super().__init__(model, data, contacts)
        self.robot = robot
        others = [rest] if rest else [model.body(index).name for index in range(model.nbody)]
        self.parts = (*others, *parts)
        self.part_of_geom = model.geom_bodyid * (rest is None)
        for index, name in enumerate(parts, start=len(others)):
            self.part_of_geom[self.contacts.geoms(name)] = index
        self.forces_n: dict[tuple[int, int], float] = {}
        """Summed normal forces in the latest physics step, by the indices of the two parts, lower first."""
        self._pressing: dict[str, dict[str, float]] = {}

    def measure_contacts(self) -> None:
        points = self.contacts.points()
        self.forces_n = forces_between(self.part_of_geom[points.geoms].tolist(), points.forces_n.tolist())
        self._pressing = forces_by_part(self.forces_n, self.parts)

    def pressing_on(self, part: str) -> Mapping[str, float]:
        """Newtons, by the other part. A sleeping body has none."""
        return self._pressing.get(part, {})


MobilePandaWorld = RobotWorld[MobilePanda]


def forces_between(pairs: Sequence[Sequence[int]], normal_n: Sequence[float]) -> dict[tuple[int, int], float]:
    """Sums the forces of contacts, each of which is between a pair of parts. The lower index comes first."""
    forces_n: dict[tuple[int, int], float] = {}
    for (first, second), force in zip(pairs, normal_n, strict=True):
        if force > 0 and first != second:
            pair = (first, second) if first < second else (second, first)
            forces_n[pair] = forces_n.get(pair, 0.0) + force
    return forces_n


def forces_by_part(forces_n: Mapping[tuple[int, int], float], parts: Sequence[str]) -> dict[str, dict[str, float]]:
    pressing: dict[str, dict[str, float]] = {}
    for (first, second), force in forces_n.items():
        pressing.setdefault(parts[first], {})[parts[second]] = force
        pressing.setdefault(parts[second], {})[parts[first]] = force
    return pressing
