"""Plans and makes the conversion of a benchmark's state to the one that a policy declares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.findings import Findings
from trivet.adapters.normalizer import Normalizer
from trivet.adapters.robot import Robot, State
from trivet.adapters.rotations import NO_TURN, Quaternion, QuaternionPose, encode, facing
from trivet.contract.conventions import Frame, QuaternionSign, RotationFormat
from trivet.contract.signature import PolicySignature
from trivet.contract.state_specs import (
    EEObservationSpec,
    GripperObservationSpec,
    JointObservationSpec,
    StateSpec,
    StateVector,
)

Read = Callable[[State], Sequence[float]]
_FIXED_BASE = EEObservationSpec(rotation=RotationFormat.QUATERNION, frame=Frame.WORLD)
_HALF_TURN_ABOUT_X = (1.0, 0.0, 0.0, 0.0)
_SIGNS = {
    QuaternionSign.POSITIVE_W: (NO_TURN, False),
    QuaternionSign.POSITIVE_X: (_HALF_TURN_ABOUT_X, False),
    QuaternionSign.CONTINUOUS: (NO_TURN, True),
    QuaternionSign.CONTINUOUS_FROM_POSITIVE_X: (_HALF_TURN_ABOUT_X, True),
}
"""The quaternion that each is to face, and whether it faces its own last value after that."""


class StateConverter:
    def __init__(self, signature: PolicySignature, robot: Robot, findings: Findings) -> None:
        self._robot, self._findings = robot, findings
        self._last_quaternions: dict[str, Quaternion] = {}
        self._readers = {name: self._plan(name, spec) for name, spec in signature.proprioception.declared().items()}
        places = signature.proprioception.parts()
        self._packers = {vector.name: self._plan_vector(vector, places) for vector in signature.state_vectors}

    def reset(self) -> None:
        self._last_quaternions.clear()

    def __call__(self, state: State) -> dict[str, NDArray[Any]]:
        # Copied even when unchanged: a policy may write to its observation, and the action's conversion reads this one.
        fields = {
            name: np.array([value for read in readers for value in read(state)], np.float32)
            if readers
            else state[name].copy()
            for name, readers in self._readers.items()
        }
        return fields | {name: pack(fields) for name, pack in self._packers.items()}

    def _plan(self, name: str, wanted: StateSpec) -> list[Read]:
        """The readers whose values, end to end, make the field. With none, it is the benchmark's own."""
        subject, published = f"state.{name}", self._robot.published.declared()
        given = published.get(name)
        if given == wanted:
            return []
        if isinstance(wanted, GripperObservationSpec):
            return [self._plan_gripper(subject, wanted)]
        if given is None and name == "base_pose" and self._robot.base_is_known:
            given = _FIXED_BASE
            self._findings.convert(subject, "the constant pose of a fixed arm")
        if given is None:
            self._findings.refuse(
                subject,
                f"the benchmark does not publish it, only {', '.join(published) or 'cameras'}.",
                "remove it from the signature's proprioception.",
            )
            return []
        assert not isinstance(given, GripperObservationSpec)
        if (wanted.arm_count, given.arm_count) != (1, 1):
            self._findings.refuse(
                subject,
                f"the policy reads {wanted.arm_count} arms, and the robot has {given.arm_count}.",
                "declare it as `trivet list` prints it.",
            )
            return []
        if isinstance(wanted, EEObservationSpec):
            assert isinstance(given, EEObservationSpec)
            readers = [self._plan_pose(name, wanted, given)]
        else:
            assert isinstance(given, JointObservationSpec)
            readers = [self._plan_joints(name, wanted, given)]
        if wanted.gripper is not None:
            readers.append(self._plan_gripper(f"{subject}.gripper", wanted.gripper))
        elif given.gripper is not None:
            self._findings.convert(subject, "the gripper's values are left out")
        return readers

    def _plan_pose(self, name: str, wanted: EEObservationSpec, given: EEObservationSpec) -> Read:
        subject, robot, findings = f"state.{name}", self._robot, self._findings
        robot.require_frames(subject, wanted.frame, given.frame, findings)
        if name == "base_pose" and wanted.frame is Frame.BASE:
            findings.refuse(subject, "the base never moves in its own frame.", "declare Frame.WORLD or Frame.MOUNT.")
        sign = wanted.quaternion_sign
        if wanted.frame is not given.frame:
            sign = sign or QuaternionSign.POSITIVE_W
            findings.convert(subject, f"{given.frame.name} frame to {wanted.frame.name}")
        if wanted.rotation is not given.rotation:
            unwrapped = wanted.rotation is RotationFormat.AXIS_ANGLE and not wanted.wrap
            findings.convert(subject, f"{given.rotation.name} to {wanted.rotation.name}{', unwrapped' * unwrapped}")
        if wanted.quaternion_sign is not None:
            findings.convert(subject, f"the quaternion's sign is made {wanted.quaternion_sign.name}")

        def read(state: State) -> Sequence[float]:
            if given is _FIXED_BASE:
                pose = robot.world_from(Frame.BASE, state)
            else:
                pose = QuaternionPose.read(state[name].tolist(), given.rotation)
            position, rotation = robot.carry(pose, given.frame, wanted.frame, state)
            if sign is not None:
                start, is_continuous = _SIGNS[sign]
                rotation = facing(rotation, self._last_quaternions.get(name, start))
                if is_continuous:
                    self._last_quaternions[name] = rotation
            return position + encode(rotation, wanted.rotation, wrap=wanted.wrap)

        return read

    def _plan_joints(self, name: str, wanted: JointObservationSpec, given: JointObservationSpec) -> Read:
        if wanted.dof != given.dof:
            self._findings.refuse(
                f"state.{name}",
                f"the policy reads {wanted.dof} joints, and the benchmark publishes {given.dof}.",
                f"declare dof={given.dof}, which leaves out the gripper.",
            )
        return lambda state: state[name][: given.dof].tolist()

    def _plan_gripper(self, subject: str, wanted: GripperObservationSpec) -> Read:
        published = self._robot.published.declared()
        holders = {
            name: spec if isinstance(spec, GripperObservationSpec) else spec.gripper for name, spec in published.items()
        }
        found = [(name, spec) for name, spec in holders.items() if spec and name != "joint_vel"]
        if subject.startswith("state.joint_vel") or not found or wanted.dim > 2:
            self._findings.refuse(
                subject,
                "the benchmark publishes no such reading of the gripper."
                if wanted.dim <= 2
                else "the hand has 2 fingers.",
                "remove it." if wanted.dim <= 2 else "declare dim=1 or dim=2.",
            )
            return lambda _: ()
        name, given = found[0]
        if given == wanted:
            if not subject.startswith(f"state.{name}"):
                self._findings.convert(subject, f"taken from {name}")
            return lambda state: state[name][-given.dim :].tolist()

        rounds = wanted.encoding is not None and wanted.encoding.startswith("binary")
        self._findings.convert(
            subject, f"{_reading(given)} to {_reading(wanted)}", lossy=rounds or wanted.dim < given.dim
        )
        travel = self._robot.embodiment.finger_travel_m

        def read(state: State) -> Sequence[float]:
            values = state[name][-given.dim :].tolist()
            ends = _closed_and_open(given, travel)
            shares = [
                (value - closed) / (opened - closed) for value, (closed, opened) in zip(values, ends, strict=False)
            ]
            openness = min(max(sum(shares) / len(shares), 0.0), 1.0)
            if rounds:
                openness = float(openness > 0.5)
            return [closed + openness * (opened - closed) for closed, opened in _closed_and_open(wanted, travel)]

        return read

    def _plan_vector(
        self, vector: StateVector, places: dict[str, tuple[str, slice]]
    ) -> Callable[[State], NDArray[np.float32]]:
        sources = [places[part] for part in vector.parts]
        length = sum(place.stop - place.start for _, place in sources)
        normalizer = Normalizer(vector.normalization, length) if vector.normalization else None
        width = vector.width or length
        self._findings.convert(
            f"state.{vector.name}",
            f"{length} values packed from {', '.join(vector.parts)}"
            + ", normalised" * (normalizer is not None)
            + " and clipped" * bool(vector.normalization and vector.normalization.clip)
            + f", padded to {width}" * (width > length),
        )

        def pack(fields: State) -> NDArray[np.float32]:
            values = np.concatenate([fields[name][place] for name, place in sources])
            packed = np.zeros(width, np.float32)
            packed[:length] = normalizer.apply(values) if normalizer else values
            return packed

        return pack


def _closed_and_open(spec: GripperObservationSpec, finger_travel_m: float) -> list[tuple[float, float]]:
    """For each of the reading's values."""
    if spec.encoding is not None:
        return [spec.encoding.closed_and_open] * spec.dim
    return [(0.0, finger_travel_m), (0.0, -finger_travel_m)][: spec.dim]


def _reading(spec: GripperObservationSpec) -> str:
    return f"{spec.dim} {spec.encoding.name + ' value' if spec.encoding else 'finger position'}{'s' * (spec.dim > 1)}"
