"""Conversions of an arm's command: units, rotation format, frame, and delta against absolute."""

from __future__ import annotations

import math
from collections.abc import Sequence

from trivet.adapters.findings import Findings
from trivet.adapters.parts import Moment
from trivet.adapters.robot import Robot
from trivet.adapters.rotations import (
    NO_TURN,
    Quaternion,
    QuaternionPose,
    add,
    decode,
    encode,
    facing,
    inverse,
    multiply,
    rotate,
)
from trivet.contract.action_spaces import ActionScale, EEActionSpace, JointActionSpace
from trivet.contract.conventions import DeltaOrigin, Frame
from trivet.contract.errors import InvalidActionError

SLACK = 0.25
"""How far a model's value may stray past a limit, or its quaternion from unit length, and still be put right."""

_PHYSICAL = ActionScale(position=1.0, rotation=1.0)
_ORIGINS = {
    DeltaOrigin.MEASURED: "the measured pose",
    DeltaOrigin.PREVIOUS_TARGET: "the previous target",
    DeltaOrigin.CHUNK_START: "the pose at the start of the chunk",
}


class EndEffector:
    """Converts the position and rotation of an `EEActionSpace`."""

    def __init__(
        self,
        policy: EEActionSpace,
        benchmark: EEActionSpace,
        units: Sequence[float],
        has_mode: bool,
        robot: Robot,
        findings: Findings,
    ) -> None:
        self._policy, self._benchmark, self._robot = policy, benchmark, robot
        self.units = benchmark.scale or ActionScale(position=units[0], rotation=units[3])
        self.assumes_units = policy.scale is None and policy.delta and benchmark.delta
        self.scale = policy.scale or (self.units if self.assumes_units else _PHYSICAL)
        self._frame = benchmark.frame if policy.frame is Frame.TOOL else policy.frame
        """Where targets are worked out and remembered."""
        self._target: QuaternionPose | None = None

        # The controller remembers its target in its own frame, which is not the policy's once either of them moves.
        accumulates = has_mode and (policy.delta_origin, policy.frame) == (DeltaOrigin.PREVIOUS_TARGET, benchmark.frame)
        same_origin = policy.delta_origin is benchmark.delta_origin or accumulates
        self.stays_delta = policy.delta and benchmark.delta and same_origin
        self.forced_mode = (True if accumulates else None) if self.stays_delta else False
        """The benchmark's mode that this conversion relies on, if any."""
        self.reads_state = not (self.stays_delta and policy.frame is benchmark.frame)
        self.untouched = not self.reads_state and (policy.rotation, self.scale) == (benchmark.rotation, self.units)
        self._refuse_the_impossible(findings)
        self._describe(findings)

    def reset(self) -> None:
        self._target = None

    def __call__(self, values: Sequence[float], moment: Moment) -> Sequence[float]:
        position = [value * self.scale.position for value in values[:3]]
        command = QuaternionPose((position[0], position[1], position[2]), self._rotation(values[3:], moment))
        policy, benchmark, robot = self._policy, self._benchmark, self._robot
        if self.stays_delta:
            if policy.frame is Frame.TOOL:
                command = turned(command, robot.tool(benchmark.frame, moment.state).rotation)
            elif policy.frame is not benchmark.frame:
                command = turned(
                    command, robot.carry(QuaternionPose(), policy.frame, benchmark.frame, moment.state).rotation
                )
            return self._in_benchmark_units(command)

        self._target = self._moved_by(command, moment) if policy.delta else command
        target = robot.carry(self._target, self._frame, benchmark.frame, moment.state)
        if not benchmark.delta:
            return self._in_benchmark_units(target)
        tool = robot.tool(benchmark.frame, moment.state)
        offset = QuaternionPose(
            add(target.position, tool.position, -1.0), multiply(target.rotation, inverse(tool.rotation))
        )
        wanted = self._in_benchmark_units(offset)
        return wanted if self.units == _PHYSICAL else _within_reach(wanted, moment)

    def _rotation(self, values: Sequence[float], moment: Moment) -> Quaternion:
        form = self._policy.rotation
        if form.width == 3:
            # Scaling and re-encoding do not commute, so the values become radians first.
            return decode([value * self.scale.rotation for value in values], form)
        if form.width == 4:
            error = abs(math.hypot(*values) - 1)
            if error > SLACK:
                raise InvalidActionError(f"The action's quaternion has length {math.hypot(*values):.3g}, not 1.")
            moment.counts["normalized_quaternions"] += error > 1e-3
        try:
            return decode(values, form)
        except ValueError:
            raise InvalidActionError("The action's 6D rotation has a zero column, or two parallel ones.") from None

    def _moved_by(self, delta: QuaternionPose, moment: Moment) -> QuaternionPose:
        origin = self._policy.delta_origin
        if origin is DeltaOrigin.CHUNK_START:
            start = self._robot.tool(self._frame, moment.state_at_query)
        elif self._target is not None and (origin is DeltaOrigin.PREVIOUS_TARGET or moment.mode_is_high):
            start = self._target
        else:
            start = self._robot.tool(self._frame, moment.state)
        if self._policy.frame is Frame.TOOL:
            return start @ delta
        return QuaternionPose(add(start.position, delta.position), multiply(delta.rotation, start.rotation))

    def _in_benchmark_units(self, pose: QuaternionPose) -> list[float]:
        form = self._benchmark.rotation
        rotation = encode(facing(pose.rotation, NO_TURN) if self._benchmark.delta else pose.rotation, form)
        unit = self.units.rotation if form.width == 3 else 1.0
        return [value / self.units.position for value in pose.position] + [value / unit for value in rotation]

    def _refuse_the_impossible(self, findings: Findings) -> None:
        policy, benchmark, robot = self._policy, self._benchmark, self._robot
        robot.require_frames("action.frame", self._frame, benchmark.frame, findings)
        if policy.frame is Frame.TOOL and not policy.delta:
            findings.refuse(
                "action.frame",
                "a pose in the TOOL frame is a change of pose, but the signature says delta=False.",
                "declare delta=True, with delta_origin=DeltaOrigin.CHUNK_START if a whole chunk starts from one pose.",
            )
        if policy.delta and policy.scale is None and not benchmark.delta:
            findings.refuse(
                "action.scale",
                "the policy sends deltas without a scale, and this benchmark takes poses, so it has no unit for them.",
                "declare scale=ActionScale(position=..., rotation=...): 1.0 and 1.0 for metres and radians, "
                "or 0.05 and 0.5 for RoboCasa365's controller units.",
            )
        if policy.frame is Frame.TOOL or (not self.stays_delta and (policy.delta or benchmark.delta)):
            if robot.published.ee_pose is None:
                findings.refuse(
                    "action.delta",
                    "this conversion needs the end effector's pose, which the benchmark does not publish.",
                    f"declare delta={benchmark.delta} and frame=Frame.{benchmark.frame.name}.",
                )
            else:
                robot.require_frames("action.delta", benchmark.frame, robot.published.ee_pose.frame, findings)

    def _describe(self, findings: Findings) -> None:
        policy, benchmark = self._policy, self._benchmark
        meaning = f"1 means {self.scale.position:g} m"
        if policy.rotation.width == 3:
            meaning += f" or {self.scale.rotation:g} rad"
        else:
            meaning += f", and the {policy.rotation.name} is the rotation itself"
        if policy.scale is not None:
            findings.notices.append(f"Arm units, as declared: {meaning}.")
        elif self.assumes_units:
            findings.notices.append(
                f"Arm units, assumed: the benchmark's own, where {meaning}. "
                "For metres and radians, declare scale=ActionScale(position=1.0, rotation=1.0)."
            )
        else:
            findings.notices.append("Arm units, assumed: poses are in metres and radians.")

        if self.scale != self.units:
            findings.convert(
                "action.scale",
                f"units of {self.scale.position:g} m and {self.scale.rotation:g} rad "
                f"to the benchmark's {self.units.position:g} m and {self.units.rotation:g} rad",
            )
        if policy.rotation is not benchmark.rotation:
            findings.convert("action.rotation", f"{policy.rotation.name} to {benchmark.rotation.name}")
        if policy.frame is not benchmark.frame:
            findings.convert("action.frame", f"{policy.frame.name} frame to {benchmark.frame.name}")
        if not self.stays_delta and (policy.delta or benchmark.delta):
            source = f"delta from {_ORIGINS[policy.delta_origin]}" if policy.delta else "absolute pose"
            target = "an offset from the measured pose" if benchmark.delta else "an absolute pose"
            limited = benchmark.delta and self.units != _PHYSICAL
            limit = f", shortened to {self.units.position:g} m and {self.units.rotation:g} rad an axis" * limited
            findings.convert("action.delta", f"{source} to {target}{limit}", lossy=limited)


class Joints:
    """Converts the angles of a `JointActionSpace` to absolute targets."""

    assumes_units = False
    forced_mode = None

    def __init__(self, policy: JointActionSpace, benchmark: JointActionSpace, robot: Robot, findings: Findings) -> None:
        self._policy = policy
        self.scale, self.unit = policy.scale or 1.0, benchmark.scale or 1.0
        self._target: list[float] | None = None
        self.reads_state = (policy.delta, policy.delta_origin) != (benchmark.delta, benchmark.delta_origin)
        self.untouched = not self.reads_state and self.scale == self.unit

        findings.notices.append(
            f"Arm units, {'as declared' if policy.scale else 'assumed'}: 1 means {self.scale:g} rad."
        )
        if policy.dof != benchmark.dof:
            findings.refuse(
                "action.dof",
                f"the policy drives {policy.dof} joints, and the arm has {benchmark.dof}.",
                f"declare dof={benchmark.dof}, which leaves out the gripper.",
            )
        if self.scale != self.unit:
            findings.convert("action.scale", f"units of {self.scale:g} rad to the benchmark's {self.unit:g} rad")
        if self.reads_state and (benchmark.delta or robot.published.joint_pos is None):
            findings.refuse(
                "action.delta",
                "joint commands can be made absolute only from a published joint_pos, and never made relative.",
                f"declare delta={benchmark.delta}, or convert with an Adapter.",
            )
        elif self.reads_state:
            findings.convert("action.delta", f"delta from {_ORIGINS[policy.delta_origin]} to absolute joint angles")

    def reset(self) -> None:
        self._target = None

    def __call__(self, values: Sequence[float], moment: Moment) -> Sequence[float]:
        angles = [value * self.scale for value in values]
        if self.reads_state:
            origin = self._policy.delta_origin
            state = moment.state_at_query if origin is DeltaOrigin.CHUNK_START else moment.state
            start = state["joint_pos"].tolist()
            if self._target is not None and (origin is DeltaOrigin.PREVIOUS_TARGET or moment.mode_is_high):
                start = self._target
            # `joint_pos` may end with the fingers.
            angles = self._target = [angle + change for angle, change in zip(start, angles, strict=False)]
        return [angle / self.unit for angle in angles]


def turned(delta: QuaternionPose, turn: Quaternion) -> QuaternionPose:
    """The same change of pose, along other axes."""
    return QuaternionPose(rotate(turn, delta.position), multiply(multiply(turn, delta.rotation), inverse(turn)))


def _within_reach(offset: list[float], moment: Moment) -> list[float]:
    """Clipping each axis would bend the way to a distant target, so the position and rotation shrink as wholes."""
    excesses = [max(1.0, *map(abs, part)) for part in (offset[:3], offset[3:])]
    moment.counts["shortened_offsets"] += max(excesses) > 1.0
    return [value / excesses[index >= 3] for index, value in enumerate(offset)]
