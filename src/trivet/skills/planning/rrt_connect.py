"""Free ways from one posture to another: two trees, grown toward each other from the likely detours."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trivet.robots.mobile_panda.model import TORSO_TRAVEL_M
from trivet.robots.mobile_panda.robot import HOME_RAD
from trivet.sim.pose import Array, Pose
from trivet.skills.planning.collisions import CollisionChecker, CollisionContext
from trivet.skills.planning.floor_plan import FloorPlan
from trivet.skills.planning.kinematics import arm_for
from trivet.skills.planning.paths import Path, Posture, stance_change, straight_path, swinging_path


@dataclass(frozen=True, eq=False)
class _Node:
    posture: Posture
    parent: _Node | None = None

    def lineage(self) -> list[Posture]:
        return [self.posture, *(self.parent.lineage() if self.parent else [])]


class RrtConnect:
    """Plans from one start. A load is tilted no more than at the two ends, unless it is empty and that fails."""

    def __init__(
        self,
        collisions: CollisionChecker,
        floor: FloorPlan,
        context: CollisionContext,
        start: Posture,
        rng: np.random.Generator,
    ) -> None:
        self._collisions, self._floor, self._context, self._start, self._rng = collisions, floor, context, start, rng
        self._margins = collisions.margins(context, close=False)
        self._first_margins = collisions.margins(context, close=False, start=start)
        self._outward = [_Node(start)]
        self._may_swing = not context.load

    def is_free(self, posture: Posture) -> bool:
        return self._collisions.obstruction(posture, self._context, self._margins) is None

    def route(self, goal: Posture, attempts: int = 160) -> list[Path] | None:
        if direct := self._edge(self._start, goal):
            return [direct]
        inward = [_Node(goal)]
        for attempt in range(attempts):
            if attempt == attempts // 2 and self._context.load:
                self._may_swing = not self._context.load.riders
            tree = self._outward if attempt % 2 else inward
            near = tree[self._rng.integers(len(tree))] if self._rng.random() < 0.6 else tree[0]
            via = self.detour(near.posture, self._start if tree is inward else goal)
            if via is None:
                continue
            before = next((n for n in self._nearest(self._outward, via) if self._edge(n.posture, via)), None)
            after = next((n for n in self._nearest(inward, via) if self._edge(via, n.posture)), None)
            if before and after:
                return self._shortened([*reversed(before.lineage()), via, *after.lineage()])
            if before:
                self._outward.append(_Node(via, before))
            if after:
                inward.append(_Node(via, after))
        return None

    def detour(self, near: Posture, far: Posture) -> Posture | None:
        """A free posture of the kind that gets a robot out of a tight place, or None if this draw was not free."""
        rng = self._rng
        stance = self._detour_stance(near.stance, far.stance)
        if not self._context.load and rng.random() < 0.2:
            via = Posture.with_arm(stance, HOME_RAD)
            return via if self.is_free(via) else None
        model = near if rng.random() < 0.7 else far
        grip, kind = model.base_from_grip, rng.random()
        if kind < 0.45:  # Drawn in toward the body.
            grip = Pose(rng.uniform((0.28, -0.2, 0.35), (0.48, 0.2, 0.7)), grip.rotation)
        elif kind < 0.8:  # Back and up.
            grip = grip.shifted(rng.uniform((-0.2, -0.1, -0.04), (0.02, 0.1, 0.2)))
        if rng.random() < 0.3:
            grip = grip.turned((0, 0, rng.normal(0, 0.9)))
        arm = arm_for(grip, model.arm_rad)
        if arm is None:
            return None
        via = Posture(stance, arm, grip)
        return via if self.is_free(via) else None

    def _detour_stance(self, near: Array, far: Array) -> Array:
        """One that the base can reach from `near` and, if it is meant to get round something, leave for `far`."""
        rng, change, count = self._rng, stance_change(near, far), 24
        distance, kind, joins = math.hypot(*change[:2]), rng.random(), self._floor.joins
        stances = np.tile(near, (count, 1))
        if kind < 0.2:
            return near
        backs_off = kind < (0.5 if distance > 0.8 or not joins(near, far) else 0.9)
        if backs_off:
            cos, sin = math.cos(near[2]), math.sin(near[2])
            back_m = rng.choice([0.55, 1.0])
            stances[:, :2] += rng.uniform((-back_m, -0.25), (-0.05, 0.25), (count, 2)) @ [[cos, sin], [-sin, cos]]
            stances[:, 2] += change[2] * rng.choice([0, 0, 0.5, 1], count)
        else:
            stances[:, :3] += rng.random((count, 1)) * change[:3]
            stances[:, :3] += rng.normal(0, (0.7, 0.7, 0.8 * rng.integers(2)), (count, 3))
        stances[:, 3] = rng.choice([near[3], near[3], far[3], rng.uniform(0, TORSO_TRAVEL_M - 0.005)])
        found = near
        for stance in stances[self._floor.free(stances)]:
            if joins(near, stance):
                found = stance
                if backs_off or joins(stance, far):
                    break
        return found

    def _edge(self, start: Posture, end: Posture) -> Path | None:
        if not self._floor.joins(start.stance, end.stance):
            return None
        path = straight_path(start, end) or (swinging_path(start, end) if self._may_swing else None)
        margins = self._first_margins if start is self._start else self._margins
        return path if path and self._collisions.along(path, self._context, margins) is None else None

    def _shortened(self, postures: list[Posture]) -> list[Path]:
        edges, index = [], 0
        while index < len(postures) - 1:
            onward = (
                (later, self._edge(postures[index], postures[later])) for later in range(len(postures) - 1, index, -1)
            )
            index, edge = next((later, edge) for later, edge in onward if edge)
            edges.append(edge)
        return edges

    def _nearest(self, tree: list[_Node], posture: Posture) -> Iterator[_Node]:
        ranked = sorted(tree, key=lambda node: node.posture.seconds_to(posture))[:6]
        return itertools.islice((node for node in ranked if self._floor.joins(node.posture.stance, posture.stance)), 2)
