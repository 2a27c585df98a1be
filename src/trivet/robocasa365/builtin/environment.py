"""A built-in task, behind Trivet's `Environment`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Evidence, Outcome, Verdict, hash_state
from trivet.contract.errors import SimulatorError
from trivet.contract.perturbations import Factor, Perturbations
from trivet.contract.values import Action, Observation
from trivet.kitchen.sampling.style import choose
from trivet.render.posed_scene import PosedScene, contacts_of, viewpoint_of
from trivet.render.renderer import Image, Renderer, create_renderer
from trivet.robocasa365.builtin.episode import KitchenEpisode, perturbed, sample_episode
from trivet.robocasa365.builtin.paraphrases import PARAPHRASES
from trivet.robocasa365.builtin.scene.overview import overview_pose, place_overview_camera
from trivet.robocasa365.builtin.task import KitchenTask
from trivet.robocasa365.contract import CONTRACT, checked_values
from trivet.robocasa365.foresight import foresee
from trivet.robocasa365.frames import Frame, Frames
from trivet.robocasa365.thresholds import EVENT_THRESHOLDS
from trivet.robots.mobile_panda.robot import READINGS
from trivet.robots.panda import ROOT
from trivet.sim.native import fault
from trivet.tasks.events import EventDetector, switchings
from trivet.tasks.world import robot_parts

_DIRTYING_STEPS = 10


class KitchenEnvironment:
    """Every reset compiles a new model, so nothing of one episode can reach the next."""

    episode: KitchenEpisode
    foresee = staticmethod(foresee)

    def __init__(self, task: KitchenTask, options: SimulatorOptions) -> None:
        self._task, self._options = task, options
        self._renderer: Renderer | None = None
        self._effects: set[str] = set()

    def reset(self, episode: EpisodeId) -> None:
        self._begin(episode)
        if self._options.audit_reset:
            clean, rng = self._start_hash, episode.generator("audit_reset")
            for _ in range(_DIRTYING_STEPS):
                self.step(CONTRACT.wander(Observation(), rng))
            self._begin(episode)
            if self._start_hash != clean:
                raise SimulatorError(f"{episode.task} {episode.index} began differently when it was reset again.")

    def observe(self, cameras: Collection[str]) -> Observation:
        state = {name: self._rows[-1][name].copy() for name in ("ee_pose", "base_pose")}
        if self._options.extra_sensors:
            robot = self.episode.robot
            state |= {"joint_pos": robot.arm_rad.astype(np.float32), "torso_pos": np.array([robot.torso_m], np.float32)}
        return Observation(
            state=state,
            sensors=self._frames.of(cameras),
            instruction=self._instruction,
            time=(len(self._rows) - 1) * CONTRACT.step_seconds,
            cameras=self._frames.calibrations(cameras),
        )

    def step(self, action: Action) -> Verdict | None:
        episode = self.episode
        episode.advance(checked_values(action))
        # MuJoCo answers a divergence by putting every joint back to zero, which shuts every door.
        reason = fault(episode.data)
        solved = not reason and episode.solved()
        before, self._effects = self._effects, episode.shown_effects()
        self._detector.after_step(solved=solved, appliance_changes=switchings(before, self._effects))
        self._record()
        if reason:
            return Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason=reason)
        return Verdict(outcome=Outcome.SUCCESS) if solved else None

    def evidence(self) -> Evidence:
        episode, goal = self.episode, self.episode.goal
        return Evidence(
            instruction=self._instruction,
            configuration=self._configuration(),
            initial_state=self._initial_state,
            final_state=self._state(),
            start_hash=self._start_hash,
            final_hash=self._hash(),
            progress=self._detector.progress,
            events=tuple(self._detector.events),
            series={name: np.array([row[name] for row in self._rows]) for name in self._rows[0]},
            measurements={"strict": episode.strictly_solved()} if goal.strict else {},
            images=dict(self._frames.recorded),
            nearest_m=self._detector.nearest_m,
            base_hash=self._base_hash,
        )

    def film(
        self, series: Mapping[str, NDArray[Any]], camera: str, height: int, width: int, rows: Sequence[int]
    ) -> Iterator[Frame]:
        model, data = self.episode.model, self.episode.data
        model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)  # Sleeping bodies would keep their poses.
        for row in rows:
            data.qpos[:] = series["qpos"][row]
            mujoco.mj_kinematics(model, data)
            mujoco.mj_camlight(model, data)
            place_overview_camera(model, data, self.episode.kitchen.layout)
            (image,) = self._draw([camera], height, width, effects=series["effects"][row])
            yield self._frames.as_sensed(image.rgb, camera, row)

    def posed_scene(self) -> PosedScene:
        episode, model, data = self.episode, self.episode.model, self.episode.data
        episode.paint_effects(self._rows[-1]["effects"])
        view = overview_pose(model, data, episode.kitchen.layout)
        points = episode.world.contacts.points()
        return PosedScene(
            model,
            data.geom_xpos,
            data.geom_xmat,
            model.geom_bodyid,
            episode.world.parts,
            contacts_of(
                episode.world.contacts.geoms(ROOT), points.geoms, points.positions, points.normals, points.forces_n
            ),
            viewpoint_of(view.position, view.rotation),
        )

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
            self._renderer = None
        # The frames refer back to this, so a scene of 40 MB would stay until Python's next full collection.
        vars(self).pop("_frames", None)

    def _begin(self, episode: EpisodeId) -> None:
        self.close()
        self.episode, self._perturbations = sample_episode(self._task, episode), Perturbations({}, episode)
        self._base_hash = self._hash()
        if self._options.perturbations:
            self._perturbations = Perturbations(self._options.perturbations, episode)
            self.episode = perturbed(self.episode, self._perturbations)
        sampled = self.episode
        self._instruction = self._worded(episode)
        objects = [item.name for item in sampled.items]
        self._detector = EventDetector(sampled.world, sampled.goal, self._task.stages, objects, EVENT_THRESHOLDS)
        self._effects = sampled.shown_effects()
        self._frames = Frames(self._options, self._perturbations, self._draw, self._locate)
        self._rows: list[dict[str, Any]] = []
        self._record()
        self._initial_state = self._state()
        self._start_hash = self._hash() if self._perturbations else self._base_hash

    def _worded(self, episode: EpisodeId) -> str:
        goal = self.episode.goal
        if level := self._perturbations.levels.get(Factor.LANGUAGE):
            return PARAPHRASES[episode.task][level - 1].format(**goal.slots)
        if templates := self._options.instructions.get(episode.task):
            return choose(episode.generator("instruction"), templates).format(**goal.slots)
        return goal.instruction

    def _configuration(self) -> dict[str, Any]:
        return self.episode.configuration() | self._perturbations.configuration

    def _record(self) -> None:
        episode, readings = self.episode, self.episode.robot.readings()
        grip, target = (readings[READINGS[name]][:3].tolist() for name in ("ee_pose", "ee_target"))
        readings, world = readings.astype(np.float32), episode.world
        is_pressed = len(self._rows) > 0 and any(map(world.pressing_on, robot_parts(world)))
        self._rows.append(
            {
                **{name: readings[place] for name, place in READINGS.items()},
                "tracking_error_m": math.dist(grip, target),
                "contact_force_n": world.contacts.normal_force_n(ROOT) if is_pressed else 0.0,
                "qpos": episode.data.qpos.astype(np.float32),
                "effects": [name in self._effects for name in episode.effects],
            }
        )
        self._frames.advance()

    def _draw(
        self,
        cameras: Sequence[str],
        height: int,
        width: int,
        with_depth: Collection[str] = (),
        effects: Sequence[bool] | None = None,
    ) -> list[Image]:
        self.episode.paint_effects(self._rows[-1]["effects"] if effects is None else effects)
        self._renderer = self._renderer or create_renderer(self._options.renderer, self.episode.model)
        return self._renderer.render_all(self.episode.data, cameras, height, width, with_depth)

    def _locate(self, camera: str) -> tuple[float, NDArray[Any], NDArray[Any]]:
        posed = self.episode.data.camera(camera)
        return self.episode.model.cam_fovy.item(posed.id), posed.xpos, posed.xmat

    def _state(self) -> dict[str, Any]:
        episode, world = self.episode, self.episode.world
        return {
            **{name: self._rows[-1][name].tolist() for name in ("ee_pose", "base_pose")},
            "objects": {item.name: world.pose(item.name).xyz_xyzw.tolist() for item in episode.items},
            "joints": {each.name: world.joint(each.name) for each in episode.mechanisms},
            "memory": episode.memory(),
        }

    def _hash(self) -> str:
        """It keeps the task's own wording, so that runs which differ only in theirs are paired."""
        episode = self.episode
        scene = {**self._configuration(), "instruction": episode.goal.instruction}
        return hash_state(episode.data.qpos, episode.data.qvel, episode.memory(), scene)
