import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.adapters.support import encoded, turn
from trivet import RotationFormat
from trivet.adapters.rotations import QuaternionPose, decode, encode

AWKWARD = [
    Rotation.identity(),
    *Rotation.from_rotvec(np.pi * np.eye(3)),
    Rotation.from_rotvec([1e-10, 0, -1e-10]),
    Rotation.from_euler("xyz", [0.4, np.pi / 2, -1.1]),
    Rotation.from_euler("xyz", [0.4, -np.pi / 2, -1.1]),
]


@pytest.mark.parametrize("form", RotationFormat)
def test_each_format_agrees_with_scipy_in_both_directions(form):
    rng = np.random.default_rng(0)
    for rotation in (turn(rng) for _ in range(100)):
        expected = encoded(rotation, form)
        np.testing.assert_allclose(encode(tuple(rotation.as_quat()), form), expected, atol=1e-9)
        assert Rotation.from_quat(decode(expected, form)).approx_equal(rotation, atol=1e-9)


@pytest.mark.parametrize("form", RotationFormat)
def test_half_turns_tiny_turns_and_gimbal_lock_survive_a_round_trip(form):
    for rotation in AWKWARD:
        back = decode(encode(tuple(rotation.as_quat()), form), form)
        assert Rotation.from_quat(back).approx_equal(rotation, atol=1e-7)


def test_an_unwrapped_axis_angle_passes_pi_and_names_the_same_rotation():
    quaternion = (0.6, 0.0, 0.0, -0.8)
    vector = encode(quaternion, RotationFormat.AXIS_ANGLE, wrap=False)
    assert vector == pytest.approx((2 * np.arccos(-0.8), 0, 0))
    assert Rotation.from_rotvec(vector).approx_equal(Rotation.from_quat(quaternion))


def test_6d_columns_need_be_neither_unit_nor_perpendicular():
    assert decode([2, 0, 0, 5, 0.1, 0], RotationFormat.ROTATION_6D) == pytest.approx((0, 0, 0, 1))
    with pytest.raises(ValueError, match="no rotation"):
        decode([1, 0, 0, 2, 0, 0], RotationFormat.ROTATION_6D)


def test_poses_compose_and_invert_as_matrices_do():
    def matrix(pose):
        return np.block([[Rotation.from_quat(pose.rotation).as_matrix(), np.c_[list(pose.position)]], [0, 0, 0, 1]])

    rng = np.random.default_rng(1)
    for _ in range(30):
        a, b = (QuaternionPose(tuple(rng.normal(size=3)), tuple(turn(rng).as_quat())) for _ in range(2))
        np.testing.assert_allclose(matrix(a.inverse() @ b), np.linalg.inv(matrix(a)) @ matrix(b), atol=1e-9)
