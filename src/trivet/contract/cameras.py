"""What a camera delivers."""

from __future__ import annotations

import math
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt

from trivet.contract.conventions import CameraAxes, CameraOrientation, ChannelOrder, Frame, Modality, Mount
from trivet.contract.spec import Spec


class CameraIntrinsics(Spec):
    """A pinhole without distortion, in pixels. Pixel (row, column) has its centre at (column + 0.5, row + 0.5)."""

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float

    @classmethod
    def from_fov(cls, fovy_degrees: float, height: int, width: int) -> Self:
        focal = height / (2 * math.tan(math.radians(fovy_degrees) / 2))
        return cls(fx=focal, fy=focal, cx=width / 2, cy=height / 2)


class CameraCalibration(Spec):
    """Promises an entry in `Observation.cameras` with each image."""

    intrinsics: CameraIntrinsics
    axes: CameraAxes = CameraAxes.OPENCV
    frame: Frame = Frame.WORLD


class Camera(Spec):
    """One key of `Observation.sensors`."""

    name: str = Field(min_length=1)
    shape: tuple[PositiveInt, ...] = Field(min_length=2, max_length=4)
    dtype: str = "uint8"
    mount: Mount = Mount.SCENE
    modality: Modality = Modality.RGB
    orientation: CameraOrientation = CameraOrientation.UPRIGHT
    channel_order: ChannelOrder = ChannelOrder.RGB
    calibration: CameraCalibration | None = None
