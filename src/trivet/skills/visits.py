"""Finds a stance from which the hand can make a series of strokes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.sim.pose import Array, Pose
from trivet.skills.clearance import Clearance, Context, Obstructed
from trivet.skills.floor_plan import FloorPlan
from trivet.skills.kinematics import arm_for
from trivet.skills.paths import Path, Posture, path_through, world_from_base
from trivet.skills.stances import stances_around, suited_to

_STANCES_PER_DRAW = 6


@dataclass(frozen=True, eq=False)
class Stroke:
    """Close work: the grip passes through poses in the world."""

    keys: Sequence[Pose]
    context: Context
    base_may_move: bool = False
    ends_clear: bool = False
    """Whether a route must be able to start from its end."""


@dataclass(frozen=True, eq=False)
class Visit:
    strokes: Sequence[Stroke]
    paths: Sequence[Path]


Draw = Callable[[float], Sequence[Stroke]]
"""Proposes strokes, each beginning where the last ends. Its argument rises from 0, for the plainest, to 1."""


class Surveyor:
    def __init__(self, clearance: Clearance, floor: FloorPlan, rng: np.random.Generator) -> None:
        self._clearance, self._floor, self._rng = clearance, floor, rng
        self._pools: dict[tuple[float, ...], Array] = {}

    def visits(self, draw: Draw, present: Array, draws: int) -> Iterator[Visit]:
        """At most one for each draw. `present` is the stance that the robot would come from."""
        for number in range(draws):
            whim = min(number / 25, 1.0)
            strokes = draw(whim)
            if not self._hand_fits(strokes):
                continue
            for stance in self._stances(strokes[0].keys[-1], present, whim):
                found = self._try(strokes, stance, whim)
                if isinstance(found, Visit):
                    yield found
                if isinstance(found, Visit) or found is Obstructed.HAND:
                    break

    def trace(self, stroke: Stroke, start: Posture, end_stance: Array, *, tolerant: bool = False) -> Path | Obstructed:
        """A `tolerant` stroke may stay as close to things as it starts."""
        traced = path_through(start, stroke.keys, end_stance)
        if traced is None:
            return Obstructed.ARM
        path, progress = traced
        if stroke.ends_clear and (found := self._crowding(path[-1], stroke.context)):
            return found
        margins = self._clearance.margins(stroke.context, close=True, start=start if tolerant else None)
        return self._clearance.along(path, stroke.context, margins, progress) or path

    def _hand_fits(self, strokes: Sequence[Stroke]) -> bool:
        """Most draws fail here, before any time is spent on the arm."""
        fits = self._clearance.hand_fits
        for stroke in strokes:
            keys, context = stroke.keys, stroke.context
            if not fits(keys[-1], context, close=not stroke.ends_clear, progress=1.0):
                return False
            if stroke is strokes[0] and not fits(keys[0], context, close=False):
                return False
        return True

    def _stances(self, grip: Pose, present: Array, whim: float) -> Array:
        key = tuple(np.round(grip.position[:2] / 0.3))
        if key not in self._pools:
            self._pools[key] = stances_around(grip.position, self._floor, present, self._rng)
        self._pools[key][0, :3] = present[:3]
        return suited_to(grip, self._pools[key], present, self._rng, _STANCES_PER_DRAW, whim)

    def _try(self, strokes: Sequence[Stroke], stance: Array, whim: float) -> Visit | Obstructed:
        base_from_grip = world_from_base(stance).inverse() @ strokes[0].keys[0]
        arm = arm_for(base_from_grip)
        # With its wrist straight, the arm rolls over in ways that cannot be foreseen.
        if arm is None or abs(arm[5] - math.pi) < 0.4 - 0.3 * whim:
            return Obstructed.ARM
        posture, paths = Posture(stance, arm, base_from_grip), []
        if found := self._crowding(posture, strokes[0].context):
            return found
        for stroke in strokes:
            path = self.trace(stroke, posture, posture.stance)
            if path is Obstructed.ARM and stroke.base_may_move:
                ends = self._stances(stroke.keys[-1], posture.stance, whim)
                path = next((p for end in ends if (p := self.trace(stroke, posture, end)) is not Obstructed.ARM), path)
            if isinstance(path, Obstructed):
                return path
            posture = path[-1]
            paths.append(path)
        return Visit(strokes, paths)

    def _crowding(self, posture: Posture, context: Context) -> Obstructed | None:
        return self._clearance.obstruction(posture, context, self._clearance.margins(context, close=False))
