"""Watches an episode for its stages, and for what goes wrong. Events explain an outcome, and never decide it."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from trivet.contract.environment import Event, EventKind, Stage
from trivet.contract.spec import Spec
from trivet.sim.pose import Array
from trivet.tasks.conditions.robot import Reached
from trivet.tasks.conditions.tracking import ask
from trivet.tasks.goal import Goal
from trivet.tasks.world import World, robot_parts


class EventThresholds(Spec):
    """The numbers that tell events apart. They depend on a suite's robot and objects, so each suite has its own."""

    grip_force_n: float
    """Both fingers press on a grasped object with more than this."""
    lost_after_steps: int
    """An object that is out of the grip for this many steps in a row has been released or dropped."""
    rattle_m: float
    """Unless it has moved less than this between closed fingers, as when a jolt breaks its contacts."""
    fall_m: float
    fall_steps: int
    """A released object that falls `fall_m` within this many steps was dropped."""
    shut_half_opening_m: float
    """Fingers that come this near to the middle have closed on nothing."""
    near_m: float
    """To do so within this distance of a handled object is a missed grasp."""
    knock_n: float
    """The hand collides with what it presses on harder than this. For the arm and the base, any force does."""
    quiet_steps: int
    """There must be this many steps without a collision before the next counts as another."""


@dataclass
class _Grasp:
    """The object in the hand, as it was when the fingers last pressed on it."""

    name: str
    step: int
    height_m: float
    in_hand_m: Array


class EventDetector:
    """Make one when an episode has been reset, and call `after_step` once its conditions are up to date."""

    def __init__(
        self,
        world: World,
        goal: Goal[Any],
        stages: Sequence[Stage],
        objects: Sequence[str],
        thresholds: EventThresholds,
    ) -> None:
        """`objects` names every loose object in the scene."""
        self._world, self._stages, self._objects, self._thresholds = world, stages, objects, thresholds
        self.events: list[Event] = []
        self.progress = 0.0
        """The share of the stages that have been completed, or 1 after a success."""
        self.nearest_m: float | None = None
        """How near the hand has come to the first thing that it must touch."""
        self._target = next(iter(goal.handled), None)
        self._stages_left = {stage.name: condition for stage, condition in zip(stages, goal.stages, strict=False)}
        self._success_stage = stages[-1].name if len(goal.stages) < len(stages) else None
        self._handled = {thing.name for thing in goal.handled}
        self._near_a_target = Reached([thing for thing in goal.handled if thing.name in objects], thresholds.near_m)
        self._step, self._last_collision = 0, -math.inf
        self._held: _Grasp | None = None
        self._let_go: tuple[_Grasp, int] | None = None
        """What was last released, and when."""
        self._fingers_were_shut = False

    def after_step(self, *, solved: bool, appliance_changes: Iterable[str] = ()) -> None:
        self._step += 1
        pinched = self._pinched()
        self._watch_for_a_loss(pinched)
        self._watch_for_a_grasp(pinched)
        self._watch_for_a_fall()
        self._watch_for_a_miss()
        self._watch_for_a_collision()
        for change in appliance_changes:
            self._note(EventKind.APPLIANCE, change)
        self._watch_stages(solved)
        if self._target is not None:
            distance_m = self._target.distance_m(self._world.robot.world_from_grip.position, self._world)
            self.nearest_m = distance_m if self.nearest_m is None else min(self.nearest_m, distance_m)

    def _pinched(self) -> str | None:
        """The object between fingers that are pressing on it."""
        robot, least_n = self._world.robot, self._thresholds.grip_force_n
        left, right = map(self._world.pressing_on, robot.fingers)
        if not (left and right) or robot.commanded_half_opening_m >= robot.half_opening_m:
            return None
        return next((name for name in self._objects if min(left.get(name, 0.0), right.get(name, 0.0)) > least_n), None)

    def _watch_for_a_loss(self, pinched: str | None) -> None:
        held = self._held
        if held is None or held.name == pinched or self._step - held.step < self._thresholds.lost_after_steps:
            return
        if self._world.robot.commanded_half_opening_m > 0:
            self._note(EventKind.RELEASED, held.name)
            self._let_go = held, self._step
        elif self._only_rattles(held):
            return
        else:
            self._note(EventKind.DROPPED, held.name)
        self._held, self._fingers_were_shut = None, True

    def _watch_for_a_grasp(self, pinched: str | None) -> None:
        if pinched is None or (self._held and self._held.name != pinched):
            return
        if self._held is None:
            self._note(EventKind.GRASPED if pinched in self._handled else EventKind.WRONG_OBJECT, pinched)
            self._let_go = None
        self._held = _Grasp(pinched, self._step, self._world.pose(pinched).position[2], self._in_hand_m(pinched))

    def _watch_for_a_fall(self) -> None:
        if self._let_go is None:
            return
        grasp, step = self._let_go
        if self._step - step > self._thresholds.fall_steps:
            self._let_go = None
        elif self._world.pose(grasp.name).position[2] < grasp.height_m - self._thresholds.fall_m:
            self._note(EventKind.DROPPED, grasp.name)
            self._let_go = None

    def _watch_for_a_miss(self) -> None:
        robot = self._world.robot
        shut = robot.half_opening_m < self._thresholds.shut_half_opening_m
        if shut and not self._fingers_were_shut and not self._held and self._near_a_target.holds(self._world):
            self._note(EventKind.MISSED_GRASP, "nothing between the fingers")
        self._fingers_were_shut = shut or (self._fingers_were_shut and not robot.commanded_half_opening_m)

    def _watch_for_a_collision(self) -> None:
        world, robot = self._world, self._world.robot
        by_hand_n: defaultdict[str, float] = defaultdict(float)
        for part in (robot.hand, *robot.fingers):
            for name, force_n in world.pressing_on(part).items():
                by_hand_n[name] += force_n
        knocked = [name for name, force_n in by_hand_n.items() if force_n > self._thresholds.knock_n]
        if touched := {*world.pressing_on(robot.root), *knocked}:
            touched -= {*robot_parts(world), *self._handled, self._held and self._held.name}
        if touched:
            if self._step - self._last_collision > self._thresholds.quiet_steps:
                self._note(EventKind.COLLISION, min(touched))
            self._last_collision = self._step

    def _watch_stages(self, solved: bool) -> None:
        for name in [name for name, condition in self._stages_left.items() if ask(condition, self._world)]:
            del self._stages_left[name]
            self._note(EventKind.STAGE, name)
            self.progress = sum(event.kind is EventKind.STAGE for event in self.events) / len(self._stages)
        if solved and self._success_stage:
            self._note(EventKind.STAGE, self._success_stage)
            self._success_stage = None
        if solved:
            self.progress = 1.0

    def _only_rattles(self, held: _Grasp) -> bool:
        is_propped = self._world.robot.half_opening_m > self._thresholds.shut_half_opening_m
        return is_propped and math.dist(self._in_hand_m(held.name), held.in_hand_m) < self._thresholds.rattle_m

    def _in_hand_m(self, name: str) -> Array:
        return self._world.robot.world_from_grip.inverse().apply(self._world.pose(name).position)

    def _note(self, kind: EventKind, subject: str) -> None:
        self.events.append(Event(step=self._step, kind=kind, subject=subject))


def switchings(on_before: set[str], on_now: set[str]) -> list[str]:
    """The `appliance_changes` of a step."""
    return [f"{name} {'on' if name in on_now else 'off'}" for name in sorted(on_before ^ on_now)]
