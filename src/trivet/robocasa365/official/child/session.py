"""One RoboCasa episode after another, stepped as the official gym wrapper steps them."""

from __future__ import annotations

import gc
import random
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from robocasa.utils.env_utils import create_env

from trivet.perturbations.looks import change_looks
from trivet.robocasa365.official.child import description, perturbing, scenery
from trivet.robocasa365.official.child.deferred_renderer import DeferredRenderer
from trivet.robocasa365.official.child.kernels import cache_kernels
from trivet.robocasa365.official.child.patches import OBSERVED, apply_patches

_GRIPPER_AND_MODE = [6, 11]
_INSTABILITIES = [getattr(mujoco.mjtWarning, f"mjWARN_BAD{name}").value for name in ("QPOS", "QVEL", "QACC")]


class RobocasaSession:
    """Its public methods are the requests that the parent may make."""

    def __init__(self) -> None:
        cache_kernels()
        self._patches = apply_patches()
        mujoco.set_mju_user_warning(print)  # MuJoCo would write a log into the user's working folder.
        self._env: Any = None
        self._renderer = DeferredRenderer()
        gc.freeze()

    def reset(self, task: str, split: str, seed: int, start_changes: Sequence[Any] = ()) -> dict[str, Any]:
        """Gives the scene that the official wrapper's `reset(seed=seed)` does, but for a perturbed robot's start."""
        self._env = None
        gc.collect()
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        # A task's object remembers things from one episode to the next, and a new one costs nothing before its reset.
        self._env = create_env(task, split=split, seed=seed)
        gc.disable()
        try:
            with perturbing.changed_start(start_changes) as tried:
                observation = self._env.reset()
        finally:
            gc.enable()
        meta = self._env.get_ep_meta()
        return {
            "instruction": meta["lang"],
            "start_change": tried[-1] if tried else None,
            "idle_patches": [name for name, took_effect in self._patches.items() if not took_effect(self._env)],
            "configuration": _configuration(meta, seed),
            "scene": description.describe(self._env),
            "row": self._row(observation),
            "measured": description.measure(self._env),
            **self.state(),
        }

    def step(self, action: Any) -> dict[str, Any]:
        action = action.copy()
        action[_GRIPPER_AND_MODE] = np.where(action[_GRIPPER_AND_MODE] < 0.5, -1.0, 1.0)
        observation, *_ = self._env.step(action)
        return {
            # The step has asked already. The wrapper asks again, and some tasks remember being asked.
            "success": bool(self._env._check_success()),
            "unstable": bool(self._data.warning.number[_INSTABILITIES].any()),
            "row": self._row(observation),
            "measured": description.measure(self._env),
        }

    def change_looks(self, looks: dict[str, Any]) -> None:
        change_looks(self._model, looks)
        mujoco.mj_camlight(self._model, self._data)
        self._capture.retake_cameras_and_lights()

    def paraphrase(self, number: int) -> str:
        return perturbing.paraphrase(self._env, number)

    def state(self) -> dict[str, Any]:
        bodies = {name: self._data.body(body) for name, body in self._env.obj_body_id.items()}
        objects = {
            name: {"position": body.xpos.tolist(), "quaternion_xyzw": np.roll(body.xquat, -1).tolist()}
            for name, body in bodies.items()
        }
        return {"qpos": self._data.qpos, "qvel": self._data.qvel, "objects": objects}

    def pose(self, qpos: Any, site_opacity: Any) -> None:
        """Exposes a recorded moment. The episode cannot go on afterwards."""
        self._data.qpos[:] = qpos
        self._model.site_rgba[:, 3] = site_opacity
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
            stage(self._model, self._data)
        self._capture.render()

    def draw(self, cameras: list[str], height: int, width: int, with_depth: list[str]) -> list[dict[str, Any]]:
        self._renderer.show(self._env.sim, self._capture)
        return [self._renderer.draw(camera, height, width, depth=camera in with_depth) for camera in cameras]

    def locate(self, camera: str) -> list[Any]:
        """Its field of view, and its position and rotation in the frame that `draw` would draw."""
        index, frame = self._model.camera(camera).id, self._capture.frame
        return [float(self._model.cam_fovy[index]), frame["cam_xpos"][index], frame["cam_xmat"][index]]

    def joint_addresses(self) -> dict[str, list[int]]:
        """In `qpos`."""
        robot = self._env.robots[0].robot_model
        joints = {"joint_pos": robot.arm_joints, "torso_pos": robot.torso_joints}
        return {key: [int(self._model.joint(name).qposadr[0]) for name in names] for key, names in joints.items()}

    def scenery(self) -> dict[str, Any]:
        return scenery.describe(self._model, self._capture.vopt)

    def moment(self) -> dict[str, Any]:
        return scenery.moment(self._model, self._capture.frame)

    def contacts(self) -> dict[str, Any]:
        contact = self._data.contact
        return {"points": contact.pos, "normals": contact.frame[:, :3]}

    def _row(self, observation: dict[str, Any]) -> dict[str, Any]:
        state = {name: np.concatenate([observation[key] for key in keys]) for name, keys in OBSERVED.items()}
        return {
            **{name: values.astype(np.float32) for name, values in state.items()},
            "qpos": self._data.qpos,
            "ctrl": self._data.ctrl,
            "contact_count": self._data.ncon,
            "site_opacity": self._model.site_rgba[:, 3],
        }

    @property
    def _model(self) -> Any:
        return self._env.sim.model._model

    @property
    def _data(self) -> Any:
        return self._env.sim.data._data

    @property
    def _capture(self) -> Any:
        return self._env.sim._render_context_offscreen


def _configuration(meta: dict[str, Any], seed: int) -> dict[str, Any]:
    return {
        "robocasa_seed": seed,
        "layout": meta["layout_id"],
        "style": meta["style_id"],
        "fixtures": meta["fixture_refs"],
        "objects": {
            each["name"]: {
                "category": each["info"]["cat"],
                "model": each["info"]["mjcf_path"].rpartition("/models/assets/")[2],
            }
            for each in meta["object_cfgs"]
        },
        "robot_position": meta["init_robot_base_pos"],
        "robot_euler": meta["init_robot_base_ori"],
    }
