"""Conversions of the small parts of an action: gripper, mode, base and torso."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from trivet.adapters.findings import Findings
from trivet.adapters.robot import Robot, State
from trivet.adapters.rotations import QuaternionPose, rotate
from trivet.contract.action_spaces import BodyActionSpace, EEActionSpace, JointActionSpace
from trivet.contract.conventions import BodyPart, ModeCut

ArmSpace = EEActionSpace | JointActionSpace


@dataclass(frozen=True)
class Moment:
    """What a conversion may know of the step on which an action runs."""

    state: State
    state_at_query: State
    mode_is_high: bool
    counts: Counter[str]


Convert = Callable[[Sequence[float], Moment], Sequence[float]]
"""From the policy's values for one part to the benchmark's. Planners return None for values that pass untouched."""


def constant(values: Sequence[float]) -> Convert:
    return lambda _values, _moment: values


def gripper_cut(policy: ArmSpace, benchmark: ArmSpace, benchmark_cut: float | None) -> float:
    """The policy's value at which the gripper closes."""
    assert policy.gripper is not None
    if policy.gripper_threshold is not None:
        return policy.gripper_threshold
    if policy.gripper is benchmark.gripper and benchmark_cut is not None:
        return benchmark_cut
    return sum(policy.gripper.closed_and_open) / 2


def plan_gripper(policy: ArmSpace, benchmark: ArmSpace, robot: Robot, findings: Findings) -> Convert | None:
    assert benchmark.gripper is not None
    closed, opened = benchmark.gripper.closed_and_open
    if policy.gripper is None:
        findings.convert("action.gripper", "the policy has no gripper value, so the gripper stays open")
        return constant((opened,))

    own_closed, own_opened = policy.gripper.closed_and_open
    benchmark_cut = robot.embodiment.gripper_cut
    cut = gripper_cut(policy, benchmark, benchmark_cut)
    closing = f"{cut:g} or {'more' if own_closed > own_opened else 'less'} closes the gripper"
    switches = (
        benchmark_cut is not None
        or policy.gripper_threshold is not None
        or any(form.startswith("binary") for form in (policy.gripper, benchmark.gripper))
    )
    if switches:
        findings.notices.append(f"Gripper: a value of {closing}.")
    if policy.gripper is benchmark.gripper and (cut == benchmark_cut or not switches):
        return None

    change = f"{policy.gripper.name} to {benchmark.gripper.name}"
    if switches:
        findings.convert("action.gripper", f"{change}: {closing}", lossy=benchmark_cut is None)
        return lambda values, _: (closed if (values[0] - cut) * (own_closed - own_opened) >= 0 else opened,)
    findings.convert("action.gripper", f"{change}, in proportion")
    gain = (opened - closed) / (own_opened - own_closed)
    return lambda values, _: (closed + gain * (values[0] - own_closed),)


def plan_mode(policy: ModeCut | None, benchmark: ModeCut, forced: bool | None, findings: Findings) -> Convert | None:
    """`forced` is the mode that the arm's conversion relies on, if any. -1 is low and 1 is high under either cut."""
    if forced is not None or policy is None:
        origin = "its previous target" if forced else "its measured pose"
        findings.convert("action.mode", f"always {'high' if forced else 'low'}, so the arm's offset is from {origin}")
        return constant((1.0 if forced else -1.0,))
    if policy is benchmark:
        return None
    findings.convert("action.mode", f"{policy.name} to {benchmark.name}")
    return lambda _, moment: (1.0 if moment.mode_is_high else -1.0,)


def plan_body(
    policy: BodyActionSpace, benchmark: BodyActionSpace, units: Sequence[float], robot: Robot, findings: Findings
) -> Convert | None:
    """`units` are the benchmark's SI units for each value of 1."""
    subject = f"action.{benchmark.part}"
    turns = policy.frame is not benchmark.frame
    if policy.command is not benchmark.command:
        findings.refuse(
            subject,
            f"the policy sends {policy.command.name} commands, and the benchmark takes {benchmark.command.name}.",
            f"declare command=Command.{benchmark.command.name}, with an Adapter if the policy needs a controller.",
        )
    if policy.dof != benchmark.dof or (turns and policy.dof != 3):
        findings.refuse(
            subject,
            f"the policy sends {policy.dof} values, and the benchmark takes {benchmark.dof}.",
            f"declare dof={benchmark.dof}" + (": forward, left, yaw." if policy.part is BodyPart.MOBILE_BASE else "."),
        )
    source, target = policy.frame, benchmark.frame
    own_units = policy.scale or tuple(units)
    if own_units != tuple(units):
        findings.convert(subject, f"units of {_listed(own_units)} to the benchmark's {_listed(units)}")
    elif not turns:
        return None
    if source and target and turns:
        robot.require_frames(subject, source, target, findings)
        findings.convert(subject, f"{source.name} frame to {target.name}")

    def convert(values: Sequence[float], moment: Moment) -> Sequence[float]:
        physical = [value * unit for value, unit in zip(values, own_units, strict=True)]
        if source and target and turns:
            heading = robot.carry(QuaternionPose(), source, target, moment.state).rotation
            physical[:2] = rotate(heading, (physical[0], physical[1], 0.0))[:2]
        return [value / unit for value, unit in zip(physical, units, strict=True)]

    return convert


def _listed(values: Sequence[float]) -> str:
    return ", ".join(f"{value:g}" for value in values)
