"""Changes a scene that is being set a second time, from the same streams as the plain one."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trivet.contract.errors import UsageError
from trivet.contract.perturbations import Factor, Perturbations
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.objects.kitchen_object import KitchenObject
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.novelty import other_instance, unrelated_categories
from trivet.kitchen.sampling.placement import NoRoomError
from trivet.perturbations.bodies import scale_dynamics
from trivet.perturbations.draws import Move, draw_dynamics, object_moves, start_changes
from trivet.robocasa365.builtin.scene.spawning import RobotStart
from trivet.robocasa365.builtin.scene.staging import Placement, Staging
from trivet.robocasa365.builtin.scene.streams import SceneStreams
from trivet.sim.pose import Pose

_ATTEMPTS_AT_FULL_SIZE = 10
"""After these, another instance is made no larger than the one whose place it takes."""
_DISTRACTOR_RADII_M = (0.55, 0.8, 1.2, 2.0, 4.0)
"""Round a point of the worktop ahead of the robot. Each is tried once the last has no room."""
_AHEAD_M = 0.55
_RIDER_HEIGHT_M = 0.1


@dataclass(frozen=True)
class SceneChanges:
    """One attempt at perturbing a scene. Whatever finds no room raises `NoRoomError`, and the next draws again."""

    perturbations: Perturbations
    attempt: int
    plain_placements: Sequence[Placement]
    plain_start: RobotStart

    def staging(self, kitchen: Kitchen, streams: SceneStreams) -> Staging:
        if Factor.OBJECT_INSTANCE in self.perturbations:
            return _StagingWithOtherInstances(kitchen, streams, self)
        return Staging(kitchen, self.perturbations.episode.split, streams)

    def rearrange(self, staging: Staging) -> None:
        """Call it once everything else is in the scene, so that nothing else has to make way."""
        if isinstance(staging, _StagingWithOtherInstances):
            self._require_objects(Factor.OBJECT_INSTANCE, staging.swapped)
            self.perturbations.note(Factor.OBJECT_INSTANCE, {"instances": staging.swapped})
        if Factor.OBJECT_POSE in self.perturbations:
            self._require_objects(Factor.OBJECT_POSE, staging.placements)
            moves = {each.item.name: self._move(staging, each)._asdict() for each in staging.placements}
            self.perturbations.note(Factor.OBJECT_POSE, moves)
        if Factor.DISTRACTORS in self.perturbations:
            self.perturbations.note(Factor.DISTRACTORS, {"added": [item.name for item in self._distract(staging)]})
        if Factor.DYNAMICS in self.perturbations:
            kitchen = staging.kitchen
            bodies = [item.name for item in staging.furnishing.items]
            bodies += [mechanism.name for fixture in kitchen.fixtures for mechanism in fixture.mechanisms]
            scale_dynamics(kitchen.scene.spec, bodies, **draw_dynamics(self.perturbations, self.attempt))

    def robot_starts(self) -> Iterator[RobotStart]:
        plain = self.plain_start
        if Factor.ROBOT_START not in self.perturbations:
            yield plain
            return
        for change in start_changes(self.perturbations, self.attempt):
            self.perturbations.note(Factor.ROBOT_START, {**change.base._asdict(), "arm_rad": change.arm_rad})
            yield RobotStart(_moved(plain.base, change.base), plain.arm_rad + change.arm_rad)

    def _require_objects(self, factor: Factor, objects: Collection[object]) -> None:
        if not objects:
            task = self.perturbations.episode.task
            raise UsageError(f"{task} has no loose object of its own for {factor} to change. Leave that factor out.")

    def _move(self, staging: Staging, placement: Placement) -> Move:
        """With whatever lies in it or on it. It stays on the surfaces that the task gave it."""
        item, furnishing = placement.item, staging.furnishing
        before = Box(placement.spot.pose, item.box_at(item.start).size)
        # Those that it is in already are its own, or were kept clear round it.
        obstacles = [box for box in [*furnishing.taken, *staging.kitchen.corners] if not box.overlaps(placement.spot)]
        obstacles += [each.spot for each in staging.placements if each is not placement]
        for move in object_moves(self.perturbations, item.name, self.attempt):
            after = Box(_moved(before.pose, move), before.size)
            is_clear = not any(map(after.grown(placement.gap_m).overlaps, obstacles))
            if is_clear and any(_is_on(after, surface) for surface in placement.surfaces):
                break
        else:
            return Move([0.0, 0.0], 0.0)
        staging.keep_clear(after.grown(placement.gap_m))
        for each in furnishing.items:
            rise_m = each.start.position[2] - before.pose.position[2]
            if before.distance_m(each.start.position) < 0 < rise_m < before.size[2] + _RIDER_HEIGHT_M:
                body, pose = staging.kitchen.scene.spec.body(each.name), after.pose @ before.pose.inverse() @ each.start
                body.pos, body.quat = pose.position, pose.quat_wxyz
        return move

    def _distract(self, staging: Staging) -> list[Item]:
        rng = self.perturbations.generator(Factor.DISTRACTORS, self.attempt)
        categories = unrelated_categories(item.shape.category for item in staging.furnishing.items)
        surfaces = [*staging.furnishing.worktops, *staging.dining_top()]
        ahead = self.plain_start.base.apply((_AHEAD_M, 0, 0))[:2]
        added: list[Item] = []
        radii_m = list(_DISTRACTOR_RADII_M)

        def is_near(spot: Box) -> bool:
            return math.dist(spot.pose.position[:2], ahead) < radii_m[0]

        while len(added) < self.perturbations.size(Factor.DISTRACTORS)["count"]:
            near = [surface for surface in surfaces if surface.distance_m(np.append(ahead, 0)) < radii_m[0]]
            try:
                added.append(staging.add_distractor(rng, near, categories, suits=is_near, gap_m=0.03))
            except NoRoomError:
                if not (radii_m := radii_m[1:]):
                    raise
        return added


class _StagingWithOtherInstances(Staging):
    """Each place is found for the plain scene's object, so that it is the same place, and then given to another."""

    def __init__(self, kitchen: Kitchen, streams: SceneStreams, changes: SceneChanges) -> None:
        super().__init__(kitchen, changes.perturbations.episode.split, streams)
        self._changes = changes
        self._instances = changes.perturbations.generator(Factor.OBJECT_INSTANCE, changes.attempt)
        self.swapped: list[dict[str, object]] = []

    def shape(
        self,
        *tags: str,
        but: Sequence[str] = (),
        fits_m: tuple[float, float, float] = (math.inf,) * 3,
        scale: float = 1.0,
    ) -> KitchenObject:
        plain = super().shape(*tags, but=but, fits_m=fits_m, scale=scale)
        other = other_instance(plain, self._changes.perturbations.levels[Factor.OBJECT_INSTANCE], self._instances)
        is_tight = self._changes.attempt >= _ATTEMPTS_AT_FULL_SIZE
        room_m = plain.size_m if is_tight else np.asarray(fits_m)
        self.swapped.append({"category": other.category, "was": plain.instance, "is": other.instance})
        return other.scaled(min(scale, *(room_m / other.size_m))).centred()

    def _room_for(self, shape: KitchenObject) -> tuple[float, float, float]:
        return self._changes.plain_placements[len(self.placements)].spot.size


def _moved(pose: Pose, move: Move) -> Pose:
    return pose.shifted((*move.offset_m, 0)).turned((0, 0, move.turn_rad))


def _is_on(box: Box, surface: Box) -> bool:
    is_level_with = abs(box.pose.position[2] - surface.pose.position[2]) < 0.01
    return is_level_with and all(surface.distance_m(corner) < -0.01 for corner in box.corners)
