"""One control step in compiled code: 12 physics steps, with the joint drives aimed afresh on each."""

import math
from typing import NamedTuple

import numpy as np

from trivet.compiled import kernel
from trivet.sim.linalg import Array, motion_at, multiply, rotation_from_vector, solve
from trivet.sim.native import mj_step1, mj_step2

SUBSTEPS = 12
SUBSTEP_SECONDS = 1 / 240
HOME_RAD = (0.0, -0.55, 0.0, -1.95, 0.0, 1.4, math.pi / 4)

_DAMPING_SQUARED = 2e-4
_MAX_LEAD_RAD = 0.06
"""How far inverse kinematics may put a drive's target from its joint. It bounds the speed toward a distant pose."""
_MAX_FEEDFORWARD_RAD_S = 1.5
_POSTURE_GAINS = (0.0, 0.0, 2.0, 0.2, 0.2, 0.2, 0.0)
"""Per second. Mostly they keep the elbow above the line from shoulder to wrist."""


class ArmTargets(NamedTuple):
    """Where the commands have got to. The tool's pose is in the world's frame."""

    tool_position: Array
    tool_rotation: Array
    joints_rad: Array
    finger_m: Array


class ArmViews(NamedTuple):
    """The robot's share of MuJoCo's arrays, which change in place as it steps."""

    qpos: Array
    ctrl: Array
    qfrc_bias: Array
    cdof: Array
    centre_of_mass: Array
    tool_position: Array
    tool_rotation: Array
    joint_range: Array
    drive_bias: Array
    """Each drive's `biasprm`: 0, minus its stiffness, minus its damping."""


class ArmCommand(NamedTuple):
    """What one control step asks for, and room to work it out."""

    cartesian: bool
    rates: Array
    """A twist and a spare value, or seven joint speeds; then each finger's speed."""
    speeds: Array
    matrices: Array
    vectors: Array
    rotations: Array


@kernel()
def begin_command(cartesian: bool, rates: Array) -> ArmCommand:
    rotations, turn = np.empty((2, 3, 3)), rates[3:6] * SUBSTEP_SECONDS
    rotation_from_vector(turn[0], turn[1], turn[2], rotations[0])
    return ArmCommand(cartesian, rates, rates[:7].copy(), np.empty((3, 7, 7)), np.empty((4, 7)), rotations)


@kernel()
def control_step(
    model_address: int, data_address: int, cartesian: bool, rates: Array, robot: ArmViews, targets: ArmTargets
) -> None:
    """In MuJoCo. Another engine calls `aim_drives` before each of its own physics steps."""
    command = begin_command(cartesian, rates)
    for _ in range(SUBSTEPS):
        mj_step1(model_address, data_address)
        aim_drives(command, robot, targets)
        mj_step2(model_address, data_address)


@kernel()
def aim_drives(command: ArmCommand, robot: ArmViews, targets: ArmTargets) -> None:
    """Move the targets on by one physics step, and set the controls."""
    rates, speeds = command.rates, command.speeds
    if command.cartesian:
        _advance_tool_target(rates, targets, command.rotations)
        _inverse_kinematics(rates, robot, targets, speeds, command.matrices, command.vectors)
    else:
        for joint in range(7):
            targets.joints_rad[joint] += speeds[joint] * SUBSTEP_SECONDS
    for joint in range(7):
        # Gravity and the target's speed are fed forward through the drive, so its torque limit covers them too.
        torque = robot.qfrc_bias[joint] - robot.drive_bias[joint, 2] * speeds[joint]
        robot.ctrl[joint] = targets.joints_rad[joint] - torque / robot.drive_bias[joint, 1]
    targets.finger_m[0] += rates[7] * SUBSTEP_SECONDS
    robot.ctrl[7], robot.ctrl[8] = targets.finger_m[0], -targets.finger_m[0]


@kernel()
def _advance_tool_target(twist: Array, targets: ArmTargets, rotations: Array) -> None:
    multiply(rotations[0], targets.tool_rotation, rotations[1])
    for row in range(3):
        targets.tool_position[row] += twist[row] * SUBSTEP_SECONDS
        for column in range(3):
            targets.tool_rotation[row, column] = rotations[1, row, column]


@kernel()
def _inverse_kinematics(
    twist: Array, robot: ArmViews, targets: ArmTargets, speeds: Array, matrices: Array, vectors: Array
) -> None:
    """Damped least squares from the measured joints. Writes the joint targets and their `speeds`."""
    jacobian_t, error, offsets, task = matrices[0], vectors[0], vectors[1], vectors[2]
    for joint in range(7):
        motion_at(robot.cdof[joint], robot.centre_of_mass, robot.tool_position, jacobian_t[joint])
    _tool_error(robot, targets, error)
    _least_squares(error, offsets, matrices, vectors[3])
    if _drop_joints_at_their_limits(robot, offsets, jacobian_t):
        _least_squares(error, offsets, matrices, vectors[3])
    _limit(offsets, _MAX_LEAD_RAD)
    for joint in range(7):
        low, high = robot.joint_range[joint, 0], robot.joint_range[joint, 1]
        targets.joints_rad[joint] = min(max(robot.qpos[joint] + offsets[joint], low), high)

    # The spare freedom drifts toward the home posture, but only while the tool moves: a held pose holds every joint.
    pace = 0.0
    for row in range(6):
        task[row] = twist[row]
        pace += abs(twist[row]) * (8.0 if row < 3 else 2.0)
    for joint in range(7):
        offsets[joint] = _POSTURE_GAINS[joint] * min(pace, 1.0) * (HOME_RAD[joint] - robot.qpos[joint])
        for row in range(6):
            task[row] -= jacobian_t[joint, row] * offsets[joint]
    _least_squares(task, speeds, matrices, vectors[3])
    for joint in range(7):
        speeds[joint] += offsets[joint]
    _limit(speeds, _MAX_FEEDFORWARD_RAD_S)


@kernel()
def _tool_error(robot: ArmViews, targets: ArmTargets, error: Array) -> None:
    """From the tool to its target. The rotation is half the sum of the axes' cross products."""
    for row in range(3):
        second, third = (row + 1) % 3, (row + 2) % 3
        error[row], error[3 + row] = targets.tool_position[row] - robot.tool_position[row], 0.0
        for k in range(3):
            error[3 + row] += 0.5 * (
                robot.tool_rotation[second, k] * targets.tool_rotation[third, k]
                - robot.tool_rotation[third, k] * targets.tool_rotation[second, k]
            )


@kernel()
def _least_squares(motion: Array, out: Array, matrices: Array, scratch: Array) -> None:
    """`out` = J^T (J J^T + damping)^-1 `motion`."""
    jacobian_t, gram = matrices[0], matrices[1]
    for row in range(6):
        scratch[row] = motion[row]
        for column in range(row + 1):
            total = _DAMPING_SQUARED if row == column else 0.0
            for joint in range(7):
                total += jacobian_t[joint, row] * jacobian_t[joint, column]
            gram[row, column] = total
    solve(gram, 0, 6, scratch, matrices[2])
    for joint in range(7):
        out[joint] = 0.0
        for row in range(6):
            out[joint] += jacobian_t[joint, row] * scratch[row]


@kernel()
def _drop_joints_at_their_limits(robot: ArmViews, offsets: Array, jacobian_t: Array) -> bool:
    dropped = False
    for joint in range(7):
        limit = robot.joint_range[joint, 1 if offsets[joint] > 0 else 0]
        if (limit - robot.qpos[joint]) * math.copysign(1.0, offsets[joint]) < 0.005:
            jacobian_t[joint, :] = 0.0
            dropped = True
    return dropped


@kernel()
def _limit(values: Array, most: float) -> None:
    largest = most
    for value in values:
        largest = max(largest, abs(value))
    for index in range(len(values)):
        values[index] *= most / largest
