"""The conventions on which a policy and a benchmark can disagree."""

from __future__ import annotations

from enum import auto

from trivet.contract.enums import TextEnum


class RotationFormat(TextEnum):
    """How a rotation is written as numbers."""

    AXIS_ANGLE = auto()
    """A rotation vector, in radians."""
    QUATERNION = auto()
    """x, y, z, w."""
    QUATERNION_WXYZ = auto()
    """w, x, y, z."""
    EULER_XYZ = auto()
    """Extrinsic: R = Rz Ry Rx."""
    ROTATION_6D = auto()
    """The matrix's first column, then its second."""

    @property
    def width(self) -> int:
        return {"quaternion": 4, "quaternion_wxyz": 4, "rotation_6d": 6}.get(self, 3)


class QuaternionSign(TextEnum):
    """Which of q and -q, the same rotation, a policy was trained on."""

    POSITIVE_W = auto()
    POSITIVE_X = auto()
    """Steady for a hand that points down, where w is near 0."""
    CONTINUOUS = auto()
    """The one nearer to the last that the policy saw. An episode starts with w >= 0."""
    CONTINUOUS_FROM_POSITIVE_X = auto()
    """The same, but starting with x >= 0. A hand that points down has w near 0, so w is a poor start for it."""


class GripperFormat(TextEnum):
    """Which values of a gripper's number mean closed and open."""

    SIGNED = auto()
    """-1 closed, +1 open."""
    SIGNED_OPEN_LOW = auto()
    """+1 closed, -1 open."""
    UNSIGNED = auto()
    """0 closed, 1 open."""
    UNSIGNED_OPEN_LOW = auto()
    """1 closed, 0 open."""
    BINARY = auto()
    """0 closed, 1 open, and nothing between."""
    BINARY_OPEN_LOW = auto()
    """1 closed, 0 open, and nothing between."""

    @property
    def closed_and_open(self) -> tuple[float, float]:
        low = -1.0 if self.startswith("signed") else 0.0
        return (1.0, low) if self.endswith("open_low") else (low, 1.0)


class Frame(TextEnum):
    """The coordinate frame in which a pose or a motion is given."""

    WORLD = auto()
    BASE = auto()
    """The arm's mounting point."""
    TOOL = auto()
    """The end effector's current pose."""
    MOUNT = auto()
    """Where the robot stood when the episode began."""
    WIDOWX_BRIDGE_EE = auto()
    """The fixed re-orientation of `BASE` that the Bridge datasets use."""


class Command(TextEnum):
    """Whether a base's or a torso's values are positions, changes or speeds."""

    ABSOLUTE = auto()
    DELTA = auto()
    VELOCITY = auto()


class DeltaOrigin(TextEnum):
    """What a delta is added to."""

    MEASURED = auto()
    """The measured pose on the step when the action runs, unless a high mode value says the previous target."""
    PREVIOUS_TARGET = auto()
    CHUNK_START = auto()
    """The pose that was measured when the policy was queried, for every action of the chunk."""


class BodyPart(TextEnum):
    """A part of a mobile robot that is not its arm."""

    TORSO = auto()
    MOBILE_BASE = auto()
    """Forward, left, yaw."""


class ModeCut(TextEnum):
    """Where the mode value turns high, so that an arm delta moves the previous target instead of the measured pose."""

    BINARY_0 = "binary_0"
    BINARY_0_5 = "binary_0.5"

    def is_high(self, value: float) -> bool:
        return value > 0.0 if self is ModeCut.BINARY_0 else value >= 0.5


class CameraOrientation(TextEnum):
    """How an image lies relative to the real scene."""

    UPRIGHT = auto()
    FLIPPED_VERTICAL = auto()
    FLIPPED_HORIZONTAL = auto()
    ROTATED_180 = auto()

    @property
    def reversed_rows_and_columns(self) -> tuple[bool, bool]:
        return self in ("flipped_vertical", "rotated_180"), self in ("flipped_horizontal", "rotated_180")

    def flipped(self, other: CameraOrientation) -> CameraOrientation:
        """This orientation after the flips of `other`."""
        rows, columns = self.reversed_rows_and_columns
        other_rows, other_columns = other.reversed_rows_and_columns
        wanted = (rows != other_rows, columns != other_columns)
        return next(each for each in CameraOrientation if each.reversed_rows_and_columns == wanted)


class Mount(TextEnum):
    """Whether a camera watches the scene or rides on the wrist."""

    SCENE = auto()
    WRIST = auto()


class ChannelOrder(TextEnum):
    """The order of a colour image's channels."""

    RGB = auto()
    BGR = auto()


class ImageLayout(TextEnum):
    """The order of an image's axes: height, width and channels."""

    HWC = auto()
    CHW = auto()


class ImageFit(TextEnum):
    """How an image takes a shape of other proportions."""

    STRETCH = auto()
    PAD = auto()
    """Keep all of it, centred on black."""
    CROP = auto()
    """Fill the shape with its centre."""


class Interpolation(TextEnum):
    """Pillow's filters of the same names."""

    NEAREST = auto()
    BOX = auto()
    BILINEAR = auto()
    BICUBIC = auto()
    LANCZOS = auto()


class MissingDepth(TextEnum):
    """The value of a pixel without a depth."""

    ZERO = auto()
    INFINITY = auto()


class MissingFrames(TextEnum):
    """What happens while a camera has delivered nothing yet."""

    WAIT = auto()
    """The robot holds still, and the policy is not asked."""
    BLACK = auto()
    """The policy gets an image of zeros."""
    OMIT = auto()
    """The policy gets no entry for that camera."""


class Prompt(TextEnum):
    """What a policy is given as its instruction."""

    SENTENCE = auto()
    """The episode's own, such as "Close the fridge door."."""
    TASK_NAME = auto()
    """Such as "CloseFridge"."""


class Modality(TextEnum):
    """What a camera's pixels hold."""

    RGB = auto()
    DEPTH = auto()
    SEGMENTATION = auto()


class CameraAxes(TextEnum):
    """Which way the axes of a camera's pose point."""

    OPENCV = auto()
    """x right, y down, z forward."""
    OPENGL = auto()
    """x right, y up, z backward."""
