"""Writes a benchmark's action as a policy would have had to, so that a recorded episode can teach that policy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.arms import EndEffector, Joints, turned
from trivet.adapters.findings import Findings
from trivet.adapters.parts import Moment, plan_body
from trivet.adapters.plan import ConversionPlan
from trivet.adapters.robot import State
from trivet.adapters.rotations import NO_TURN, QuaternionPose, add, decode, encode, facing, inverse, multiply
from trivet.contract.action_spaces import ActionScale, EEActionSpace
from trivet.contract.conventions import DeltaOrigin, Frame
from trivet.contract.errors import UsageError

_STILL = 1e-6


class InverseActionConverter:
    """Undoes the plan's `ActionConverter`, step by step through one episode.

    The signature must give each action a meaning of its own: see `single_step`.
    """

    def __init__(self, plan: ConversionPlan) -> None:
        self._forward, self._robot = plan.actions, plan.robot
        self._policy, self._benchmark = plan.actions.policy, plan.actions.benchmark
        self._width = plan.signature.action_space.expected_length()
        self._is_native = plan.signature.action_space == plan.robot.embodiment.action
        self._benchmarks_target: QuaternionPose | None = None
        self._policys_target: QuaternionPose | None = None
        self._joint_target: list[float] | None = None

    def __call__(self, values: NDArray[Any], state: State) -> NDArray[np.float64]:
        """`state` is the benchmark's, from before the action. Raises `UsageError` if the signature cannot say it."""
        row = np.zeros(self._width)
        length = self._policy.length
        row[:length] = values if self._is_native else self._in_policy_form(values, state)
        if self._forward.normalizer:
            row[:length] = self._forward.normalizer.apply(row[:length])
        return row

    def _in_policy_form(self, values: NDArray[Any], state: State) -> NDArray[np.float64]:
        if limits := self._robot.embodiment.action_range:
            values = np.clip(values, limits.low, limits.high)
        given = {name: values[span].tolist() for name, span in self._benchmark.spans.items()}
        cut = self._benchmark.mode_cut
        moment = Moment(state, state, cut is not None and cut.is_high(given["mode"][0]), Counter())
        self._require_the_rest_still(given)
        row = np.zeros(self._policy.length)
        for name, span in self._policy.spans.items():
            if name == "arm":
                row[span] = self._arm(given[name], moment)
            elif name == "gripper":
                row[span] = self._gripper(given[name][0]) if name in given else 0.0
            elif name == "mode":
                row[span] = 1.0 if moment.mode_is_high else -1.0
            else:
                row[span] = self._body(name, given[name], moment)
        return row

    def _require_the_rest_still(self, given: dict[str, list[float]]) -> None:
        for name, values in given.items():
            if name in self._policy.spans or name == "mode":
                continue
            if self._openness(values[0]) < 1 if name == "gripper" else max(map(abs, values)) > _STILL:
                raise UsageError(
                    f"An episode drives the {name.replace('_', ' ')}, which the signature's action leaves out. "
                    "Add that part to the signature, or choose episodes that do not use it."
                )

    def _openness(self, value: float) -> float:
        assert self._benchmark.arm
        assert self._benchmark.arm.gripper
        closed, opened = self._benchmark.arm.gripper.closed_and_open
        if (cut := self._robot.embodiment.gripper_cut) is not None:
            return float((value - cut) * (closed - opened) < 0)
        return (value - closed) / (opened - closed)

    def _gripper(self, value: float) -> float:
        arm, openness = self._policy.arm, self._openness(value)
        assert arm
        assert arm.gripper
        if arm.gripper.startswith("binary") or arm.gripper_threshold is not None:
            openness = float(openness > 0.5)
        closed, opened = arm.gripper.closed_and_open
        return closed + openness * (opened - closed)

    def _body(self, name: str, values: Sequence[float], moment: Moment) -> Sequence[float]:
        own, theirs = self._policy.bodies[name], self._benchmark.bodies[name]
        units = theirs.scale or self._forward.units[self._benchmark.spans[name]]
        convert = plan_body(theirs.replace(scale=units), own, own.scale or units, self._robot, Findings())
        return convert(values, moment) if convert else values

    def _arm(self, values: list[float], moment: Moment) -> Sequence[float]:
        own, arm = self._policy.arm, self._forward.arm
        assert own
        follows_target = own.delta_origin is DeltaOrigin.PREVIOUS_TARGET or (
            moment.mode_is_high and self._policy.mode_cut is not None
        )
        if isinstance(arm, Joints):
            return self._joints(arm, values, moment.state, follows_target)
        assert arm
        return self._end_effector(arm, values, moment, follows_target)

    def _joints(self, arm: Joints, values: list[float], state: State, follows_target: bool) -> list[float]:
        angles = [value * arm.unit for value in values]
        if arm.reads_state:
            start = (follows_target and self._joint_target) or state["joint_pos"].tolist()
            self._joint_target = angles
            angles = [angle - origin for angle, origin in zip(angles, start, strict=False)]
        return [angle / arm.scale for angle in angles]

    def _end_effector(self, arm: EndEffector, values: list[float], moment: Moment, follows_target: bool) -> list[float]:
        """Both forms name a target for the hand, so the way from one to the other is through that target."""
        own, theirs, robot, state = self._policy.arm, self._benchmark.arm, self._robot, moment.state
        assert isinstance(own, EEActionSpace)
        assert isinstance(theirs, EEActionSpace)
        command = target = _read(values, theirs, arm.units)
        if robot.published.ee_pose is None and theirs.delta:  # Then only units and formats can differ.
            return _write(command, own, arm.scale)
        earlier = self._benchmarks_target
        if theirs.delta:
            accumulates = moment.mode_is_high or theirs.delta_origin is DeltaOrigin.PREVIOUS_TARGET
            start = (accumulates and earlier) or robot.tool(theirs.frame, state)
            target = QuaternionPose(add(start.position, command.position), multiply(command.rotation, start.rotation))
        self._benchmarks_target = target

        if arm.stays_delta:  # The controller remembers the target, in its own frame.
            delta = _difference(target, (follows_target and earlier) or robot.tool(theirs.frame, state))
            if own.frame is Frame.TOOL:
                return _write(turned(delta, inverse(robot.tool(theirs.frame, state).rotation)), own, arm.scale)
            turn = robot.carry(QuaternionPose(), theirs.frame, own.frame, state).rotation
            return _write(turned(delta, turn), own, arm.scale)

        frame = theirs.frame if own.frame is Frame.TOOL else own.frame
        earlier, target = self._policys_target, robot.carry(target, theirs.frame, frame, state)
        self._policys_target = target
        if not own.delta:
            return _write(target, own, arm.scale)
        start = (follows_target and earlier) or robot.tool(frame, state)
        delta = start.inverse() @ target if own.frame is Frame.TOOL else _difference(target, start)
        return _write(delta, own, arm.scale)


def _difference(target: QuaternionPose, start: QuaternionPose) -> QuaternionPose:
    return QuaternionPose(
        add(target.position, start.position, -1.0), multiply(target.rotation, inverse(start.rotation))
    )


def _read(values: Sequence[float], space: EEActionSpace, scale: ActionScale) -> QuaternionPose:
    unit = scale.rotation if space.rotation.width == 3 else 1.0
    x, y, z = (value * scale.position for value in values[:3])
    return QuaternionPose((x, y, z), decode([value * unit for value in values[3:]], space.rotation))


def _write(pose: QuaternionPose, space: EEActionSpace, scale: ActionScale) -> list[float]:
    unit = scale.rotation if space.rotation.width == 3 else 1.0
    rotation = encode(facing(pose.rotation, NO_TURN) if space.delta else pose.rotation, space.rotation)
    return [value / scale.position for value in pose.position] + [value / unit for value in rotation]
