"""RoboCasa's episodes, behind Trivet's `Environment`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Evidence, Outcome, Verdict, hash_state
from trivet.contract.errors import SimulatorError, UsageError, unknown_name
from trivet.contract.perturbations import Factor, Perturbations
from trivet.contract.values import Action, Observation
from trivet.perturbations.draws import draw_looks, start_changes
from trivet.processes.child import ChildProcess
from trivet.render.posed_scene import PosedScene, contacts_of, viewpoint_of
from trivet.render.renderer import Image
from trivet.robocasa365.contract import ACTION_WIDTH, CONTRACT, checked_values
from trivet.robocasa365.foresight import foresee
from trivet.robocasa365.frames import Frames
from trivet.robocasa365.official.diagnosis import EpisodeWatch
from trivet.robocasa365.official.install import find_interpreter, gl_backend
from trivet.robocasa365.official.process import start_robocasa
from trivet.robocasa365.official.replica import SceneReplica
from trivet.robots.panda import ROOT

_CAMERAS = {
    "agentview_center": "robot0_agentview_center",
    "agentview_left": "robot0_agentview_left",
    "agentview_right": "robot0_agentview_right",
    "wrist": "robot0_eye_in_hand",
}
_POSES = ("ee_pose", "base_pose")
_DIRTYING_STEPS = 10
_UNSTABLE = Verdict(
    outcome=Outcome.SIMULATOR_FAILURE,
    reason="non_finite_state",
    detail="The physics diverged, and MuJoCo put every joint back to zero.",
)


class OfficialEnvironment:
    """Plays episodes of any task in one child process, which a reset replaces if it has died."""

    episode: EpisodeId
    watch: EpisodeWatch
    foresee = staticmethod(foresee)

    def __init__(self, options: SimulatorOptions) -> None:
        self._options = options
        self._launch = find_interpreter(options), gl_backend(options.renderer)
        self._child: ChildProcess | None = None
        self._replica, self._replica_is_stale = SceneReplica(), True
        self._start: dict[str, Any] = {}
        self._rows: list[dict[str, Any]] = []
        self._joints: dict[str, list[int]] = {}
        """Where in `qpos` each of the extra states is."""

    def reset(self, episode: EpisodeId) -> None:
        if self._child is None or not self._child.alive:
            self._child = start_robocasa(*self._launch)
        self._begin(episode)
        if self._options.audit_reset:
            self._audit_reset(episode)

    def observe(self, cameras: Collection[str]) -> Observation:
        row = self._rows[-1]
        joints = {name: row["qpos"][places].astype(np.float32) for name, places in self._joints.items()}
        return Observation(
            state={name: row[name].copy() for name in _POSES} | joints,
            sensors=self._frames.of(cameras),
            instruction=self._start["instruction"],
            time=(len(self._rows) - 1) * CONTRACT.step_seconds,
            cameras=self._frames.calibrations(cameras),
        )

    def step(self, action: Action) -> Verdict | None:
        reply = self._call("step", action=checked_values(action))
        self.watch.after_step(reply["measured"], solved=reply["success"] and not reply["unstable"])
        self._record(reply["row"])
        # A kitchen with every joint at zero has its doors shut, which some tasks would count as a success.
        if reply["unstable"]:
            return _UNSTABLE
        return Verdict(outcome=Outcome.SUCCESS) if reply["success"] else None

    def evidence(self) -> Evidence:
        start, end, detector = self._start, self._call("state"), self.watch.detector
        return Evidence(
            instruction=start["instruction"],
            configuration=start["configuration"],
            initial_state=_summary(start, self._rows[0]),
            final_state=_summary(end, self._rows[-1]),
            start_hash=self._start_hash(),
            final_hash=hash_state(end["qpos"], end["qvel"]),
            progress=detector.progress,
            events=tuple(detector.events),
            measurements=self.watch.measurements(),
            nearest_m=detector.nearest_m,
            series={name: np.array([row[name] for row in self._rows]) for name in self._rows[0]},
            images=dict(self._frames.recorded),
            base_hash=self._base_hash,
        )

    def film(
        self, series: Mapping[str, NDArray[Any]], camera: str, height: int, width: int, rows: Sequence[int]
    ) -> Iterator[NDArray[np.uint8]]:
        for row in rows:
            self._call("pose", qpos=series["qpos"][row], site_opacity=series["site_opacity"][row])
            yield self._frames.as_sensed(self._draw([camera], height, width)[0].rgb, camera, row)

    def posed_scene(self) -> PosedScene:
        model, data = self._loaded_replica().posed(self._call("moment"))
        tree, measured, bodies = self.watch.world.tree, self.watch.world.measured, np.zeros(model.ngeom, np.int32)
        bodies[: len(tree.solid)] = tree.arrays["geom_bodyid"]
        contacts = contacts_of(
            tree.geoms(ROOT), measured["contacts"], **self._call("contacts"), forces_n=measured["normal_forces_n"]
        )
        viewpoint = viewpoint_of(*self._locate("agentview_left")[1:])
        return PosedScene(model, data.geom_xpos, data.geom_xmat, bodies, tree.body_names, contacts, viewpoint)

    def close(self) -> None:
        if self._child is not None:
            self._child.close()

    def _begin(self, episode: EpisodeId) -> None:
        perturbations = Perturbations(self._options.perturbations, episode)
        self._replica_is_stale, self._rows = True, []
        self._frames = Frames(self._options, perturbations, self._draw, self._locate)
        scene = {"task": episode.task, "split": episode.split, "seed": episode.derive_seed("scene")}
        self._start = self._call("reset", **scene)
        if idle := self._start["idle_patches"]:
            raise UsageError(
                f"Trivet's patch {' and '.join(idle)} has no effect on this RoboCasa or robosuite, whose code must "
                "have changed. Install the commits that docs/guides/leaderboard.md names."
            )
        self._base_hash = self._start_hash()
        if perturbations:
            self._perturb(scene, perturbations)
        self.episode, self.watch = episode, EpisodeWatch(episode.task, self._start)
        if self._options.extra_sensors:
            self._joints = self._call("joint_addresses")
        self._record(self._start["row"])

    def _perturb(self, scene: Mapping[str, Any], perturbations: Perturbations) -> None:
        if Factor.ROBOT_START in perturbations:
            changes = [{**each.base._asdict(), "arm_rad": each.arm_rad} for each in start_changes(perturbations)]
            self._start = self._call("reset", **scene, start_changes=changes)
            perturbations.note(Factor.ROBOT_START, self._start["start_change"])
        if level := perturbations.levels.get(Factor.LANGUAGE):
            self._start["instruction"] = self._call("paraphrase", number=level)
        scene_cameras = [_CAMERAS["agentview_left"], _CAMERAS["agentview_right"]]
        self._call("change_looks", looks=draw_looks(perturbations, scene_cameras, _CAMERAS["wrist"]))
        self._start["configuration"] |= perturbations.configuration

    def _audit_reset(self, episode: EpisodeId) -> None:
        clean = self._start_hash()
        for values in episode.generator("audit_reset").uniform(-1, 1, (_DIRTYING_STEPS, ACTION_WIDTH)):
            self._call("step", action=values)
        self._begin(episode)
        if self._start_hash() != clean:
            raise SimulatorError(f"{episode.task} {episode.index} began differently when it was reset a second time.")

    def _start_hash(self) -> str:
        start = self._start
        return hash_state(start["qpos"], start["qvel"], {**start["configuration"], "instruction": start["instruction"]})

    def _record(self, row: dict[str, Any]) -> None:
        target = self.watch.world.base_from_target
        row["ee_target"] = target.xyz_xyzw.astype(np.float32)
        row["tracking_error_m"] = math.dist(row["ee_pose"][:3], target.position)
        row["contact_force_n"] = float(self.watch.contact_force_n())
        self._rows.append(row)
        self._frames.advance()

    def _draw(self, names: Sequence[str], height: int, width: int, with_depth: Collection[str] = ()) -> list[Image]:
        if unknown := [name for name in names if name not in _CAMERAS]:
            raise unknown_name("camera", unknown[0], _CAMERAS)
        cameras, deep = [_CAMERAS[name] for name in names], [_CAMERAS[name] for name in with_depth]
        if self._options.renderer == "gl":
            drawn = self._call("draw", cameras=cameras, height=height, width=width, with_depth=deep)
            return [Image(**layers) for layers in drawn]
        return self._loaded_replica().draw(self._call("moment"), cameras, height, width, deep)

    def _loaded_replica(self) -> SceneReplica:
        if self._replica_is_stale:
            self._replica.load(self._call("scenery"))
            self._replica_is_stale = False
        return self._replica

    def _locate(self, name: str) -> tuple[float, NDArray[Any], NDArray[Any]]:
        fovy_degrees, position, rotation = self._call("locate", camera=_CAMERAS[name])
        return fovy_degrees, position, rotation

    def _call(self, request: str, **arguments: Any) -> Any:
        if self._child is None or not self._child.alive:
            raise SimulatorError("RoboCasa is not in an episode. Reset the environment first.")
        return self._child.call(request, **arguments)


def _summary(state: Mapping[str, Any], row: Mapping[str, Any]) -> dict[str, Any]:
    return {**{name: row[name].tolist() for name in _POSES}, "objects": state["objects"]}
