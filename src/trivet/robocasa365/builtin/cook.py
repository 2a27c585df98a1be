"""The expert: the general skills, applied to a kitchen's items and fixtures."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from trivet.contract.benchmark import Expert
from trivet.contract.environment import Outcome, Verdict
from trivet.contract.values import Action
from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.furnishing import Item
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.regions import Box
from trivet.kitchen.style import choose
from trivet.robocasa365.builtin.conditions import Away, Condition, Open, Shut, position_of
from trivet.robocasa365.builtin.episode import KitchenEpisode
from trivet.sim.mechanisms import Mechanism
from trivet.sim.pose import Array, Pose
from trivet.skills import carrying, working
from trivet.skills.pilot import Motion
from trivet.skills.worker import StuckError, Worker

Place = Callable[[float], Pose]
"""Proposes a point for the middle of an item's underside. Its argument, from 0 to 1, is how far it may stray."""


def expert_for(episode: KitchenEpisode) -> Expert:
    motion = Cook(episode).solve()

    def next_action() -> Action | Verdict:
        try:
            return Action(next(motion))
        except StuckError as error:
            return Verdict(outcome=Outcome.POLICY_FAILURE, reason="incomplete", detail=f"The expert {error}.")

    return next_action


class Cook:
    def __init__(self, episode: KitchenEpisode) -> None:
        self._goal, self.world, self.rng = episode.goal, episode.world, episode.id.generator("expert")
        self._kitchen = episode.kitchen
        self.worker = Worker(episode.world, episode.robot, self.rng)

    def solve(self) -> Motion[None]:
        """The episode ends at its first success, so to reach the end of this is to have failed."""
        for _ in range(2):
            yield from self._goal.solve(self)
            if rules := [condition for condition in self._goal.success if isinstance(condition, Away)]:
                points = [position_of(rule.thing, self.world) for rule in rules]
                yield from self.worker.keep_away(points, max(rule.distance_m for rule in rules))
            yield from self.worker.pilot.wait(10)
        raise StuckError("did every step, but the task was not done")

    def move(self, item: Item, place: Place, until: Condition, *, level: bool = True) -> Motion[None]:
        """It is set down the right way up or, if not `level`, tilted as it is now."""

        def destination(whim: float, body_pointing: Array) -> Pose:
            now, spot = self.world.pose(item.name), place(whim)
            attitude = Pose.at((0, 0, 0), now.yaw_rad) if level else Pose(np.zeros(3), now.rotation)
            turn_rad = self.rng.uniform(-math.pi, math.pi) * min(0.1 + 5 * whim, 1)
            x, y, _ = attitude.apply(body_pointing)
            if math.hypot(x, y) > 0.4 and self.rng.random() < 0.85:  # A tilted hand comes in from the front.
                front = self._kitchen.unit_at(spot.position).pose
                turn_rad = front.yaw_rad + math.pi / 2 - math.atan2(y, x) + self.rng.normal(0, 0.3 + 0.6 * whim)
            attitude = attitude.turned((0, 0, turn_rad))
            lowest = (0, 0, item.box_at(attitude).corners[:, 2].min())
            return attitude.shifted(spot.position - (attitude.apply(item.shape.base_m) if level else lowest))

        if not until.holds(self.world):
            yield from carrying.move(
                self.worker, carrying.Parcel(item.name, _holds(item.shape)), destination, self._check(until)
            )

    def at(self, pose: Pose, leeway_m: float = 0.0) -> Place:
        """Or up to `leeway_m` in front of it."""
        return lambda whim: pose.advanced((0, -leeway_m * whim, 0))

    def in_middle_of(self, receptacle: Item) -> Place:
        def place(whim: float) -> Pose:
            floor = receptacle.floor_at(self.world.pose(receptacle.name))
            return floor.shifted((*self.rng.uniform(-0.015, 0.015, 2) * whim, 0))

        return place

    def near_origin_of(self, pan: Item) -> Place:
        """A long handle pulls the origin that success is measured from well off the middle of the floor."""

        def place(whim: float) -> Pose:
            pose = self.world.pose(pan.name)
            floor = pan.floor_at(pose)
            toward = (pose.position - floor.position) * (1, 1, 0)
            return floor.shifted(toward * max(1 - self.rng.uniform(0.03, 0.04 + 0.02 * whim) / math.hypot(*toward), 0))

        return place

    def within(self, boxes: Sequence[Box], item: Item) -> Place:
        """Toward the front of one of them, and not overhanging it."""
        size = item.shape.size_m

        def place(whim: float) -> Pose:
            box = choose(self.rng, boxes)
            spare = np.maximum(np.array(box.size[:2]) / 2 - size[:2].max() / 2 - 0.02, 0)
            return box.pose.advanced((*spare * self.rng.uniform(-1, (1, whim - 0.5)), 0))

        return place

    def open(self, doors: Sequence[Mechanism], fraction: float = 0.93) -> Motion[None]:
        for door in doors:
            yield from self.operate(door, door.position_at((1 + fraction) / 2), Open([door], fraction))

    def shut(self, doors: Sequence[Mechanism]) -> Motion[None]:
        for door in doors:
            yield from self.operate(door, door.position_at(0), Shut([door], 0.004))

    def operate(self, mechanism: Mechanism, position: float, until: Condition) -> Motion[None]:
        return working.operate(self.worker, mechanism, position, self._check(until))

    def push_home(self, lever: Mechanism, until: Condition) -> Motion[None]:
        return working.push(self.worker, lever, lever.position_at(1), self._check(until))

    def press(self, button: Button, until: Condition) -> Motion[None]:
        face = button.world_from_face
        return working.press(self.worker, button.geom, face.position, face.rotation[:, 1], self._check(until))

    def _check(self, condition: Condition) -> Callable[[], bool]:
        return functools.partial(condition.holds, self.world)


def _holds(shape: KitchenObject) -> list[carrying.Hold]:
    """Its own grasps, then those that follow from its symmetry about the upright axis."""
    width, depth, height = shape.size_m
    is_centred = math.hypot(*shape.base_m[:2]) < 0.002
    turns = 4 if is_centred and abs(width - depth) < 0.03 * width else 2
    holds = []
    for turn, grasp in itertools.product(range(turns), shape.grasps):
        if turn == 0 or turns > 2 or (is_centred and abs(grasp.approach[2]) < 0.1):
            pose = Pose.from_axes(grasp.position_m, grasp.closing_axis, grasp.approach)
            leeway_m = np.clip(height / 2 - grasp.position_m[2] - 0.011, 0, 0.013) if shape.cavity else 0.0
            holds.append(carrying.Hold(Pose.at((0, 0, 0), turn * math.tau / turns) @ pose, grasp.width_m, leeway_m))
    return holds
