"""How a model's camera maps space to pixels."""

from __future__ import annotations

from typing import NamedTuple

import mujoco
import numpy as np

from trivet.contract.errors import UsageError, unknown_name

MAX_IMAGE_SIDE = 4096

_ORTHOGRAPHIC = mujoco.mjtProjection.mjPROJ_ORTHOGRAPHIC.value


class Lens(NamedTuple):
    """In the optical frame (x right, y down, z forward), a point lands on `focal * xy / z + centre`.

    The top left pixel spans 0 to 1. An orthographic lens does not divide by z: its focal length is pixels a metre.
    """

    height: int
    width: int
    focal_x: float
    focal_y: float
    centre_x: float
    centre_y: float
    near: float
    far: float
    orthographic: bool


def fixed_camera(model: mujoco.MjModel, name: str) -> mujoco.MjvCamera:
    camera = mujoco.MjvCamera()
    camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
    camera.fixedcamid = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_CAMERA, name)
    if camera.fixedcamid < 0:
        raise unknown_name("camera", name, [model.camera(index).name for index in range(model.ncam)])
    return camera


def lens_of(model: mujoco.MjModel, camera: mujoco.MjvCamera, height: int, width: int) -> Lens:
    """The same frustum as MuJoCo's renderer uses, whether the camera gives a field of view or intrinsics."""
    if not (0 < height <= MAX_IMAGE_SIDE and 0 < width <= MAX_IMAGE_SIDE):
        raise UsageError(f"Cannot draw {height} x {width} pixels. Each side must be from 1 to {MAX_IMAGE_SIDE}.")
    frustum = np.zeros((3, 2), np.float32)
    mujoco.mjv_cameraFrustum(frustum[0], frustum[1], frustum[2], model, camera)
    (above, below), (left, right), (near, far) = frustum.tolist()
    if left + right == 0:
        left = right = (above + below) / 2 * width / height
    orthographic = model.cam_projection.item(camera.fixedcamid) == _ORTHOGRAPHIC
    distance = 1.0 if orthographic else near
    per_x, per_y = width / (left + right), height / (above + below)
    return Lens(
        int(height),
        int(width),
        per_x * distance,
        per_y * distance,
        per_x * left,
        per_y * above,
        near,
        far,
        orthographic,
    )
