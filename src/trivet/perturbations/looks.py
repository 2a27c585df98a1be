"""Changes a compiled model's lights and cameras. RoboCasa's own interpreter imports this too, with its older MuJoCo."""

from __future__ import annotations

import math
from typing import Any

import mujoco
import numpy as np


def change_looks(model: mujoco.MjModel, looks: dict[str, Any]) -> None:
    """`looks` is from `draw_looks`. Physics is untouched, and the pictures follow after the next `mj_camlight`."""
    if looks["light"]:
        _relight(model, **looks["light"])
    for name, move in looks["cameras"].items():
        camera, offset_m = model.camera(name), np.empty(3)
        mujoco.mju_rotVecQuat(offset_m, np.array(move["offset_m"]), camera.quat)
        camera.pos += offset_m
        mujoco.mju_quatIntegrate(camera.quat, np.array(move["turn_rad"]), 1.0)


def _relight(model: mujoco.MjModel, gain_rgb: list[float], turn_rad: float) -> None:
    for part in ("ambient", "diffuse", "specular"):
        getattr(model, f"light_{part}")[:] *= gain_rgb
        getattr(model.vis.headlight, part)[:] *= gain_rgb
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    model.light_dir[:, :2] = model.light_dir[:, :2] @ np.array([[cos, sin], [-sin, cos]])
