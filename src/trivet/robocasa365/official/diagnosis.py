"""Follows an official episode with Trivet's own task model. RoboCasa alone decides whether it succeeds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from trivet.robocasa365.official.roles import rule_in
from trivet.robocasa365.official.scene import OfficialScene
from trivet.robocasa365.official.world import Measured
from trivet.robocasa365.rules import RULES
from trivet.robocasa365.thresholds import EVENT_THRESHOLDS
from trivet.tasks.conditions.tracking import Tracker
from trivet.tasks.events import EventDetector, switchings
from trivet.tasks.goal import Goal
from trivet.tasks.world import robot_parts


class EpisodeWatch:
    def __init__(self, task: str, start: Mapping[str, Any]) -> None:
        """`start` is the child's reply to `reset`."""
        self.task, self.scene = task, OfficialScene(start["scene"], start["measured"])
        self.world, self._tracker = self.scene.world, Tracker(task)
        with self._tracker.collecting():
            self.goal: Goal[Any] = rule_in(self.scene, task).goal(start["instruction"])
        self.world.divide_into([thing.name for thing in self.goal.handled])
        self._tracker.watch(self.world)
        stages, objects = RULES[task].stages, list(self.scene.items)
        self.detector = EventDetector(self.world, self.goal, stages, objects, EVENT_THRESHOLDS)
        self.disputed_steps = 0
        """Those on which Trivet's rule and RoboCasa's gave different answers."""
        self._solved, self._effects = False, self._shown_effects()

    def after_step(self, measured: Measured, *, solved: bool) -> None:
        self.world.update(measured)
        for fixture in self.scene.fixtures:
            fixture.update(self.world)
        self._tracker.step()
        self.disputed_steps += self.goal.is_met(self.world) != solved
        before, self._effects, self._solved = self._effects, self._shown_effects(), solved
        self.detector.after_step(solved=solved, appliance_changes=switchings(before, self._effects))

    def contact_force_n(self) -> float:
        """Between the robot and all else."""
        own = robot_parts(self.world)
        return sum(force for part in own for other, force in self.world.pressing_on(part).items() if other not in own)

    def measurements(self) -> dict[str, Any]:
        strict = {"strict": self._solved and self.goal.is_strictly_met(self.world)} if self.goal.strict else {}
        return strict | {"disputed_steps": self.disputed_steps}

    def _shown_effects(self) -> set[str]:
        return {name for fixture in self.scene.fixtures for name in fixture.effects(self.world)}
