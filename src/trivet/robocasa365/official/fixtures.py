"""RoboCasa's fixtures, with the parts that the rules name. Each is found by the name that RoboCasa's own code uses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from trivet.kitchen import controls
from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.fixtures.stove import Burner
from trivet.kitchen.geometry.regions import Box, Region
from trivet.robocasa365.conditions.appliances import BURNER_ORDER
from trivet.robocasa365.official.things import find_mechanism
from trivet.robocasa365.official.world import OfficialWorld
from trivet.sim.pose import Array, Pose
from trivet.tasks.things import Mechanism
from trivet.tasks.world import World

Facts = Mapping[str, Any]
"""One of the fixtures of `child.description.describe`."""


class OfficialFixture:
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        self.facts, self._world = facts, world
        self.name: str = facts["name"]
        self.pose = Pose.at(facts["position"], facts["yaw"])
        """Its front faces -y."""
        self.interiors = {name: Region("world", _box(points)) for name, points in facts["interiors"].items()}
        self.memory: dict[str, Any] = {}
        """Its latches. Trivet works them by its own rules, and never reads RoboCasa's."""

    @property
    def doors(self) -> list[Mechanism]:
        return [find_mechanism(joint, self._world) for joint in self.facts["doors"]]

    @property
    def regions(self) -> list[Region]:
        return list(self.interiors.values())

    def has_joint(self, name: str) -> bool:
        return f"{self.name}_{name}" in self._world.tree.joints

    def mechanism(self, joint: str) -> Mechanism:
        return find_mechanism(f"{self.name}_{joint}", self._world)

    def button(self, geom: str) -> Button:
        """It is measured from its middle."""
        name = f"{self.name}_{geom}"
        middle = self._world.geom_pose(self._world.tree.geom_ids[name]).position
        return Button(name, Pose(middle, self.pose.rotation), self.name)

    def update(self, world: World) -> None:
        """Called after each control step."""

    def effects(self, world: World) -> set[str]:
        """What is switched on."""
        return {self.name} if self.memory.get("on") else set()


class OfficialDrawer(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.runner, self.full_pull_m = self.mechanism("slidejoint"), -0.55 * facts["size"][1]


class OfficialSink(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.lever, self.spout = self.mechanism("handle_joint"), self.mechanism("spout_joint")

    def outlet(self, world: World) -> Array:
        stream, tree = f"{self.name}_water", self._world.tree
        return np.add(self._world.site_position(stream), (0, 0, tree.arrays["site_size"][tree.sites[stream], 1]))

    def effects(self, world: World) -> set[str]:
        return {f"{self.name}_water"} if controls.water_runs(self.lever, world) else set()


class OfficialStove(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.burner_at = {}
        """By RoboCasa's name for the place."""
        for label in BURNER_ORDER:
            place = label.replace("centre", "center").replace(" ", "_")
            flame = f"{self.name}_burner_on_{place}"
            if flame in world.tree.sites and self.has_joint(f"knob_{place}_joint"):
                pose = Pose(world.site_position(flame), self.pose.rotation)
                self.burner_at[place] = Burner(label, pose, self.mechanism(f"knob_{place}_joint"), flame)
        self.burners = list(self.burner_at.values())

    def effects(self, world: World) -> set[str]:
        return {f"{self.name} {burner.label} flame" for burner in self.burners if burner.lit(world)}


class OfficialMicrowave(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        (self.door,), self.cavity = self.doors, self.interiors["tray"]
        self.start, self._stop = self.button("start_button"), self.button("stop_button")
        self.memory = {"on": False}

    def update(self, world: World) -> None:
        self.memory["on"] = controls.microwave_runs(self.memory["on"], self.door, self.start, self._stop, world)


class OfficialCoffeeMachine(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.cup_spot = Pose(world.site_position(f"{self.name}_receptacle_place_site"), self.pose.rotation)
        names = [world.tree.geom_names[geom] for geom in np.flatnonzero(world.tree.geoms(self.name))]
        self.buttons = [self.button(name.removeprefix(f"{self.name}_")) for name in names if "start_button" in name]
        self.memory = {"on": False}

    def update(self, world: World) -> None:
        self.memory["on"] |= controls.is_pressed(self.buttons, world)


class OfficialKettle(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.switch, self.memory = self.mechanism("switch_joint"), {"on": False, "steps": 0}

    def update(self, world: World) -> None:
        steps = controls.kettle_steps(self.memory["steps"], self.switch, world)
        self.memory = {"on": controls.is_in_cycle(steps), "steps": steps}


class OfficialToaster(OfficialFixture):
    """One lever, and its pair of slots."""

    def __init__(self, facts: Facts, world: OfficialWorld, pair: int) -> None:
        super().__init__(facts, world)
        self.lever, self.memory = find_mechanism(facts["levers"][pair], world), {"on": False, "steps": 0}
        side = ("sideL", "sideR")[pair] if facts["levers"][1:] else ""
        names = [world.tree.geom_names[geom] for geom in np.flatnonzero(world.tree.geoms(self.name))]
        self.slot_floors = [name for name in names if name.endswith("_floor") and side in name]

    def update(self, world: World) -> None:
        steps = controls.toaster_steps(self.memory["steps"], self.lever, world)
        self.memory = {"on": controls.is_in_cycle(steps), "steps": steps}


class OfficialBlender(OfficialFixture):
    def __init__(self, facts: Facts, world: OfficialWorld) -> None:
        super().__init__(facts, world)
        self.lid_name, self.seat = facts["lid"], Pose(np.array(facts["seat"]), self.pose.rotation)


def _box(points: Array) -> Box:
    corner, (along, across, up) = points[0], points[1:] - points[0]
    width, depth, height = np.linalg.norm([along, across, up], axis=1)
    return Box(Pose.from_axes(corner + (along + across) / 2, across, up), (width, depth, height))
