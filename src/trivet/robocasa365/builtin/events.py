"""Watches an episode for its stages, and for what goes wrong."""

from __future__ import annotations

import math

import numpy as np

from trivet.contract.environment import Event, EventKind
from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.sampling.furnishing import Item
from trivet.robocasa365.builtin.conditions import Reached
from trivet.robocasa365.builtin.conditions.tracking import ask
from trivet.robocasa365.builtin.episode import KitchenEpisode
from trivet.robots.mobile_panda.model import ROOT
from trivet.robots.panda import FINGERS, HAND

_LOST_AFTER_STEPS, _RATTLE_M = 3, 0.01
_FALL_M, _FALL_STEPS = 0.15, 12
_SHUT_FINGER_M = 0.001
_HARD_KNOCK_N = 40.0
_QUIET_STEPS = 20
"""Without a collision, before the next one counts as another."""


class Watcher:
    def __init__(self, episode: KitchenEpisode) -> None:
        self._episode, self._world = episode, episode.world
        self.events: list[Event] = []
        self.contact_force_n = 0.0
        """Between the robot and all else."""
        self._step, self._last_collision = 0, -math.inf
        self._stages_left = dict(zip(episode.task.stages[:-1], episode.goal.stages, strict=True))
        self._handled = {each.geom if isinstance(each, Button) else each.name for each in episode.goal.handled}
        self._wanted = Reached([each for each in episode.goal.handled if isinstance(each, Item)])
        self._held: str | None = None
        self._held_at_m = np.zeros(3)
        self._held_height_m, self._unheld_steps, self._fingers_were_shut = 0.0, 0, False
        self._falling: tuple[str, float, int] | None = None
        """What was last let go, at what height, and when."""
        self.effects = episode.shown_effects()

    @property
    def progress(self) -> float:
        stages = [event.subject for event in self.events if event.kind is EventKind.STAGE]
        return 1.0 if self._episode.task.stages[-1] in stages else len(stages) / len(self._episode.task.stages)

    def after_step(self, solved: bool) -> None:
        self._step += 1
        touched = self._world.contacts.touched_geoms(ROOT)
        self.contact_force_n = self._world.contacts.normal_force_n(ROOT) if len(touched) else 0.0
        self._watch_grasp(self._pinched() if len(touched) else None)
        if len(touched):
            self._watch_collisions(touched)
        effects = self._episode.shown_effects()
        for name in sorted(effects ^ self.effects):
            self._note(EventKind.APPLIANCE, f"{name} {'on' if name in effects else 'off'}")
        self.effects = effects
        for name in [name for name, condition in self._stages_left.items() if ask(condition, self._world)]:
            del self._stages_left[name]
            self._note(EventKind.STAGE, name)
        if solved and self.progress < 1:
            self._note(EventKind.STAGE, self._episode.task.stages[-1])

    def _pinched(self) -> str | None:
        """The item between fingers that are pressing on it."""
        robot, model = self._episode.robot, self._world.model
        if robot.targets.finger_m[0] >= robot.half_opening_m:
            return None
        left, right = (set(model.geom_bodyid[self._world.contacts.touched_geoms(finger)]) for finger in FINGERS)
        return next((item.name for item in self._episode.items if self._world.body_id(item.name) in left & right), None)

    def _watch_grasp(self, pinched: str | None) -> None:
        robot = self._episode.robot
        self._unheld_steps = 0 if pinched == self._held else self._unheld_steps + 1
        if self._held and self._unheld_steps >= _LOST_AFTER_STEPS and not self._rattles(self._held):
            if robot.targets.finger_m[0] > 0:
                self._note(EventKind.RELEASED, self._held)
                self._falling = self._held, self._held_height_m, self._step
            else:
                self._note(EventKind.DROPPED, self._held)
            self._held, self._fingers_were_shut = None, True
        if pinched and not self._held:
            self._held, self._unheld_steps, self._falling = pinched, 0, None
            self._note(EventKind.GRASPED if pinched in self._handled else EventKind.WRONG_OBJECT, pinched)
        if pinched:
            self._held_height_m, self._held_at_m = self._world.pose(pinched).position[2], self._in_hand_m(pinched)
        if self._falling and self._step - self._falling[2] <= _FALL_STEPS:
            name, height_m, _ = self._falling
            if self._world.pose(name).position[2] < height_m - _FALL_M:
                self._note(EventKind.DROPPED, name)
                self._falling = None
        shut = robot.half_opening_m < _SHUT_FINGER_M
        if shut and not self._fingers_were_shut and not self._held and self._wanted.holds(self._world):
            self._note(EventKind.MISSED_GRASP, "nothing between the fingers")
        self._fingers_were_shut = shut or (self._fingers_were_shut and not robot.targets.finger_m[0])

    def _rattles(self, name: str) -> bool:
        """Jolts break the contacts of something that stays where it is between closed fingers."""
        robot = self._episode.robot
        is_propped = not robot.targets.finger_m[0] and robot.half_opening_m > _SHUT_FINGER_M
        return is_propped and math.dist(self._in_hand_m(name), self._held_at_m) < _RATTLE_M

    def _in_hand_m(self, name: str) -> np.ndarray:
        return self._episode.robot.world_from_grip.inverse().apply(self._world.pose(name).position)

    def _watch_collisions(self, touched: np.ndarray) -> None:
        """Any touch by the arm or the base counts, and a hard one by the hand, unless on what the task is about."""
        contacts, model = self._world.contacts, self._world.model
        by_hand = contacts.touched_geoms(HAND)
        for geom in np.unique(touched):
            name = model.body(model.geom_bodyid[geom]).name
            if name == self._held or any(contacts.geoms(each)[geom] for each in self._handled):
                continue
            if geom not in by_hand or contacts.normal_force_n(HAND, name) > _HARD_KNOCK_N:
                if self._step - self._last_collision > _QUIET_STEPS:
                    self._note(EventKind.COLLISION, name)
                self._last_collision = self._step
                return

    def _note(self, kind: EventKind, subject: str) -> None:
        self.events.append(Event(step=self._step, kind=kind, subject=subject))
