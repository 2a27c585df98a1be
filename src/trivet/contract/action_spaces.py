"""What the values of one action mean."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from trivet.contract.conventions import BodyPart, Command, Frame, GripperFormat, ModeCut, RotationFormat
from trivet.contract.spec import Spec


class ActionScale(Spec):
    """The metres and radians that an arm value of 1 stands for."""

    position: PositiveFloat
    rotation: PositiveFloat


class EEActionSpace(Spec):
    """For each arm: x, y, z, a rotation, then a gripper value if `gripper` is set."""

    kind: Literal["ee"] = "ee"
    rotation: RotationFormat
    gripper: GripperFormat | None = None
    arm_count: PositiveInt = 1
    frame: Frame = Frame.WORLD
    delta: bool = False
    scale: ActionScale | None = None
    """Left out, the values are in the benchmark's own units and pass through untouched."""
    gripper_threshold: float | None = None
    """The value at which the policy means the gripper to switch."""

    def per_arm_length(self) -> int:
        return 3 + self.rotation.width + (self.gripper is not None)

    def expected_length(self) -> int:
        return self.arm_count * self.per_arm_length()


class JointActionSpace(Spec):
    """For each arm: its share of the `dof` joint angles, then a gripper value if `gripper` is set."""

    kind: Literal["joint"] = "joint"
    dof: PositiveInt
    gripper: GripperFormat | None = None
    arm_count: PositiveInt = 1
    delta: bool = False

    @model_validator(mode="after")
    def _arms_share_joints_equally(self) -> Self:
        if self.dof % self.arm_count:
            raise ValueError(
                f"dof={self.dof} counts the joints of all arms, so arm_count={self.arm_count} must divide it"
            )
        return self

    def per_arm_length(self) -> int:
        return self.dof // self.arm_count + (self.gripper is not None)

    def expected_length(self) -> int:
        return self.arm_count * self.per_arm_length()


class BodyActionSpace(Spec):
    """A mobile base or a torso, as one group of a `CompositeActionSpace`."""

    kind: Literal["body"] = "body"
    part: BodyPart
    dof: PositiveInt
    command: Command
    frame: Frame | None = None

    @model_validator(mode="after")
    def _only_a_base_has_a_frame(self) -> Self:
        if self.part is BodyPart.MOBILE_BASE and self.frame is None:
            raise ValueError("a mobile base needs a frame, such as frame=Frame.BASE")
        if self.part is BodyPart.TORSO and self.frame is not None:
            raise ValueError("a torso has no frame: leave it out")
        return self

    def expected_length(self) -> int:
        return self.dof


ActionGroup = Annotated[EEActionSpace | JointActionSpace | BodyActionSpace, Field(discriminator="kind")]


class CompositeActionSpace(Spec):
    """Several groups end to end, then a mode value if `mode_slot` is set."""

    kind: Literal["composite"] = "composite"
    groups: tuple[ActionGroup, ...] = Field(min_length=1)
    mode_slot: ModeCut | None = None

    def expected_length(self) -> int:
        return sum(group.expected_length() for group in self.groups) + (self.mode_slot is not None)

    def group_slices(self) -> tuple[slice, ...]:
        edges = accumulate((group.expected_length() for group in self.groups), initial=0)
        return tuple(slice(start, stop) for start, stop in pairwise(edges))


class UnifiedActionSpace(Spec):
    """A vector of fixed width: the payload first, then padding."""

    kind: Literal["unified"] = "unified"
    width: PositiveInt
    payload: Annotated[EEActionSpace | JointActionSpace | CompositeActionSpace, Field(discriminator="kind")] | None = (
        None
    )

    @model_validator(mode="after")
    def _payload_fits(self) -> Self:
        if self.payload is not None and self.payload.expected_length() > self.width:
            raise ValueError(f"the payload has {self.payload.expected_length()} values, more than width={self.width}")
        return self

    def expected_length(self) -> int:
        return self.width


ActionSpace = Annotated[
    EEActionSpace | JointActionSpace | UnifiedActionSpace | CompositeActionSpace, Field(discriminator="kind")
]


class ActionRange(Spec):
    """The limits of each value that a benchmark accepts."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    scale: tuple[float, ...] | None = None
    """SI units for each value of 1. Left out, the values are already physical."""

    @model_validator(mode="after")
    def _one_ordered_pair_a_value(self) -> Self:
        if len(self.low) != len(self.high) or (self.scale is not None and len(self.scale) != len(self.low)):
            raise ValueError("low, high and scale need one entry for each action value")
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("each low must be at most its high")
        return self
