"""One control step of the mobile Panda, in compiled code: 25 physics steps, with every controller run on each."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trivet.compiled import always_the_same_types, kernel
from trivet.sim.linalg import Array, cholesky, motion_at, multiply, rotation_from_vector, solve, substitute_forward
from trivet.sim.native import mj_step1, mj_step2
from trivet.sim.proximity import Shapes
from trivet.sim.shortlist import Shortlist, list_pairs, narrow, widen

SUBSTEPS = 25
SWITCH_THRESHOLD = 0.5
"""The gripper closes, and the mode turns high, from this value up."""
OFFSET_M, OFFSET_RAD, TORSO_OFFSET_M = 0.05, 0.5, 0.05
"""How far an action of 1 puts each target from where it starts."""
BASE_SPEED_M_S, BASE_TURN_RAD_S = 1.0, 1.5
FINGER_STEP_M = 0.004

# The order of the robot's degrees of freedom, and of its actuators.
FORWARD, SIDE, YAW, TORSO, ARM, LEFT_FINGER, RIGHT_FINGER, DOFS = 0, 1, 2, 3, 4, 11, 12, 13

_POSE_STIFFNESS, _POSTURE_STIFFNESS, _TORSO_STIFFNESS = 150.0, 10.0, 2000.0


class WholeBodyTargets(NamedTuple):
    """All that the controllers remember from one step to the next. The grip's target is in the base frame."""

    grip_position: Array
    grip_rotation: Array
    posture_rad: Array
    torso_m: Array
    finger_m: Array


class WholeBodyViews(NamedTuple):
    """The robot's share of MuJoCo's arrays, which change in place as it steps."""

    qpos: Array
    qvel: Array
    ctrl: Array
    qfrc_bias: Array
    cdof: Array
    inertia: Array
    inertia_rows: NDArray[np.int32]
    centre_of_mass: Array
    grip_position: Array
    grip_rotation: Array
    grip_motion: Array
    base_position: Array
    base_rotation: Array
    base_motion: Array


@always_the_same_types
@kernel()
def control_step(
    model_address: int,
    data_address: int,
    action: Array,
    robot: WholeBodyViews,
    targets: WholeBodyTargets,
    shapes: Shapes,
    shortlist: Shortlist,
) -> None:
    matrices, vectors, rotations = np.empty((5, 7, 7)), np.empty((4, 7)), np.empty((2, 3, 3))
    pairs = list_pairs(shapes, shortlist)
    mj_step1(model_address, data_address)
    _aim_arm(action, robot, targets, rotations)
    _aim_body(action, robot, targets)
    for substep in range(SUBSTEPS):
        if substep:
            narrow(model_address, data_address, shapes, shortlist, pairs)
            mj_step1(model_address, data_address)
        _drive_arm(robot, targets, matrices, vectors, rotations[0])
        _drive_torso(robot, targets)
        mj_step2(model_address, data_address)
    widen(shapes, shortlist)


@kernel(inline="always")
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@kernel()
def _aim_arm(action: Array, robot: WholeBodyViews, targets: WholeBodyTargets, rotations: Array) -> None:
    start, turn = rotations[0], rotations[1]
    for row in range(3):
        if action[11] < SWITCH_THRESHOLD:  # Start from the measured pose, in the base frame.
            targets.grip_position[row] = 0.0
            targets.grip_rotation[row, :] = 0.0
            for k in range(3):
                targets.grip_position[row] += robot.base_rotation[k, row] * (
                    robot.grip_position[k] - robot.base_position[k]
                )
                for column in range(3):
                    targets.grip_rotation[row, column] += robot.base_rotation[k, row] * robot.grip_rotation[k, column]
        targets.grip_position[row] += OFFSET_M * _clip(action[row])
        for column in range(3):
            start[row, column] = targets.grip_rotation[row, column]
    rotation_from_vector(
        OFFSET_RAD * _clip(action[3]), OFFSET_RAD * _clip(action[4]), OFFSET_RAD * _clip(action[5]), turn
    )
    multiply(turn, start, targets.grip_rotation)


@kernel()
def _aim_body(action: Array, robot: WholeBodyViews, targets: WholeBodyTargets) -> None:
    step_m = -FINGER_STEP_M if action[6] >= SWITCH_THRESHOLD else FINGER_STEP_M
    targets.finger_m[0] = min(max(targets.finger_m[0] + step_m, 0.0), 0.04)
    robot.ctrl[LEFT_FINGER], robot.ctrl[RIGHT_FINGER] = targets.finger_m[0], -targets.finger_m[0]

    # The slides keep the heading that the robot started with. As in the official robot, clipping follows the turn.
    cos, sin = math.cos(robot.qpos[YAW]), math.sin(robot.qpos[YAW])
    robot.ctrl[FORWARD] = BASE_SPEED_M_S * _clip(cos * action[7] - sin * action[8])
    robot.ctrl[SIDE] = BASE_SPEED_M_S * _clip(sin * action[7] + cos * action[8])
    robot.ctrl[YAW] = BASE_TURN_RAD_S * _clip(action[9])
    targets.torso_m[0] = robot.qpos[TORSO] + TORSO_OFFSET_M * _clip(action[10])


@kernel(inline="always")
def _critically_damped(stiffness: float, error: float, velocity: float) -> float:
    return stiffness * error - 2.0 * math.sqrt(stiffness) * velocity


@kernel(_nrt=False)
def _drive_torso(robot: WholeBodyViews, targets: WholeBodyTargets) -> None:
    mass = robot.inertia[robot.inertia_rows[TORSO] + TORSO]
    acceleration = _critically_damped(_TORSO_STIFFNESS, targets.torso_m[0] - robot.qpos[TORSO], robot.qvel[TORSO])
    robot.ctrl[TORSO] = mass * acceleration + robot.qfrc_bias[TORSO]


@kernel(_nrt=False)
def _pose_error(robot: WholeBodyViews, targets: WholeBodyTargets, goal_rotation: Array, error: Array) -> None:
    """From the grip to its target, in the world frame. The rotation is half the sum of the axes' cross products."""
    multiply(robot.base_rotation, targets.grip_rotation, goal_rotation)
    for row in range(3):
        second, third = (row + 1) % 3, (row + 2) % 3
        error[row], error[3 + row] = robot.base_position[row] - robot.grip_position[row], 0.0
        for k in range(3):
            error[row] += robot.base_rotation[row, k] * targets.grip_position[k]
            error[3 + row] += 0.5 * (
                robot.grip_rotation[second, k] * goal_rotation[third, k]
                - robot.grip_rotation[third, k] * goal_rotation[second, k]
            )


@kernel(_nrt=False)
def _drive_arm(
    robot: WholeBodyViews, targets: WholeBodyTargets, matrices: Array, vectors: Array, goal_rotation: Array
) -> None:
    """Operational-space control, with position and rotation decoupled and a posture held in the null space."""
    inertia, factor, jacobian_t, whitened, mobility = matrices[0], matrices[1], matrices[2], matrices[3], matrices[4]
    wrench, posture, grip_velocity, other = vectors[0], vectors[1], vectors[2], vectors[3]

    # The robot is one chain up to its hand, so each of these sparse rows holds every earlier column.
    for joint in range(7):
        motion_at(robot.cdof[ARM + joint], robot.centre_of_mass, robot.grip_position, jacobian_t[joint])
        for k in range(joint + 1):
            inertia[joint, k] = inertia[k, joint] = robot.inertia[robot.inertia_rows[ARM + joint] + ARM + k]
        error = targets.posture_rad[joint] - robot.qpos[ARM + joint]
        posture[joint] = _critically_damped(_POSTURE_STIFFNESS, error, robot.qvel[ARM + joint])

    # mobility = J M^-1 J^T, the inverse of the inertia felt at the grip.
    cholesky(inertia, 0, 7, factor)
    for row in range(6):
        for joint in range(7):
            whitened[row, joint] = jacobian_t[joint, row]
        substitute_forward(factor, 0, 7, whitened[row])
        for column in range(row + 1):
            total = 0.0
            for joint in range(7):
                total += whitened[row, joint] * whitened[column, joint]
            mobility[row, column] = total

    # The official controller subtracts the base's velocity without the lever arm between the two points.
    _pose_error(robot, targets, goal_rotation, wrench)
    motion_at(robot.grip_motion, robot.centre_of_mass, robot.grip_position, grip_velocity)
    motion_at(robot.base_motion, robot.centre_of_mass, robot.base_position, other)
    for row in range(6):
        wrench[row] = _critically_damped(_POSE_STIFFNESS, wrench[row], grip_velocity[row] - other[row])
    solve(mobility, 0, 3, wrench, factor)
    solve(mobility, 3, 6, wrench, factor)

    # `other` becomes the wrench that cancels the posture torque's effect on the grip.
    for row in range(6):
        other[row] = 0.0
        for joint in range(7):
            other[row] += jacobian_t[joint, row] * posture[joint]
    solve(mobility, 0, 6, other, factor)

    for joint in range(7):
        torque = robot.qfrc_bias[ARM + joint]
        for row in range(6):
            torque += jacobian_t[joint, row] * (wrench[row] - other[row])
        for k in range(7):
            torque += inertia[joint, k] * posture[k]
        limit = 80.0 if joint < 5 else 12.0
        robot.ctrl[ARM + joint] = min(max(torque, -limit), limit)
