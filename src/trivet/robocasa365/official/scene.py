"""One official scene, in which a task finds the things that play its parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from trivet.robocasa365.official.fixtures import Facts, OfficialFixture
from trivet.robocasa365.official.scene_tree import SceneTree
from trivet.robocasa365.official.things import OfficialItem
from trivet.robocasa365.official.world import Measured, OfficialWorld
from trivet.tasks.things import Body

Kind = TypeVar("Kind", bound=OfficialFixture)


class OfficialScene:
    def __init__(self, description: Mapping[str, Any], measured: Measured) -> None:
        self.world = OfficialWorld(SceneTree(description), measured)
        loose = description["objects"] | description["lids"]
        self.items = {name: OfficialItem(name, bounds) for name, bounds in loose.items()}
        self.counters = [Body(name) for name in description["counters"]]
        self.choices: Mapping[str, Any] = description["choices"]
        """What RoboCasa's task has drawn, by the name of its attribute."""
        self.fixtures: list[OfficialFixture] = []
        """Those that have been asked for."""
        self._facts = description["fixtures"]

    def named(self, *names: str) -> list[OfficialItem]:
        return [self.items[name] for name in names]

    def fixture(self, role: str) -> OfficialFixture:
        """The one that RoboCasa's task keeps in the attribute `role`."""
        return self.appliance(role, OfficialFixture)

    def appliance(self, role: str, kind: Callable[[Facts, OfficialWorld], Kind]) -> Kind:
        self.fixtures.append(found := kind(self._facts[role], self.world))
        return found
