"""Finds a stance from which the hand can make a series of segments."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.sim.pose import Array, Pose
from trivet.skills.planning.collisions import CollisionChecker, CollisionContext, Obstructed
from trivet.skills.planning.floor_plan import FloorPlan
from trivet.skills.planning.kinematics import arm_for
from trivet.skills.planning.paths import Path, Posture, path_through, world_from_base
from trivet.skills.planning.stances import stances_around, suited_to

_STANCES_PER_SAMPLE = 6


@dataclass(frozen=True, eq=False)
class Segment:
    """Close work: the grip passes through poses in the world."""

    keys: Sequence[Pose]
    context: CollisionContext
    base_may_move: bool = False
    ends_clear: bool = False
    """Whether a route must be able to start from its end."""


@dataclass(frozen=True, eq=False)
class MotionPlan:
    segments: Sequence[Segment]
    paths: Sequence[Path]


SegmentSampler = Callable[[float], Sequence[Segment]]
"""Proposes segments, each beginning where the last ends. Its argument, the exploration, rises from 0 to 1."""


class BasePlacementPlanner:
    def __init__(self, collisions: CollisionChecker, floor: FloorPlan, rng: np.random.Generator) -> None:
        self._collisions, self._floor, self._rng = collisions, floor, rng
        self._pools: dict[tuple[float, ...], Array] = {}

    def plans(self, draw: SegmentSampler, present: Array, draws: int) -> Iterator[MotionPlan]:
        """At most one for each draw. `present` is the stance that the robot would come from."""
        for number in range(draws):
            exploration = min(number / 25, 1.0)
            segments = draw(exploration)
            if not self._hand_fits(segments):
                continue
            for stance in self._stances(segments[0].keys[-1], present, exploration):
                found = self._try(segments, stance, exploration)
                if isinstance(found, MotionPlan):
                    yield found
                if isinstance(found, MotionPlan) or found is Obstructed.HAND:
                    break

    def trace(
        self, segment: Segment, start: Posture, end_stance: Array, *, tolerant: bool = False
    ) -> Path | Obstructed:
        """A `tolerant` segment may stay as close to things as it starts."""
        traced = path_through(start, segment.keys, end_stance)
        if traced is None:
            return Obstructed.ARM
        path, progress = traced
        if segment.ends_clear and (found := self._crowding(path[-1], segment.context)):
            return found
        margins = self._collisions.margins(segment.context, close=True, start=start if tolerant else None)
        return self._collisions.along(path, segment.context, margins, progress) or path

    def _hand_fits(self, segments: Sequence[Segment]) -> bool:
        """Most draws fail here, before any time is spent on the arm."""
        fits = self._collisions.hand_fits
        for segment in segments:
            keys, context = segment.keys, segment.context
            if not fits(keys[-1], context, close=not segment.ends_clear, progress=1.0):
                return False
            if segment is segments[0] and not fits(keys[0], context, close=False):
                return False
        return True

    def _stances(self, grip: Pose, present: Array, exploration: float) -> Array:
        key = tuple(np.round(grip.position[:2] / 0.3))
        if key not in self._pools:
            self._pools[key] = stances_around(grip.position, self._floor, present, self._rng)
        self._pools[key][0, :3] = present[:3]
        return suited_to(grip, self._pools[key], present, self._rng, _STANCES_PER_SAMPLE, exploration)

    def _try(self, segments: Sequence[Segment], stance: Array, exploration: float) -> MotionPlan | Obstructed:
        base_from_grip = world_from_base(stance).inverse() @ segments[0].keys[0]
        arm = arm_for(base_from_grip)
        # With its wrist straight, the arm rolls over in ways that cannot be foreseen.
        if arm is None or abs(arm[5] - math.pi) < 0.4 - 0.3 * exploration:
            return Obstructed.ARM
        posture, paths = Posture(stance, arm, base_from_grip), []
        if found := self._crowding(posture, segments[0].context):
            return found
        for segment in segments:
            path = self.trace(segment, posture, posture.stance)
            if path is Obstructed.ARM and segment.base_may_move:
                ends = self._stances(segment.keys[-1], posture.stance, exploration)
                path = next((p for end in ends if (p := self.trace(segment, posture, end)) is not Obstructed.ARM), path)
            if isinstance(path, Obstructed):
                return path
            posture = path[-1]
            paths.append(path)
        return MotionPlan(segments, paths)

    def _crowding(self, posture: Posture, context: CollisionContext) -> Obstructed | None:
        return self._collisions.obstruction(posture, context, self._collisions.margins(context, close=False))
