"""Builds the station afresh for one perturbed episode."""

from __future__ import annotations

import math

import mujoco
import numpy as np

from trivet.contract.errors import SimulatorError
from trivet.contract.perturbations import Factor, Perturbations
from trivet.fallow.station.building import furnished_scene
from trivet.fallow.station.kitchen import STYLE, on_worktop
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.task import FallowTask
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.objects.catalogue import make_object
from trivet.kitchen.parts import Scene
from trivet.kitchen.sampling.novelty import retextured, unrelated_categories
from trivet.kitchen.sampling.placement import NoRoomError, find_spot
from trivet.perturbations.bodies import scale_dynamics
from trivet.perturbations.draws import Move, draw_dynamics, draw_looks, object_moves, start_changes
from trivet.perturbations.looks import change_looks
from trivet.robots.fixed_panda.control import HOME_RAD
from trivet.robots.fixed_panda.robot import FixedPanda
from trivet.sim.pose import Pose

_ATTEMPTS = 30
_DEEPEST_OVERLAP_M = 0.001
_FREE_WORKTOP = Box(Pose.at(on_worktop(0.6, -0.13), -math.pi / 2), (1.5, 0.34, 0.3))
"""Before the things that stand along the wall, and in the fixed camera's view."""
_LARGEST_DISTRACTOR_M = (0.12, 0.08, 0.17)


class PerturbedStation:
    """A compiled `model`, with the names of its `distractors` and the `arm_rad` to start at."""

    def __init__(self, task: type[FallowTask], perturbations: Perturbations) -> None:
        self._task, self._perturbations = task, perturbations
        self.distractors: list[str] = []
        for attempt in range(_ATTEMPTS):
            try:
                self.model = self._build(attempt)
                self.arm_rad = self._clear_start(attempt)
            except NoRoomError as error:
                reason = str(error)
            else:
                return
        raise SimulatorError(f"None of {_ATTEMPTS} perturbed stations could hold {task.name}. The last had {reason}.")

    def _build(self, attempt: int) -> mujoco.MjModel:
        task, perturbations = self._task, self._perturbations
        scene = furnished_scene(task, retextured(STYLE, perturbations))
        if Factor.OBJECT_POSE in perturbations:
            moves = {each.name: self._move(scene, each, attempt)._asdict() for each in task.objects}
            perturbations.note(Factor.OBJECT_POSE, moves)
        if Factor.DISTRACTORS in perturbations:
            self.distractors = self._distract(scene, attempt)
            perturbations.note(Factor.DISTRACTORS, {"added": self.distractors})
        if Factor.DYNAMICS in perturbations:
            bodies = [*(each.name for each in task.objects), *task.controls]
            scale_dynamics(scene.spec, bodies, **draw_dynamics(perturbations, attempt))
        model = scene.finish().compile()
        change_looks(model, draw_looks(perturbations, ["fixed"], "wrist"))
        return model

    def _move(self, scene: Scene, thing: LooseObject, attempt: int) -> Move:
        low, high = np.transpose(thing.leeway_m)
        moves = object_moves(self._perturbations, thing.name, attempt)
        move = next(move for move in moves if ((low <= move.offset_m) & (move.offset_m <= high)).all())
        pose, body = Pose.at(thing.position_m, thing.yaw_rad + move.turn_rad), scene.spec.body(thing.name)
        body.pos, body.quat = pose.shifted((*move.offset_m, 0)).position, pose.quat_wxyz
        return move

    def _distract(self, scene: Scene, attempt: int) -> list[str]:
        rng = self._perturbations.generator(Factor.DISTRACTORS, attempt)
        shapes = map(make_object, unrelated_categories(each.category for each in self._task.objects))
        small = [shape.centred() for shape in shapes if (shape.size_m <= _LARGEST_DISTRACTOR_M).all()]
        right, left = self._task.work_area_m
        taken, names = [Box(Pose.at(on_worktop(0.6, (left + right) / 2)), (1, left - right, 1))], []
        for number in rng.permutation(len(small))[: self._perturbations.size(Factor.DISTRACTORS)["count"]]:
            shape = small[number]
            width, depth, height = shape.size_m
            taken.append(spot := find_spot(rng, (width, depth, height), [_FREE_WORKTOP], taken, yaw_rad=(0, math.tau)))
            names.append(f"spare_{shape.category}")
            shape.add_to(scene, names[-1], spot.centre, spot.pose.yaw_rad)
        return names

    def _clear_start(self, attempt: int) -> list[float]:
        """The arm's angles. Raises `NoRoomError` if any two things overlap."""
        data, arm_rad = mujoco.MjData(self.model), np.array(HOME_RAD)
        if Factor.ROBOT_START in self._perturbations:
            change = next(start_changes(self._perturbations, attempt))
            self._perturbations.note(Factor.ROBOT_START, {"arm_rad": change.arm_rad})
            arm_rad += change.arm_rad
        for joint, position in self._task.starting_joints.items():
            data.joint(joint).qpos = position
        FixedPanda(self.model, data).reset(arm_rad.tolist())
        mujoco.mj_collision(self.model, data)
        if data.ncon and data.contact.dist.min() < -_DEEPEST_OVERLAP_M:
            bodies = self.model.geom_bodyid[data.contact.geom[data.contact.dist.argmin()]]
            raise NoRoomError(f"an overlap of {' and '.join(self.model.body(body).name for body in bodies)}")
        return list(arm_rad)
