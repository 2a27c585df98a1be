"""What a camera delivers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator
from typing_extensions import Self

from trivet.contract.conventions import (
    CameraAxes,
    CameraOrientation,
    ChannelOrder,
    Frame,
    ImageFit,
    ImageLayout,
    Interpolation,
    MissingDepth,
    Modality,
    Mount,
)
from trivet.contract.normalization import Normalization
from trivet.contract.spec import LONGEST_HISTORY, Spec

MOST_VALUES = 2**26


class CameraIntrinsics(Spec):
    """A pinhole lens without distortion. Pixel (row, column) has its centre at (column + 0.5, row + 0.5).

    Args:
        fx, fy: The focal lengths, in pixels.
        cx, cy: The principal point, in pixels.

    Example:
        CameraIntrinsics.from_fov(60, height=256, width=256)
    """

    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float

    @classmethod
    def from_fov(cls, fovy_degrees: float, height: int, width: int) -> Self:
        focal = height / (2 * math.tan(math.radians(fovy_degrees) / 2))
        return cls(fx=focal, fy=focal, cx=width / 2, cy=height / 2)

    @property
    def matrix(self) -> NDArray[np.float64]:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def scaled(self, x: float, y: float) -> Self:
        """After a resize by these factors."""
        return self.replace(fx=self.fx * x, fy=self.fy * y, cx=self.cx * x, cy=self.cy * y)

    def translated(self, x: float, y: float) -> Self:
        """After the picture moves right and down by so many pixels: positive for padding, negative for a crop."""
        return self.replace(cx=self.cx + x, cy=self.cy + y)

    def is_close_to(self, other: CameraIntrinsics) -> bool:
        return bool(np.allclose(self.matrix, other.matrix, rtol=1e-6, atol=0.0))


class CameraCalibration(Spec):
    """Promises, or asks for, an entry in `Observation.cameras` with each image.

    Args:
        intrinsics: In a signature: the lens that the policy insists on, for its upright image. Left out, any will do.
        axes: The convention of the camera's own axes.
        frame: The frame that its pose is given in.

    Example:
        CameraCalibration(axes=CameraAxes.OPENCV, frame=Frame.BASE)
    """

    intrinsics: CameraIntrinsics | None = None
    axes: CameraAxes = CameraAxes.OPENCV
    frame: Frame = Frame.WORLD


class Camera(Spec):
    """One image that a policy is given, as a key of `Observation.sensors`.

    Args:
        name: The key.
        shape: The array's shape, in the order of `layout`. With four axes the first is time, oldest first.
        dtype: A NumPy number type.
        mount: Where the camera is.
        modality: Colour, depth or segmentation.
        orientation: How the image lies relative to the scene.
        channel_order: RGB or BGR.
        calibration: Asks for its lens and pose too.
        source: The benchmark's name for this camera, if that is not `name`. Of several, the first that the benchmark
            has.
        layout: Whether the channels come last or first.
        crop: The central share of each side that is kept, before any resize.
        fit: How the image takes a shape of other proportions.
        interpolation: For colour. Depth and segmentation always take the nearest pixel.
        value_range: Black and white in a floating-point colour image. Left out, 0 and 1.
        normalization: For each channel of a floating-point colour image, applied after `value_range`.
        missing_depth: The value of a pixel with no depth. Left out, it is the benchmark's.
        history_stride: Control steps between the frames of a shape with four axes.

    Example:
        Camera(name="image", source="wrist", shape=(3, 224, 224), layout=ImageLayout.CHW, dtype="float32")
    """

    name: str = Field(min_length=1)
    shape: tuple[PositiveInt, ...] = Field(min_length=2, max_length=4)
    dtype: str = "uint8"
    mount: Mount = Mount.SCENE
    modality: Modality = Modality.RGB
    orientation: CameraOrientation = CameraOrientation.UPRIGHT
    channel_order: ChannelOrder = ChannelOrder.RGB
    calibration: CameraCalibration | None = None
    source: str | tuple[str, ...] | None = None
    layout: ImageLayout = ImageLayout.HWC
    crop: float = Field(default=1.0, gt=0.0, le=1.0)
    fit: ImageFit = ImageFit.STRETCH
    interpolation: Interpolation = Interpolation.BILINEAR
    value_range: tuple[float, float] | None = None
    normalization: Normalization | None = None
    missing_depth: MissingDepth | None = None
    history_stride: int = Field(default=1, ge=1, le=LONGEST_HISTORY)

    @field_validator("dtype", mode="before")
    @classmethod
    def _a_numeric_type(cls, dtype: Any) -> str:
        try:
            if np.dtype(dtype).kind in "uif":
                return np.dtype(dtype).name
        except TypeError:
            pass
        raise ValueError("use the name of a NumPy number type, such as 'uint8' or 'float32'")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if math.prod(self.shape) > MOST_VALUES:
            raise ValueError(f"a camera's shape may hold at most {MOST_VALUES:,} values, not {math.prod(self.shape):,}")
        if self.modality is Modality.RGB and self.channels != 3:
            raise ValueError(
                f"a colour image is (height, width, 3), or (3, height, width) with layout=ImageLayout.CHW, "
                f"not {self.shape} with {self.layout.name}; for depth, add modality=Modality.DEPTH"
            )
        if self.modality is not Modality.RGB and self.channels not in (None, 1):
            raise ValueError(f"a {self.modality} image has one channel or no channel axis, not {self.shape}")
        if (self.value_range or self.normalization) and not (self.modality is Modality.RGB and "float" in self.dtype):
            raise ValueError("value_range and normalization are for colour images with a dtype such as 'float32'")
        if self.normalization and self.normalization.length != 3:
            raise ValueError("an image's normalization needs one entry for each of its 3 channels")
        if self.normalization and (self.normalization.steps or self.normalization.clip):
            raise ValueError("an image's normalization can have neither rows nor clip")
        if (self.frames or 1) > LONGEST_HISTORY:
            raise ValueError(f"a time axis may have at most {LONGEST_HISTORY} frames")
        if self.history_stride > 1 and self.frames is None:
            raise ValueError("history_stride needs a shape of four axes, with time first")
        return self

    @property
    def frames(self) -> int | None:
        """The length of the time axis, if there is one."""
        return self.shape[0] if len(self.shape) == 4 else None

    @property
    def channels(self) -> int | None:
        """The length of the channel axis, if there is one."""
        return None if len(self.shape) == 2 else self.shape[-3 if self.layout is ImageLayout.CHW else -1]

    @property
    def height_and_width(self) -> tuple[int, int]:
        height, width = self.shape[-3:-1] if self.channels and self.layout is ImageLayout.HWC else self.shape[-2:]
        return height, width

    def example(self) -> NDArray[Any]:
        return np.zeros(self.shape, self.dtype)

    def validate_value(self, image: ArrayLike) -> None:
        """Raise `ValueError` unless the shape and type are the declared ones."""
        array = np.asarray(image)
        if array.shape != self.shape or array.dtype != self.dtype:
            raise ValueError(f"camera {self.name!r} is {self.dtype} {self.shape}, not {array.dtype} {array.shape}")
