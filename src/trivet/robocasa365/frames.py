"""The three cameras' images and calibration in one episode, made only when they are wanted."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.cameras import CameraIntrinsics
from trivet.contract.conventions import Modality
from trivet.contract.perturbations import Perturbations
from trivet.perturbations.image_noise import with_image_noise
from trivet.render.png import png_bytes
from trivet.render.renderer import Image
from trivet.robocasa365.contract import CONTRACT, EXTENDED_CONTRACT, IMAGE_SIZE

Frame = NDArray[np.uint8]
Draw = Callable[[Sequence[str], int, int, Collection[str]], Sequence[Image]]
"""Takes the cameras' names, a height, a width, and the names of those whose depth is wanted too."""
Locate = Callable[[str], tuple[float, NDArray[Any], NDArray[Any]]]
"""Gives a camera's `cam_fovy`, `cam_xpos` and `cam_xmat`, as they are in the frame that `Draw` would draw."""

_MUJOCO_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0])


class Frames:
    def __init__(self, options: SimulatorOptions, perturbations: Perturbations, draw: Draw, locate: Locate) -> None:
        self._options, self._perturbations, self._draw, self._locate = options, perturbations, draw, locate
        self._offered = (EXTENDED_CONTRACT if options.extra_sensors else CONTRACT).cameras
        self._colour_of = {
            each.name: each.name.removesuffix("_depth") for each in self._offered if each.modality is Modality.DEPTH
        }
        self._step = -1
        self._drawn: dict[str, NDArray[Any]] = {}
        self.recorded: dict[str, bytes] = {}
        """Files by name, if images are recorded."""

    def advance(self) -> None:
        """Call at the start of the episode, and after each step."""
        self._step += 1
        self._drawn = {}
        if self._options.sensors:
            names = [camera.name for camera in self._offered]
            self.of(names)
            self.calibrations(names)

    def of(self, cameras: Collection[str]) -> dict[str, NDArray[Any]]:
        """The present images, for the caller to keep."""
        if missing := [name for name in cameras if name not in self._drawn]:
            lenses = self._lenses(missing)
            with_depth = [self._colour_of[name] for name in missing if name in self._colour_of]
            images = dict(zip(lenses, self._draw(lenses, IMAGE_SIZE, IMAGE_SIZE, with_depth), strict=True))
            for name in missing:
                if name in self._colour_of:
                    self._keep(name, _depth_m(images[self._colour_of[name]]))
                else:
                    self._keep(name, self.as_sensed(images[name].rgb, name, self._step))
        return {name: self._drawn[name].copy() for name in cameras}

    def as_sensed(self, rgb: Frame, camera: str, step: int) -> Frame:
        """With any noise that the run adds to the robot's cameras. One that only films has none."""
        is_the_robots = any(each.name == camera for each in self._offered)
        return with_image_noise(rgb, self._perturbations, camera, step) if is_the_robots else rgb

    def calibrations(self, cameras: Collection[str]) -> dict[str, dict[str, Any]]:
        """`Observation.cameras` for those images. A depth image shares the entry of its colour image."""
        return {name: self._calibration(name) for name in self._lenses(cameras)} if self._options.extra_sensors else {}

    def _lenses(self, cameras: Collection[str]) -> list[str]:
        return list(dict.fromkeys(self._colour_of.get(name, name) for name in cameras))

    def _keep(self, name: str, image: NDArray[Any]) -> None:
        self._drawn[name] = image
        if self._options.record_images:
            pixels = np.rint(1000 * image).clip(0, 2**16 - 1).astype(np.uint16) if name in self._colour_of else image
            self.recorded[f"{name}_{self._step:05d}.png"] = png_bytes(pixels)

    def _calibration(self, name: str) -> dict[str, Any]:
        fovy_degrees, position, rotation = self._locate(name)
        lens, pose = CameraIntrinsics.from_fov(fovy_degrees, IMAGE_SIZE, IMAGE_SIZE), np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation.reshape(3, 3) @ _MUJOCO_FROM_OPTICAL, position
        calibration = {
            "intrinsics": np.array([lens.fx, lens.fy, lens.cx, lens.cy]),
            "world_from_camera": pose,
            "captured_at": self._step * CONTRACT.step_seconds,
        }
        if self._options.record_images:
            self.recorded[f"{name}_{self._step:05d}.json"] = json.dumps(calibration, default=np.ndarray.tolist).encode()
        return calibration


def _depth_m(image: Image) -> NDArray[np.float32]:
    """Zero where the camera sees nothing."""
    assert image.depth is not None
    return np.where(np.isfinite(image.depth), image.depth, 0).astype(np.float32)
