"""What a robot reports about itself."""

from __future__ import annotations

from pydantic import Field, PositiveInt, model_validator
from typing_extensions import Self

from trivet.contract.conventions import Frame, GripperFormat, QuaternionSign, RotationFormat
from trivet.contract.normalization import Normalization
from trivet.contract.spec import LONGEST_HISTORY, ExtendedSpec, Spec, VectorSpec, require_equal_arms


class GripperObservationSpec(VectorSpec):
    """How a gripper's state is written.

    Args:
        dim: How many values there are.
        encoding: Left out, the values are finger joint positions in metres, the second one negative.

    Example:
        GripperObservationSpec(dim=1, encoding=GripperFormat.SIGNED)
    """

    dim: PositiveInt = 2
    encoding: GripperFormat | None = None

    def expected_length(self) -> int:
        return self.dim


class EEObservationSpec(VectorSpec):
    """How a pose is written. For each arm: x, y, z in metres, a rotation, then any gripper's values.

    Args:
        rotation: The rotation's format.
        gripper: Left out, there are no such values.
        arm_count: How many arms it describes.
        frame: The frame of the pose.
        quaternion_sign: Which of q and -q it is. Left out, it is the benchmark's, or w >= 0 after a change of frame.
        wrap: Whether an axis-angle's length stays within pi. If not it is 2 acos(w), and so follows the quaternion's
            sign.

    Example:
        EEObservationSpec(rotation=RotationFormat.QUATERNION, gripper=GripperObservationSpec(), frame=Frame.BASE)
    """

    rotation: RotationFormat
    gripper: GripperObservationSpec | None = None
    arm_count: PositiveInt = 1
    frame: Frame = Frame.WORLD
    quaternion_sign: QuaternionSign | None = None
    wrap: bool = True

    def per_arm_length(self) -> int:
        return 3 + self.rotation.width + (self.gripper.dim if self.gripper else 0)

    def expected_length(self) -> int:
        return self.arm_count * self.per_arm_length()


class JointObservationSpec(VectorSpec):
    """How joints are written. For each arm: its share of the values, then any gripper's values.

    Args:
        dof: The joints of all arms together.
        gripper: Left out, there are no such values.
        arm_count: How many arms it describes.

    Example:
        JointObservationSpec(dof=7)
    """

    dof: PositiveInt
    gripper: GripperObservationSpec | None = None
    arm_count: PositiveInt = 1

    @model_validator(mode="after")
    def _arms_share_joints_equally(self) -> Self:
        require_equal_arms(self.dof, self.arm_count)
        return self

    def expected_length(self) -> int:
        return self.dof + self.arm_count * (self.gripper.dim if self.gripper else 0)


StateSpec = EEObservationSpec | JointObservationSpec | GripperObservationSpec


class Proprioception(Spec):
    """What a robot reports about itself. Each field that is set is a key of `Observation.state`.

    Args:
        ee_pose: The end effector's pose.
        joint_pos, joint_vel: The arm's joint angles and speeds.
        gripper_open: The gripper, as an array of its own.
        base_pose: A mobile base's pose.
        torso_pos: A lifting torso's joints.

    Example:
        Proprioception(joint_pos=JointObservationSpec(dof=7))
    """

    ee_pose: EEObservationSpec | None = None
    joint_pos: JointObservationSpec | None = None
    joint_vel: JointObservationSpec | None = None
    gripper_open: GripperObservationSpec | None = None
    base_pose: EEObservationSpec | None = None
    torso_pos: JointObservationSpec | None = None

    @model_validator(mode="after")
    def _only_arms_have_grippers(self) -> Self:
        for name, spec in (("base_pose", self.base_pose), ("torso_pos", self.torso_pos)):
            if spec is not None and (spec.gripper is not None or spec.arm_count != 1):
                raise ValueError(f"{name} takes neither a gripper nor an arm_count")
        return self

    def declared(self) -> dict[str, StateSpec]:
        """The fields that are set, by name."""
        return {name: spec for name, spec in self if spec is not None}

    def parts(self) -> dict[str, tuple[str, slice]]:
        """What a `StateVector` can name: for each, its key in `Observation.state` and its place there."""
        found = {}
        for name, spec in self.declared().items():
            length = spec.expected_length()
            found[name] = (name, slice(0, length))
            if isinstance(spec, GripperObservationSpec) or spec.arm_count > 1:
                continue
            end = length - (spec.gripper.dim if spec.gripper else 0)
            if isinstance(spec, EEObservationSpec):
                found[f"{name}.position"] = (name, slice(0, 3))
                found[f"{name}.rotation"] = (name, slice(3, end))
            else:
                found[f"{name}.joints"] = (name, slice(0, end))
            if spec.gripper:
                found[f"{name}.gripper"] = (name, slice(end, length))
        return found


class StateVector(ExtendedSpec):
    """A further key of `Observation.state`: parts of the declared proprioception, end to end, as float32.

    Args:
        name: The key.
        parts: Such as `base_pose`, `ee_pose.position`, `ee_pose.rotation`, `ee_pose.gripper` or `joint_pos.joints`.
        normalization: The statistics to normalise it with.
        width: Pads the end with zeros, after any normalisation.
        statistics: What it was like in training, for a model that normalises by itself. They are never applied:
            `trivet doctor` compares them with what the policy is given.

    Example:
        StateVector(name="observation.state", parts=("base_pose", "ee_pose"), width=32)
    """

    name: str = Field(default="state", min_length=1)
    parts: tuple[str, ...] = Field(min_length=1)
    normalization: Normalization | None = None
    width: int | None = Field(default=None, ge=1, le=65_536)
    statistics: Normalization | None = None

    later_fields = ("statistics",)


class StateHistory(Spec):
    """Gives each key of `Observation.state` a first axis of time, oldest first.

    Args:
        steps: The length of that axis.
        stride: Control steps between its rows.

    Example:
        StateHistory(steps=4, stride=2)
    """

    steps: int = Field(ge=1, le=LONGEST_HISTORY)
    stride: int = Field(default=1, ge=1, le=LONGEST_HISTORY)
