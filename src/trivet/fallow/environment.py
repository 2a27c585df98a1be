"""One Fallow task, as the runner and `Session` drive it."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from trivet.adapters.robot import State
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Evidence, Outcome, Verdict, hash_state
from trivet.contract.errors import SimulatorError
from trivet.contract.perturbations import Factor, Perturbations
from trivet.contract.values import Action, Observation
from trivet.fallow import variation
from trivet.fallow.actions import EE_POSE, checked
from trivet.fallow.contract import BASE_POSITION_M, STEP_SECONDS
from trivet.fallow.recording import Recording
from trivet.fallow.sensors.cameras import CAMERAS, CameraStream
from trivet.fallow.sensors.state_renderer import SceneState, StateRenderer
from trivet.fallow.station.perturbing import PerturbedStation
from trivet.fallow.station.world import StationWorld, let_sleep_all_but, station_world
from trivet.fallow.tasks.task import FallowTask, at_rest
from trivet.fallow.thresholds import EVENT_THRESHOLDS, THRESHOLDS
from trivet.perturbations.image_noise import with_image_noise
from trivet.render.posed_scene import PosedScene, contacts_of, viewpoint_of
from trivet.robots.fixed_panda.control import HOME_RAD
from trivet.robots.panda import ROOT
from trivet.sim import native
from trivet.sim.engines import BUILTIN
from trivet.skills.planning.kinematics import grip_pose
from trivet.tasks.conditions.tracking import Tracker
from trivet.tasks.events import EventDetector
from trivet.tasks.things import Body

SETTLING_STEPS = range(6, 60)
"""The fewest and the most steps that objects get to come to rest, before the clock starts."""
FASTEST_VALID_SPEED = 200.0
"""Of any joint, in rad/s or m/s. A jar that rolls at the speed of a fall from the worktop spins more slowly."""
FASTEST_VALID_OBJECT_M_S = 10.0


class FallowEnvironment:
    def __init__(
        self, compiled: mujoco.MjModel, task: type[FallowTask], options: SimulatorOptions, sim: str = BUILTIN
    ) -> None:
        """`compiled` is never changed: episodes run in a copy."""
        self.compiled, self.options, self.sim = compiled, options, sim
        self.objects = [each.name for each in task.objects]
        self._renderer: StateRenderer | None = None
        self._load(compiled, task, sim)
        self.reset_audit: dict[str, Any] | None = None
        """What the audit of the latest reset compared, if there was one."""

    def reset(self, episode: EpisodeId) -> None:
        task, perturbations = type(self.task), Perturbations(self.options.perturbations, episode)
        # Runs are paired on the plain episode in MuJoCo, whatever their perturbations and their engine.
        if self._loaded is not self.compiled or self.sim != BUILTIN:
            self._reload(self.compiled, BUILTIN)
        self._begin(Perturbations({}, episode), HOME_RAD)
        self._base_hash = self._start_hash
        if perturbations:
            station = PerturbedStation(task, perturbations)
            self._reload(station.model, self.sim, station.distractors)
            self._begin(perturbations, station.arm_rad)
        elif self.sim != BUILTIN:
            self._reload(self.compiled, self.sim)
            self._begin(perturbations, HOME_RAD)

    def _reload(self, compiled: mujoco.MjModel, sim: str, distractors: Sequence[str] = ()) -> None:
        self.close()
        self._load(compiled, type(self.task), sim, distractors)

    def _load(
        self, compiled: mujoco.MjModel, task: type[FallowTask], sim: str, distractors: Sequence[str] = ()
    ) -> None:
        self._loaded, self._loose = compiled, [*self.objects, *distractors]
        self.world = station_world(copy.copy(compiled), [*self._loose, *task.fixtures], sim)
        self.task = task(self.world)
        let_sleep_all_but(self.world.model, self.task.carried.name)

    def _begin(self, perturbations: Perturbations, arm_rad: Sequence[float]) -> None:
        world, episode, self._perturbations = self.world, perturbations.episode, perturbations
        variation.restore(self._loaded, world)
        drawn = variation.vary(world, self.objects, episode.generator("variation"))
        drawn |= self.task.reset(episode.generator("task"))
        self._instruction = self.task.instruction(perturbations.levels.get(Factor.LANGUAGE, 0))
        world.robot.reset(arm_rad)
        self._settle()
        self._tracker = Tracker(self.task.name)
        with self._tracker.collecting():
            self.goal = self.task.goal()
        self._tracker.watch(world)
        self._detector = EventDetector(world, self.goal, self.task.stages, self._loose, EVENT_THRESHOLDS)

        self.recording = Recording(world, self.task)
        self.cameras = {name: CameraStream(name, perturbations, self.renderer) for name in CAMERAS}
        self._configuration = {**episode.model_dump(), **drawn, **perturbations.configuration}
        self._configuration |= {"thresholds": THRESHOLDS.model_dump(), "contact_parts": list(world.parts)}
        self._record()
        self._initial_state, self._start_hash = self.state(), self._hash()

    def observe(self, cameras: Collection[str]) -> Observation:
        arm, calibrations = self.world.robot, {}
        sensors: dict[str, NDArray[Any]] = {}
        for name, stream in self.cameras.items():
            if (name in cameras or f"{name}_depth" in cameras) and (frame := stream.latest()):
                images: dict[str, NDArray[Any]] = {name: frame.rgb, f"{name}_depth": frame.depth_m}
                sensors |= {key: image.copy() for key, image in images.items() if key in cameras}
                calibrations[name] = frame.calibration()
        state = {
            "joint_pos": arm.qpos[:7].copy(),
            "joint_vel": arm.qvel[:7].copy(),
            "ee_pose": arm.world_from_grip.xyz_xyzw,
            "gripper_open": np.array([arm.opening]),
        }
        return Observation(state, sensors, self._instruction, self.recording.steps * STEP_SECONDS, calibrations)

    def step(self, action: Action) -> Verdict | None:
        action = checked(action)
        values = np.asarray(action.values, np.float64)
        move = self.world.robot.move_tool if action.kind == EE_POSE else self.world.robot.move_joints
        move(values[:7], values[7])
        self.world.measure_contacts()
        if failure := self._invalid_motion():
            self._record()
            return failure
        changes = self.task.step()
        self._tracker.step()
        solved = self.goal.is_met(self.world)
        self._detector.after_step(solved=solved, appliance_changes=changes)
        self._record()
        return self.task.unsupported() or (Verdict(outcome=Outcome.SUCCESS) if solved else None)

    def unmet(self) -> str:
        """A sentence that names what success still needs."""
        return f"Not met: {', '.join(name for name, holds in self.task.checks().items() if not holds)}."

    def state(self) -> dict[str, Any]:
        data, arm = self.world.data, self.world.robot
        return {
            "joint_pos": arm.qpos[:7].tolist(),
            "ee_pose": arm.world_from_grip.xyz_xyzw.tolist(),
            "gripper_open": arm.opening,
            "objects": {name: self.world.pose(name).xyz_xyzw.tolist() for name in self.objects},
            "qpos": data.qpos.tolist(),
            "qvel": data.qvel.tolist(),
            "carrying": self.task.carrying_state(),
            "task": self.task.state(),
        }

    def evidence(self) -> Evidence:
        series = self.recording.series()
        measurements = {
            "checks": self.task.checks(),
            "peak_contact_force_n": float(series["contact_force_n"].max()),
            "peak_tracking_error_m": float(series["tracking_error_m"].max()),
        }
        return Evidence(
            instruction=self._instruction,
            configuration=self._configuration,
            initial_state=self._initial_state,
            final_state=self.state(),
            start_hash=self._start_hash,
            final_hash=self._hash(),
            progress=self._detector.progress,
            events=tuple(self._detector.events),
            series=series | self._final_samples(),
            measurements=measurements | ({"reset_audit": self.reset_audit} if self.reset_audit else {}),
            images=dict(self.recording.images),
            nearest_m=self._detector.nearest_m,
            base_hash=self._base_hash,
        )

    def film(
        self, series: Mapping[str, NDArray[Any]], camera: str, height: int, width: int, rows: Sequence[int]
    ) -> Iterator[NDArray[np.uint8]]:
        for row in rows:
            state = SceneState(series["qpos"][row], series["appearance"][row])
            rgb = self.renderer().draw(state, camera, height, width).rgb
            yield with_image_noise(rgb, self._perturbations, camera, row) if camera in CAMERAS else rgb

    def posed_scene(self) -> PosedScene:
        world, model = self.world, self.renderer().model
        data = self.renderer().posed(SceneState(world.data.qpos, np.array(self.task.appearance())))
        camera = data.camera("overview")
        points = world.contacts.points()
        return PosedScene(
            model,
            data.geom_xpos,
            data.geom_xmat,
            model.geom_bodyid,
            [model.body(body).name for body in range(model.nbody)],
            contacts_of(world.contacts.geoms(ROOT), points.geoms, points.positions, points.normals, points.forces_n),
            viewpoint_of(camera.xpos, camera.xmat),
        )

    def foresee(self, state: State, action: Action) -> State:
        """As if the arm reached each target within its step."""
        action = checked(action)
        if action.kind == EE_POSE:
            return {**state, "ee_pose": action.values[:7]}
        joints_rad = np.array(action.values[:7])
        return {**state, "joint_pos": joints_rad, "ee_pose": grip_pose(joints_rad).shifted(BASE_POSITION_M).xyz_xyzw}

    def renderer(self) -> StateRenderer:
        if self._renderer is None:
            self._renderer = StateRenderer(self.world.model, type(self.task), self.options.renderer)
        return self._renderer

    def close(self) -> None:
        self.world.robot.engine.release()
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    @property
    def _runs_cameras(self) -> bool:
        return self.options.sensors or self.options.record_images

    def _settle(self) -> None:
        world = self.world
        for step in range(1, SETTLING_STEPS.stop + 1):
            world.robot.hold()
            moving = [name for name in self.objects if not at_rest(Body(name)).holds(world)]
            if step >= SETTLING_STEPS.start and not moving:
                break
        if failure := self._invalid_motion():
            raise SimulatorError(f"The {self.task.name} station could not be reset. {failure.detail}")
        if moving:
            raise SimulatorError(f"The {moving[0]} did not come to rest after the reset. Stand it on a level surface.")
        world.data.time = 0.0
        world.measure_contacts()

    def _record(self) -> None:
        scene_state = self.recording.add_row()
        for name, stream in self.cameras.items():
            delivered = stream.advance(scene_state)
            if delivered and self._runs_cameras and (frame := stream.latest()) and self.options.record_images:
                self.recording.images |= frame.files(name)

    def _final_samples(self) -> dict[str, NDArray[Any]]:
        samples: dict[str, NDArray[Any]] = {}
        for name, stream in self.cameras.items():
            if self._runs_cameras and (frame := stream.latest()):
                parts = {"rgb": frame.rgb, "depth": frame.depth_m, **frame.calibration()}
                samples |= {f"final_{name}_{part}": np.asarray(value) for part, value in parts.items()}
        return samples

    def _invalid_motion(self) -> Verdict | None:
        world = self.world
        fastest = float(np.abs(world.data.qvel).max())
        if reason := native.fault(world.data):
            detail = "The engine reported that it could not take a step."
        elif not fastest <= FASTEST_VALID_SPEED:
            reason, detail = "invalid_motion", f"A joint reached a speed of {fastest:.3g}."
        elif lost := [name for name in self.objects if _is_lost(world, name)]:
            reason, detail = "invalid_motion", f"The {lost[0]} went faster than any fall, or through the floor."
        else:
            return None
        return Verdict(outcome=Outcome.SIMULATOR_FAILURE, reason=reason, detail=detail)

    def _hash(self) -> str:
        model = self.world.model
        told = {"instruction": self._instruction, **self._perturbations.configuration}
        return hash_state(self.state(), model.body_mass, model.geom_friction, told)


def _is_lost(world: StationWorld, name: str) -> bool:
    return world.speeds(name)[0] > FASTEST_VALID_OBJECT_M_S or world.pose(name).position[2] < -0.05
