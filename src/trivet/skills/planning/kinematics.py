"""Where the arm's joints go when its controller follows a path. Poses are of the grip, in the base frame.

The controller spends the spare degree of freedom on staying near the home posture, weighted by the arm's inertia, and
knows nothing of joint limits or obstacles. A planner must predict the elbow, since it cannot choose it.
"""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from trivet.compiled import kernel
from trivet.robots.mobile_panda.model import INERTIALS, TRANSMISSIONS
from trivet.robots.mobile_panda.robot import HOME_RAD
from trivet.robots.panda import ARM_BODIES, ARM_JOINTS, FLANGE_M, FLANGE_QUAT_WXYZ, GRIP_M, LINKS
from trivet.sim.linalg import Array, cholesky, multiply, rotation_from_vector, solve, substitute_forward
from trivet.sim.pose import Pose

_OFFSETS = np.array([link.position for link in LINKS], dtype=np.float64)
_TURNS = Rotation.from_quat([link.quat_wxyz for link in LINKS] + [FLANGE_QUAT_WXYZ], scalar_first=True).as_matrix()
_ARMATURE = np.array([TRANSMISSIONS[joint].armature for joint in ARM_JOINTS])
_INNER_LINKS = [INERTIALS[body] for body in ARM_BODIES[1:-1]]
# The flange, the hand and the fingers count as part of the last link.
_MASSES = np.array([link.mass_kg for link in _INNER_LINKS] + [1.52])
_INERTIAS = np.array([link.inertia_kg_m2[0] for link in _INNER_LINKS if link.inertia_kg_m2] + [0.21])
_CENTRES = np.array([link.centre_of_mass for link in _INNER_LINKS] + [(0, 0, 0.145)])

_LOWEST = np.array([link.range_rad[0] for link in LINKS]) + 0.1
_HIGHEST = np.array([link.range_rad[1] for link in LINKS]) - 0.1
_HIGHEST[3] = -0.65  # A straighter elbow is close to singular.
_POSTURE_RATE = 0.09
"""The share of the way home that the controller moves the spare degree of freedom in one sample of a path."""
_LARGEST_JOINT_STEP_RAD = 0.16


def grip_poses(arms_rad: Array) -> tuple[Array, Array]:
    """The positions and rotations for rows of joint angles."""
    positions, rotations = np.empty((len(arms_rad), 3)), np.empty((len(arms_rad), 3, 3))
    _forward_all(np.ascontiguousarray(arms_rad), positions, rotations)
    return positions, rotations


def grip_pose(arm_rad: Array) -> Pose:
    positions, rotations = grip_poses(arm_rad[None])
    return Pose(positions[0], rotations[0])


def arm_for(pose: Pose, seed_rad: Array = HOME_RAD) -> Array | None:
    """The angles at which the arm comes to rest with its grip there, or None if they are out of range."""
    arm = seed_rad.copy()
    return arm if _settle(arm, pose.position.copy(), pose.rotation.copy()) else None


def arms_along(start_rad: Array, positions: Array, rotations: Array) -> Array | None:
    """The angles at each sample of a path, or None if the arm would meet a limit or a singularity."""
    arms = np.empty((len(positions), 7))
    followed = _follow(start_rad.copy(), np.ascontiguousarray(positions), np.ascontiguousarray(rotations), arms)
    return arms if followed else None


@kernel()
def _forward(arm: Array, origins: Array, frames: Array) -> None:
    """Each link's pose, then the grip's."""
    for link in range(7):
        if link == 0:
            for row in range(3):
                origins[0, row] = _OFFSETS[0, row]
                for column in range(3):
                    frames[0, row, column] = _TURNS[0, row, column]
        else:
            for row in range(3):
                origins[link, row] = origins[link - 1, row]
                for column in range(3):
                    origins[link, row] += frames[link - 1, row, column] * _OFFSETS[link, column]
            multiply(frames[link - 1], _TURNS[link], frames[link])
        cos, sin = math.cos(arm[link]), math.sin(arm[link])
        for row in range(3):
            x, y = frames[link, row, 0], frames[link, row, 1]
            frames[link, row, 0], frames[link, row, 1] = cos * x + sin * y, cos * y - sin * x
    multiply(frames[6], _TURNS[7], frames[7])
    for row in range(3):
        origins[7, row] = origins[6, row] + (FLANGE_M + GRIP_M) * frames[6, row, 2]


@kernel()
def _forward_all(arms: Array, positions: Array, rotations: Array) -> None:
    origins, frames = np.empty((8, 3)), np.empty((8, 3, 3))
    for sample in range(len(arms)):
        _forward(arms[sample], origins, frames)
        for row in range(3):
            positions[sample, row] = origins[7, row]
            for column in range(3):
                rotations[sample, row, column] = frames[7, row, column]


@kernel()
def _jacobian(origins: Array, frames: Array, joints: int, point: Array, out: Array) -> None:
    """Linear then angular rows, for a point that the first `joints` move."""
    for joint in range(joints):
        for row in range(3):
            second, third = (row + 1) % 3, (row + 2) % 3
            out[row, joint] = frames[joint, second, 2] * (point[third] - origins[joint, third])
            out[row, joint] -= frames[joint, third, 2] * (point[second] - origins[joint, second])
            out[3 + row, joint] = frames[joint, row, 2]


@kernel()
def _inertia(origins: Array, frames: Array, jacobian: Array, centre: Array, out: Array) -> None:
    """The lower triangle of the joint-space inertia."""
    for row in range(7):
        for column in range(row):
            out[row, column] = 0.0
        out[row, row] = _ARMATURE[row]
    for link in range(7):
        for row in range(3):
            centre[row] = origins[link, row]
            for column in range(3):
                centre[row] += frames[link, row, column] * _CENTRES[link, column]
        _jacobian(origins, frames, link + 1, centre, jacobian)
        for row in range(link + 1):
            for column in range(row + 1):
                for k in range(3):
                    out[row, column] += _MASSES[link] * jacobian[k, row] * jacobian[k, column]
                    out[row, column] += _INERTIAS[link] * jacobian[3 + k, row] * jacobian[3 + k, column]


@kernel()
def _pose_error(origin: Array, frame: Array, position: Array, rotation: Array, error: Array) -> float:
    """Fills in a step toward the pose that is short enough to be linear. Returns how far off it is, in metres."""
    distance, sine, trace = 0.0, 0.0, 0.0
    for row in range(3):
        second, third = (row + 1) % 3, (row + 2) % 3
        error[row], error[3 + row] = position[row] - origin[row], 0.0
        for k in range(3):
            error[3 + row] += 0.5 * (frame[second, k] * rotation[third, k] - frame[third, k] * rotation[second, k])
            trace += frame[row, k] * rotation[row, k]
        distance += error[row] ** 2
        sine += error[3 + row] ** 2
    distance, sine = math.sqrt(distance), math.sqrt(sine)
    angle = math.atan2(sine, (trace - 1) / 2)
    share = 1 / max(1.0, distance / 0.1, angle / 0.4)
    for row in range(3):
        error[row] *= share
        error[3 + row] *= share * angle / max(sine, 1e-12)
    return distance + 0.2 * angle


@kernel()
def _step(
    arm: Array, position: Array, rotation: Array, homeward: float, origins: Array, frames: Array, work: Array
) -> float:
    """Move the joints toward the pose and, without disturbing it, toward home. Returns the error beforehand."""
    jacobian, inertia, factor, whitened, mobility = work[0], work[1], work[2], work[3], work[4]
    error, change = work[5, 0], work[5, 1]
    _forward(arm, origins, frames)
    size = _pose_error(origins[7], frames[7], position, rotation, error)
    _inertia(origins, frames, jacobian, change, inertia)
    _jacobian(origins, frames, 7, origins[7], jacobian)
    cholesky(inertia, 0, 7, factor)
    for row in range(6):
        for joint in range(7):
            whitened[row, joint] = jacobian[row, joint]
            error[row] -= jacobian[row, joint] * homeward * (HOME_RAD[joint] - arm[joint])
        substitute_forward(factor, 0, 7, whitened[row])
        for column in range(row + 1):
            mobility[row, column] = 2e-5 if row == column else 0.0
            for joint in range(7):
                mobility[row, column] += whitened[row, joint] * whitened[column, joint]
    solve(mobility, 0, 6, error, factor)
    for joint in range(7):
        change[joint] = 0.0
        for row in range(6):
            change[joint] += jacobian[row, joint] * error[row]
    solve(inertia, 0, 7, change, factor)
    for joint in range(7):
        arm[joint] += min(max(change[joint] + homeward * (HOME_RAD[joint] - arm[joint]), -0.5), 0.5)
    return size


@kernel()
def _settle(arm: Array, position: Array, rotation: Array) -> bool:
    origins, frames, work = np.empty((8, 3)), np.empty((8, 3, 3)), np.empty((6, 7, 7))
    size = 0.0
    for iteration in range(28):
        size = _step(arm, position, rotation, 0.3 if iteration < 25 else 0.0, origins, frames, work)
    for joint in range(7):
        if not _LOWEST[joint] <= arm[joint] <= _HIGHEST[joint]:
            return False
    return size < 1e-3


@kernel()
def _follow(arm: Array, positions: Array, rotations: Array, arms: Array) -> bool:
    origins, frames, work = np.empty((8, 3)), np.empty((8, 3, 3)), np.empty((6, 7, 7))
    for sample in range(len(positions)):
        _step(arm, positions[sample], rotations[sample], _POSTURE_RATE, origins, frames, work)
        if _step(arm, positions[sample], rotations[sample], 0.0, origins, frames, work) > 5e-3:
            return False
        for joint in range(7):
            arms[sample, joint] = arm[joint]
            if sample > 0:
                if abs(arm[joint] - arms[sample - 1, joint]) > _LARGEST_JOINT_STEP_RAD:
                    return False
                # An arm that starts within a limit's margin may leave it, but go little deeper.
                first = arms[0, joint]
                if not min(_LOWEST[joint], first - 0.03) <= arm[joint] <= max(_HIGHEST[joint], first + 0.03):
                    return False
    return True


@kernel()
def swept(start: Array, turn_rad: Array, shares: Array) -> Array:
    """The rotation matrix `start`, turned by each share of a rotation vector."""
    rotations, part = np.empty((len(shares), 3, 3)), np.empty((3, 3))
    for sample, share in enumerate(shares):
        rotation_from_vector(share * turn_rad[0], share * turn_rad[1], share * turn_rad[2], part)
        multiply(part, start, rotations[sample])
    return rotations
