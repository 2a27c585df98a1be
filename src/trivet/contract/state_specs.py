"""What a robot reports about itself."""

from __future__ import annotations

from typing import Self

from pydantic import PositiveInt, model_validator

from trivet.contract.conventions import Frame, GripperFormat, RotationFormat
from trivet.contract.spec import Spec


class GripperObservationSpec(Spec):
    dim: PositiveInt = 2
    encoding: GripperFormat | None = None
    """Left out, the values are finger joint positions in metres."""


class EEObservationSpec(Spec):
    """For each arm: x, y, z in metres, a rotation, then the gripper's values."""

    rotation: RotationFormat
    gripper: GripperObservationSpec | None = None
    arm_count: PositiveInt = 1
    frame: Frame = Frame.WORLD

    def expected_length(self) -> int:
        return self.arm_count * (3 + self.rotation.width + (self.gripper.dim if self.gripper else 0))


class JointObservationSpec(Spec):
    """For each arm: its share of the `dof` joint values, then the gripper's values."""

    dof: PositiveInt
    gripper: GripperObservationSpec | None = None
    arm_count: PositiveInt = 1

    @model_validator(mode="after")
    def _arms_share_joints_equally(self) -> Self:
        if self.dof % self.arm_count:
            raise ValueError(
                f"dof={self.dof} counts the joints of all arms, so arm_count={self.arm_count} must divide it"
            )
        return self

    def expected_length(self) -> int:
        return self.dof + self.arm_count * (self.gripper.dim if self.gripper else 0)


class Proprioception(Spec):
    """Each field that is set is a key of `Observation.state`."""

    ee_pose: EEObservationSpec | None = None
    joint_pos: JointObservationSpec | None = None
    joint_vel: JointObservationSpec | None = None
    gripper_open: GripperObservationSpec | None = None
    base_pose: EEObservationSpec | None = None
    torso_pos: JointObservationSpec | None = None
