"""What the experts of both simulators do alike: follow a goal's plan, work doors, and get the hand clear."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from trivet.contract.environment import Outcome, Verdict
from trivet.contract.errors import UsageError
from trivet.contract.values import Action
from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.robocasa365.conditions.appliances import PulledOut
from trivet.robocasa365.conditions.things import Sliding
from trivet.robots.panda import FINGER_TRAVEL_M
from trivet.sim.pose import Array
from trivet.skills.manipulation import articulation
from trivet.skills.manipulator import MobileManipulator, StuckError
from trivet.skills.path_follower import Motion
from trivet.tasks.arguments import checked, described
from trivet.tasks.conditions.mechanisms import Open, Shut
from trivet.tasks.conditions.robot import Away
from trivet.tasks.conditions.tracking import Condition, ask
from trivet.tasks.goal import Goal
from trivet.tasks.things import Mechanism, Thing
from trivet.tasks.world import World, robot_parts

_HAND_ROOM_M = 0.11
"""Between the edge of the worktop and what is taken from a drawer, less the depth of the drawer's handle."""


class ScriptedExpert(ABC):
    def __init__(self, world: World, manipulator: MobileManipulator) -> None:
        self.world, self.manipulator = world, manipulator

    @abstractmethod
    def operate(self, mechanism: Mechanism, position: float, until: Condition) -> Motion[None]:
        """Take the mechanism toward a position of its joint, until the condition holds."""

    def actions(self, goal: Goal[Self]) -> Iterator[Action | Verdict]:
        """Those for a whole episode. It ends at its first success, so to reach the end of them is to have failed."""
        if goal.solve is None:
            raise UsageError("This task's goal has no `solve`, so it has no expert. Add one, or give --policy.")
        try:
            yield from map(Action, self._attempts(goal, goal.solve))
        except StuckError as error:
            yield Verdict(outcome=Outcome.POLICY_FAILURE, reason="incomplete", detail=f"The expert {error}.")

    def actions_from_here(self, goal: Goal[Self]) -> Iterator[Action | Verdict]:
        """Those for the rest of an episode that another policy has begun."""
        manipulator, robot = self.manipulator, self.world.robot
        if robot.commanded_half_opening_m < FINGER_TRAVEL_M:
            manipulator.follower.finger_m = 0.0
        loose = [thing.name for thing in goal.handled if not isinstance(thing, Mechanism | Button | Fixture)]
        is_carrying = any(
            self.world.touching(finger, name) and manipulator.holds(name) for name in loose for finger in robot.fingers
        )
        if not is_carrying and any(map(self.world.pressing_on, robot_parts(self.world))):
            # Nothing can be planned from a posture that is in collision.
            yield from map(Action, manipulator.free_hand())
        yield from self.actions(goal)

    @checked
    def in_turn(self, *steps: Motion[None]) -> Motion[None]:
        """Do the motions one after another."""
        for step in steps:
            yield from step

    @checked
    def wait(self, steps: int, until: Condition) -> Motion[None]:
        """Hold still for so many steps, or until the condition holds."""
        return self.manipulator.follower.wait(steps, self._check(until))

    @checked
    def open(self, doors: Sequence[Mechanism], fraction: float = 0.93) -> Motion[None]:
        """Open a fixture, or each door or drawer, at least this far across its range."""
        for door in doors:
            yield from self.operate(door, door.position_at((1 + fraction) / 2), Open([door], fraction))

    @checked
    def shut(self, doors: Sequence[Mechanism]) -> Motion[None]:
        """Shut a fixture, or each door, drawer or lever."""
        for door in doors:
            yield from self.operate(door, door.position_at(0), Shut([door], 0.004))

    @checked
    def pull_out(self, drawer: Sliding) -> Motion[None]:
        """Pull the drawer out as far as counts as open."""
        return self.operate(drawer.runner, drawer.full_pull_m, PulledOut(drawer))

    @checked
    def uncover(self, item: Thing, drawer: Sliding) -> Motion[None]:
        """Pull the drawer out until a hand has room to take the item from it."""
        runner = drawer.runner
        way_out = runner.pose_at(runner.position_at(1)).position - runner.world_from_rest.position
        travel_m = math.hypot(*way_out)
        behind_handle_m = float((runner.position(self.world) - item.position(self.world)) @ way_out) / travel_m
        fraction = min((behind_handle_m + _HAND_ROOM_M) / travel_m, 0.95)
        yield from self.operate(runner, runner.position_at(fraction + 0.04), Open([runner], fraction))

    @checked
    def press(self, button: Button, until: Condition) -> Motion[None]:
        """Press the button until the condition holds."""
        face = button.world_from_face
        return articulation.press(
            self.manipulator, button.panel, face.position, face.rotation[:, 1], self._check(until)
        )

    def _attempts(self, goal: Goal[Self], solve: Callable[[Self], Iterator[Array]]) -> Motion[None]:
        for _ in range(2):
            if not isinstance(plan := solve(self), Iterator):
                raise UsageError(
                    f"A goal's `solve` must return one motion, and this one returned {described(plan)}. "
                    "Join several with cook.in_turn(first, second)."
                )
            yield from plan
            if rules := [condition for condition in goal.success if isinstance(condition, Away)]:
                points = [rule.thing.position(self.world) for rule in rules]
                yield from self.manipulator.keep_away(points, max(rule.distance_m for rule in rules))
            yield from self.manipulator.follower.wait(10)
        unmet = [type(each).__name__ for each in goal.success if not ask(each, self.world)]
        raise StuckError("did every step, but the task was not done" + f" (unmet: {', '.join(unmet)})" * bool(unmet))

    def _check(self, condition: Condition) -> Callable[[], bool]:
        return functools.partial(ask, condition, self.world)
