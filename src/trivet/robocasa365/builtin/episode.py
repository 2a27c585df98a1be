"""One sampled scene, compiled and running."""

from __future__ import annotations

import contextlib
import copy
import functools
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import mujoco
import numpy as np

from trivet.contract.environment import EpisodeId, hash_state
from trivet.contract.errors import SimulatorError, UsageError
from trivet.contract.perturbations import Perturbations
from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.parts import Scene
from trivet.kitchen.room import FLOOR
from trivet.kitchen.sampling.furnishing import Item
from trivet.kitchen.sampling.layout import NUMBERS, numbered_layout
from trivet.kitchen.sampling.novelty import retextured
from trivet.kitchen.sampling.placement import NoRoomError
from trivet.kitchen.sampling.style import choose, numbered_style
from trivet.perturbations.draws import draw_looks
from trivet.perturbations.looks import change_looks
from trivet.robocasa365.builtin.scene.overview import add_overview_camera
from trivet.robocasa365.builtin.scene.perturbing import SceneChanges
from trivet.robocasa365.builtin.scene.spawning import draw_starts, is_in_view, spawn_robot
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.scene.streams import SceneStreams
from trivet.robocasa365.builtin.task import KitchenTask
from trivet.robocasa365.contract import ACTION_WIDTH
from trivet.robots.mobile_panda.model import CHASSIS, add_mobile_panda
from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.robots.panda import FINGERS, HAND, ROOT
from trivet.robots.world import RobotWorld
from trivet.sim.pose import Array
from trivet.tasks.conditions.memory import remembering_among
from trivet.tasks.conditions.tracking import Tracker, ask, is_built_in

_ATTEMPTS = 50
_SCENE_CAMERAS = ("agentview_left", "agentview_right")
_SETTLING_STEPS = 10
_DEEPEST_OVERLAP_M = 0.002
_FASTEST_M_S, _FASTEST_RAD_S = 0.01, 0.2
_MATERIALS_OWN_RGBA = (0.5, 0.5, 0.5, 1.0)
"""A geom with MuJoCo's default colour shows its material's."""


def sample_episode(task: KitchenTask, episode: EpisodeId) -> KitchenEpisode:
    """Draw kitchens until one has room for the task."""
    return _first_with_room(task, episode, ((attempt, None) for attempt in range(_ATTEMPTS)), "kitchens")


def perturbed(plain: KitchenEpisode, perturbations: Perturbations) -> KitchenEpisode:
    """The same kitchen set again, with the perturbations drawn until it has room for them."""
    changes = (SceneChanges(perturbations, each, plain.placements, plain.robot_start) for each in range(_ATTEMPTS))
    return _first_with_room(plain.task, plain.id, ((plain.attempt, each) for each in changes), "perturbed kitchens")


def _first_with_room(
    task: KitchenTask, episode: EpisodeId, draws: Iterable[tuple[int, SceneChanges | None]], what: str
) -> KitchenEpisode:
    reasons: Counter[str] = Counter()
    for attempt, changes in draws:
        try:
            found = KitchenEpisode(task, episode, attempt, changes)
        except NoRoomError as error:
            reasons[str(error)] += 1  # Its traceback would keep every kitchen of this loop until the collector ran.
        else:
            return found if is_built_in(task.arrange) else _arranged_again(found, changes)
    ((reason, count),) = reasons.most_common(1)
    problem = f"None of {_ATTEMPTS} {what} could hold {task.name}, and {count} had {reason}."
    if is_built_in(task.arrange):
        raise SimulatorError(problem)
    hint = " For several things in one receptacle, use scene.put_all_in." * ("overlap" in reason)
    raise UsageError(f"{problem} Change what its function asks for.{hint}")


def _arranged_again(trial: KitchenEpisode, changes: SceneChanges | None) -> KitchenEpisode:
    """Show that a user's task repeats, and give it conditions that did not watch the objects settle."""
    with contextlib.suppress(NoRoomError):
        episode = KitchenEpisode(trial.task, trial.id, trial.attempt, changes, trial)
        if episode.scene_hash() == trial.scene_hash():
            return episode
    raise UsageError(
        f"{trial.task.name} arranged episode {trial.id.index} in two ways, so its runs could not be repeated or "
        "compared. Draw every random choice from scene.rng, and keep nothing from one call to the next."
    )


@functools.cache  # So that it is said once.
def _warn_of_a_free_stage(task: str, stage: str) -> None:
    logging.getLogger("trivet").warning(
        "The stage %r of %s holds at the start, so doing nothing earns it. Give it a condition that does not.",
        stage,
        task,
    )


class KitchenEpisode:
    def __init__(
        self,
        task: KitchenTask,
        episode: EpisodeId,
        attempt: int,
        changes: SceneChanges | None = None,
        trial: KitchenEpisode | None = None,
    ) -> None:
        """Raises `NoRoomError` if this draw will not do. `trial` is the same draw, once it has been found to."""
        self.task, self.id, self.attempt, self._tracker = task, episode, attempt, Tracker(task.name)
        numbers, streams = NUMBERS[episode.split], SceneStreams.of(episode, attempt)
        layout = choose(streams.layout, [layout for layout in map(numbered_layout, numbers) if task.suits(layout)])
        style = numbered_style(layout.number if episode.split == "target" else choose(streams.style, numbers))
        scene = Scene(meshes_as_files=True)
        add_mobile_panda(scene.spec, scene.meshes)
        self.kitchen = Kitchen(layout, retextured(style, changes.perturbations) if changes else style, scene)
        scene.spec.add_exclude(bodyname1=CHASSIS, bodyname2=FLOOR)  # It glides 2 mm above.
        staging = changes.staging(self.kitchen, streams) if changes else Staging(self.kitchen, episode.split, streams)
        with self._tracker.collecting():
            self.goal = task.arrange(staging)
        if not staging.spawn:
            raise UsageError(f"{task.name} does not say where the robot starts. Call scene.face or scene.face_item.")
        task.check(self.goal)
        self.remembering = remembering_among(
            [*self.goal.success, *self.goal.strict, *self.goal.stages, *self._tracker.remembering.values()]
        )
        staging.furnishing.fill(streams.clutter)
        if changes:
            changes.rearrange(staging)
        self.items, self.placements = staging.furnishing.items, staging.placements
        add_overview_camera(scene.spec, staging.spawn, layout)

        self.model = scene.compile()
        self.model.body_mass[self.model.body_weldid == 0] = 0  # Or MuJoCo works out the air's drag on every fixture.
        if changes:
            change_looks(self.model, draw_looks(changes.perturbations, _SCENE_CAMERAS, "wrist"))
        self.data = mujoco.MjData(self.model)
        self.robot = MobilePanda(self.model, self.data)
        parts = [ROOT, HAND, *FINGERS, *(thing.name for thing in self.goal.handled)]
        self.world = RobotWorld(self.model, self.data, self.robot, parts)
        self._tracker.watch(self.world)
        fixtures = self.kitchen.fixtures
        self.mechanisms = [mechanism for fixture in fixtures for mechanism in fixture.mechanisms]
        self._with_memory = [fixture for fixture in fixtures if fixture.memory]
        self._with_effects = [fixture for fixture in fixtures if fixture.effects]
        self.effects = sorted(name for fixture in fixtures for name in fixture.effects)
        self._effect_geoms = [self.model.geom(name).id for name in self.effects]
        for mechanism in self.mechanisms:
            self.world.set_joint(mechanism.name, mechanism.start)
        starts = changes.robot_starts() if changes else draw_starts(staging.spawn, streams.robot)
        self.robot_start = spawn_robot(self.world, self.robot, starts)
        if trial:
            self._settle(self._move)
            self._tracker.note_shared_with(trial._tracker)
            self._tracker.start()
            for stage, condition in zip(task.stages, self.goal.stages, strict=False):
                if ask(condition, self.world):
                    _warn_of_a_free_stage(task.name, stage.name)
        else:
            self._settle(self.advance)
            if self.solved():
                raise NoRoomError("the task already done")
            # To lose sight of the target is a perturbation's fair effect.
            if not changes and not self.goal.located and not self._target_is_in_view():
                raise NoRoomError("no view of the target")

    def advance(self, action: Array) -> None:
        self._move(action)
        self._tracker.step()

    def solved(self) -> bool:
        return self.goal.is_met(self.world)

    def strictly_solved(self) -> bool:
        return self.goal.is_strictly_met(self.world)

    def shown_effects(self) -> set[str]:
        return {name for fixture in self._with_effects for name in fixture.shown_effects(self.world)}

    def paint_effects(self, shown: Sequence[bool]) -> None:
        """One for each of `effects`. Call before drawing."""
        self.model.geom_rgba[self._effect_geoms] = np.outer(shown, _MATERIALS_OWN_RGBA)

    def configuration(self) -> dict[str, Any]:
        layout = self.kitchen.layout
        return {
            "layout": layout.number,
            "layout_shape": layout.shape,
            "style": self.kitchen.style.number,
            "fixtures": {fixture.name: fixture.pose.position.round(4).tolist() for fixture in self.kitchen.fixtures},
            "objects": {
                item.name: {"category": item.shape.category, "instance": item.shape.instance} for item in self.items
            },
            "spawn": {"xyz": self.model.body(ROOT).pos.tolist(), "wxyz": self.model.body(ROOT).quat.tolist()},
        }

    def memory(self) -> dict[str, Any]:
        """What MuJoCo's own state leaves out: latches, timers, the controllers' targets and the task's memory."""
        targets = {name: value.tolist() for name, value in self.robot.targets._asdict().items()}
        memory = {"controller": targets, **{fixture.name: dict(fixture.memory) for fixture in self._with_memory}}
        return memory | {f"task_{number}": copy.deepcopy(each.memory) for number, each in enumerate(self.remembering)}

    def scene_hash(self) -> str:
        """Of how things stand and what is asked, without what the conditions remember."""
        return hash_state(self.data.qpos, self.configuration(), {"instruction": self.goal.instruction})

    def _move(self, action: Array) -> None:
        self.robot.step(action)
        self.world.measure_contacts()
        for fixture in self._with_memory:
            fixture.update(self.world)

    def _settle(self, advance: Callable[[Array], None]) -> None:
        data = self.data
        if data.ncon and data.contact.dist.min() < -_DEEPEST_OVERLAP_M:
            bodies = self.model.geom_bodyid[data.contact.geom[data.contact.dist.argmin()]]
            raise NoRoomError(f"an overlap of {' and '.join(self.model.body(body).name for body in bodies)}")
        self.model.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        for step in range(4 * _SETTLING_STEPS):
            advance(np.zeros(ACTION_WIDTH))
            if step + 1 >= _SETTLING_STEPS and not self._restless():
                break
        if restless := self._restless():
            raise NoRoomError(f"no place where the {restless} lay still")

    def _target_is_in_view(self) -> bool:
        target = self.goal.handled[0]
        if isinstance(target, Item):
            # The middle of a bounding box can be empty, as it is for a banana.
            pose = self.world.pose(target.name)
            points = [pose.position, *(pose.apply(grasp.position_m) for grasp in target.shape.grasps)]
            return any(is_in_view(self.world, target.name, point) for point in points)
        if isinstance(target, Fixture):
            up_its_middle = [target.pose.apply((0, 0, share * target.size[2])) for share in (0.2, 0.6)]
            return any(
                is_in_view(self.world, target.name, point) for point in [target.position(self.world), *up_its_middle]
            )
        body = self.model.geom(target.name).bodyid[0] if isinstance(target, Button) else target.name
        return is_in_view(self.world, self.model.body(body).name, target.position(self.world))

    def _restless(self) -> str | None:
        for item in self.items:
            speeds = np.abs(self.data.qvel[self.world.dof_index(item.name) :][:6])
            if speeds[:3].max() > _FASTEST_M_S or speeds[3:].max() > _FASTEST_RAD_S:
                return item.name
        return None
