"""Captures, delays and drops frames. A frame is drawn only if it is read, and is the same whichever others were."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.perturbations import Perturbations
from trivet.fallow.contract import IMAGE_HEIGHT, IMAGE_WIDTH, STEP_SECONDS
from trivet.fallow.sensors import noise
from trivet.fallow.sensors.state_renderer import SceneState, StateRenderer
from trivet.perturbations.image_noise import with_image_noise
from trivet.render.lens import fixed_camera, lens_of
from trivet.render.png import png_bytes
from trivet.render.renderer import Image
from trivet.signatures import FALLOW_FIELDS_OF_VIEW_DEG
from trivet.sim.pose import Array

CAMERAS = tuple(FALLOW_FIELDS_OF_VIEW_DEG)
CAPTURE_HZ = 10
LATENCY_SECONDS = 0.08

_STEPS_PER_FRAME = round(1 / (CAPTURE_HZ * STEP_SECONDS))
_LATENCY_STEPS = math.ceil(LATENCY_SECONDS / STEP_SECONDS)


@dataclass(frozen=True, eq=False)
class RgbdFrame:
    """Colour, depth and pose, all of one instant."""

    number: int
    rgb: NDArray[np.uint8]
    depth_m: NDArray[np.float32]
    intrinsics: Array
    world_from_camera: Array

    def calibration(self) -> dict[str, Any]:
        return {
            "intrinsics": self.intrinsics.copy(),
            "world_from_camera": self.world_from_camera.copy(),
            "captured_at": self.number / CAPTURE_HZ,
        }

    def files(self, camera: str) -> dict[str, bytes]:
        """Two PNG files and the calibration. Depth is in 16-bit millimetres, which loses nothing."""
        millimetres = np.rint(1000 * self.depth_m).astype(np.uint16)
        return {
            f"{camera}-{self.number:04d}.png": png_bytes(self.rgb),
            f"{camera}_depth-{self.number:04d}.png": png_bytes(millimetres),
            f"{camera}-{self.number:04d}.json": json.dumps(self.calibration(), default=np.ndarray.tolist).encode(),
        }


class CameraStream:
    """One camera in one episode."""

    def __init__(self, name: str, perturbations: Perturbations, renderer: Callable[[], StateRenderer]) -> None:
        self.name, self._perturbations, self._renderer = name, perturbations, renderer
        episode = perturbations.episode
        self._seed = episode.derive_seed(f"{name} camera")
        self._drops = episode.generator(f"{name} drops")
        self.captured: list[SceneState] = []
        self._steps = 0
        self._delivered: int | None = None
        self._frame: RgbdFrame | None = None
        self._perfect: tuple[int, Image] | None = None

    def advance(self, scene_state: SceneState) -> bool:
        """Call it at the start of the episode, and after every step. Returns whether a new frame has arrived."""
        if self._steps % _STEPS_PER_FRAME == 0:
            self.captured.append(scene_state)
        number, late_by = divmod(self._steps - _LATENCY_STEPS, _STEPS_PER_FRAME)
        self._steps += 1
        if number < 0 or late_by or self._drops.random() < noise.DROP_SHARE:
            return False
        self._delivered = number
        return True

    def latest(self) -> RgbdFrame | None:
        """The newest frame that has been delivered. After a drop, that is the one before."""
        if self._delivered is not None and (self._frame is None or self._frame.number != self._delivered):
            self._frame = self._develop(self._delivered)
        return self._frame

    def state(self) -> dict[str, Any]:
        drawn = self._frame is not None or self._perfect is not None
        return {"captured": len(self.captured), "delivered": self._delivered, "drawn": drawn, "seed": self._seed}

    def _develop(self, number: int) -> RgbdFrame:
        renderer, rng = self._renderer(), np.random.default_rng([self._seed, number])
        previous = self._draw(max(number - 1, 0))
        image = self._draw(number)
        assert image.depth is not None and image.segmentation is not None
        # The last entries serve the id -1, of a geom without a material and of a pixel without a geom.
        shiny = np.append(renderer.model.mat_specular > noise.REFLECTIVE_SPECULAR, False)
        reflective = np.append(shiny[renderer.model.geom_matid], False).take(image.segmentation)
        lens = lens_of(renderer.model, fixed_camera(renderer.model, self.name), IMAGE_HEIGHT, IMAGE_WIDTH)
        return RgbdFrame(
            number,
            with_image_noise(noise.expose(image.rgb, previous.rgb, rng), self._perturbations, self.name, number),
            noise.measure_depth(image.depth, reflective, rng),
            np.array([lens.focal_x, lens.focal_y, lens.centre_x, lens.centre_y]),
            renderer.world_from_camera(self.name),
        )

    def _draw(self, number: int) -> Image:
        if self._perfect is None or self._perfect[0] != number:
            image = self._renderer().draw(self.captured[number], self.name, IMAGE_HEIGHT, IMAGE_WIDTH, geometry=True)
            self._perfect = number, image
        return self._perfect[1]
