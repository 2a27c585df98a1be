"""What the values of one action mean."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from typing_extensions import Self

from trivet.contract.conventions import BodyPart, Command, DeltaOrigin, Frame, GripperFormat, ModeCut, RotationFormat
from trivet.contract.spec import Spec, VectorSpec, require_equal_arms


class ActionScale(Spec):
    """The metres and radians that an arm value of 1 stands for.

    Args:
        position: Metres.
        rotation: Radians. For axis-angle and Euler values. A quaternion or a 6D value is always the rotation itself.

    Example:
        ActionScale(position=0.05, rotation=0.5)
    """

    position: PositiveFloat
    rotation: PositiveFloat


class _ActionSpec(VectorSpec):
    @model_validator(mode="before")
    @classmethod
    def _describes_one_step(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "chunk_size" in fields:
            if fields["chunk_size"] != 1:
                raise ValueError("an action space describes one step: give chunk_size to the PolicySignature")
            return {name: value for name, value in fields.items() if name != "chunk_size"}
        return fields


class _ArmSpec(_ActionSpec):
    gripper: GripperFormat | None = None
    arm_count: PositiveInt = 1
    delta: bool = False
    delta_origin: DeltaOrigin = DeltaOrigin.MEASURED
    gripper_threshold: float | None = None

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if not self.delta and self.delta_origin is not DeltaOrigin.MEASURED:
            raise ValueError("delta_origin needs delta=True")
        if self.gripper_threshold is not None:
            if self.gripper is None:
                raise ValueError("gripper_threshold needs a gripper format")
            low, high = sorted(self.gripper.closed_and_open)
            if not low < self.gripper_threshold < high:
                raise ValueError(f"gripper_threshold must lie between {low:g} and {high:g} for {self.gripper.name}")
        return self


class EEActionSpace(_ArmSpec):
    """Actions that move the end effector. For each arm: x, y, z, a rotation, then any gripper value.

    Args:
        rotation: The rotation's format.
        frame: The frame of the pose or of its change.
        scale: What a value of 1 stands for. Left out, a delta is in the benchmark's own units, and an absolute pose in
            metres and radians.
        gripper: The gripper value's format. Left out, there is no such value.
        arm_count: How many arms it drives.
        delta: Whether the values are changes, and not targets.
        delta_origin: What a change is added to.
        gripper_threshold: The value at which the policy means the gripper to switch. The value itself closes it.

    Example:
        EEActionSpace(rotation=RotationFormat.AXIS_ANGLE, gripper=GripperFormat.SIGNED, frame=Frame.BASE, delta=True)
    """

    kind: Literal["ee"] = "ee"
    rotation: RotationFormat
    frame: Frame = Frame.WORLD
    scale: ActionScale | None = None

    def per_arm_length(self) -> int:
        return 3 + self.rotation.width + (self.gripper is not None)

    def expected_length(self) -> int:
        return self.arm_count * self.per_arm_length()


class JointActionSpace(_ArmSpec):
    """Actions that move the joints. For each arm: its share of the angles, then any gripper value.

    Args:
        dof: The joints of all arms together.
        scale: The radians that a value of 1 stands for. Left out, the values are radians.
        gripper: The gripper value's format. Left out, there is no such value.
        arm_count: How many arms it drives.
        delta: Whether the values are changes, and not targets.
        delta_origin: What a change is added to.
        gripper_threshold: The value at which the policy means the gripper to switch. The value itself closes it.

    Example:
        JointActionSpace(dof=7, gripper=GripperFormat.SIGNED)
    """

    kind: Literal["joint"] = "joint"
    dof: PositiveInt
    scale: PositiveFloat | None = None

    @model_validator(mode="after")
    def _arms_share_joints_equally(self) -> Self:
        require_equal_arms(self.dof, self.arm_count)
        return self

    def per_arm_length(self) -> int:
        return self.dof // self.arm_count + (self.gripper is not None)

    def expected_length(self) -> int:
        return self.arm_count * self.per_arm_length()


class BodyActionSpace(_ActionSpec):
    """The values that move a mobile base or a torso, as one group of a `CompositeActionSpace`.

    Args:
        part: Which of the two it is.
        dof: How many values there are.
        command: Whether they are positions, changes or speeds.
        frame: A base's frame. A torso has none.
        scale: The SI units that each value of 1 stands for. Left out, the values are in the benchmark's own units.

    Example:
        BodyActionSpace(part=BodyPart.MOBILE_BASE, dof=3, command=Command.VELOCITY, frame=Frame.BASE)
    """

    kind: Literal["body"] = "body"
    part: BodyPart
    dof: PositiveInt
    command: Command
    frame: Frame | None = None
    scale: tuple[PositiveFloat, ...] | None = None

    @model_validator(mode="after")
    def _only_a_base_has_a_frame(self) -> Self:
        if self.part is BodyPart.MOBILE_BASE and self.frame is None:
            raise ValueError("a mobile base needs a frame, such as frame=Frame.BASE")
        if self.part is BodyPart.TORSO and self.frame is not None:
            raise ValueError("a torso has no frame: leave it out")
        if self.scale is not None and len(self.scale) != self.dof:
            raise ValueError(f"scale needs one entry for each of the {self.dof} values")
        return self

    def expected_length(self) -> int:
        return self.dof


ActionGroup = Annotated[EEActionSpace | JointActionSpace | BodyActionSpace, Field(discriminator="kind")]


class CompositeActionSpace(_ActionSpec):
    """Actions that are several groups of values end to end, such as an arm, a base and a torso.

    Args:
        groups: In the order of their values.
        mode_slot: Adds a mode value, and says where it turns high.
        mode_position: How many groups come before the mode value. Left out, it is last.

    Example:
        CompositeActionSpace(groups=(JointActionSpace(dof=7), BodyActionSpace(part="torso", dof=1, command="delta")))
    """

    kind: Literal["composite"] = "composite"
    groups: tuple[ActionGroup, ...] = Field(min_length=1)
    mode_slot: ModeCut | None = None
    mode_position: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _mode_has_a_place(self) -> Self:
        if self.mode_position is not None and (self.mode_slot is None or self.mode_position > len(self.groups)):
            raise ValueError(f"mode_position needs a mode_slot, and can be at most {len(self.groups)}")
        return self

    def expected_length(self) -> int:
        return sum(group.expected_length() for group in self.groups) + (self.mode_slot is not None)

    def group_kinds(self) -> tuple[str, ...]:
        """For each group: `ee`, `joint`, `mobile_base` or `torso`."""
        return tuple(group.part.value if isinstance(group, BodyActionSpace) else group.kind for group in self.groups)

    def group_names(self) -> tuple[str, ...]:
        """The kinds, numbered where they repeat: `ee0`, `ee1`."""
        kinds = self.group_kinds()
        return tuple(
            f"{kind}{kinds[:index].count(kind)}" if kinds.count(kind) > 1 else kind for index, kind in enumerate(kinds)
        )

    def group_slices(self) -> tuple[slice, ...]:
        found, start = [], 0
        for index, group in enumerate(self.groups):
            start += index == self.mode_position
            found.append(slice(start, start + group.expected_length()))
            start += group.expected_length()
        return tuple(found)

    def slices(self) -> tuple[tuple[str, int, int], ...]:
        """The name, start and stop of each group and of the mode value, in the order of the values."""
        spans = [(name, at.start, at.stop) for name, at in zip(self.group_names(), self.group_slices(), strict=True)]
        if self.mode_slot is not None:
            spans.append(("mode_slot", self.mode_index(), self.mode_index() + 1))
        return tuple(sorted(spans, key=lambda span: span[1]))

    def mode_index(self) -> int:
        if self.mode_slot is None:
            raise ValueError("this action space has no mode_slot")
        return sum(group.expected_length() for group in self.groups[: self.mode_position])

    def mode_is_high(self, action: ArrayLike) -> bool:
        index = self.mode_index()
        assert self.mode_slot is not None
        return self.mode_slot.is_high(float(np.asarray(action)[index]))


class UnifiedActionSpace(_ActionSpec):
    """Actions that are padded to a fixed width, as those of models for many robots are.

    Args:
        width: The length with the padding.
        payload: What the first values mean.

    Example:
        UnifiedActionSpace(width=32, payload=JointActionSpace(dof=7))
    """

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
    """The limits of each value that a benchmark accepts.

    Args:
        low: The least of each.
        high: The most of each.
        scale: SI units for each value of 1. Left out, the values are already physical.

    Example:
        ActionRange(low=(-1, -1), high=(1, 1), scale=(0.05, 0.05))
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    scale: tuple[float, ...] | None = None

    @model_validator(mode="after")
    def _one_ordered_pair_a_value(self) -> Self:
        if len(self.low) != len(self.high) or (self.scale is not None and len(self.scale) != len(self.low)):
            raise ValueError("low, high and scale need one entry for each action value")
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("each low must be at most its high")
        return self
