import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trivet.sim.pose import Pose, rotation_about, turn_between


@pytest.mark.parametrize("seed", range(20))
def test_poses_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    first, second = Rotation.random(2, rng)
    at, offset, point = rng.normal(size=(3, 3))
    a, b = Pose(at, first.as_matrix()), Pose(offset, second.as_matrix())
    assert (a @ b).apply(point) == pytest.approx(at + first.apply(offset + second.apply(point)))
    assert a.inverse().apply(a.apply(point)) == pytest.approx(point)
    assert a.xyz_xyzw == pytest.approx([*at, *first.as_quat(canonical=True)])
    assert (a.yaw_rad, *a.roll_pitch_rad[::-1]) == pytest.approx(first.as_euler("ZYX"))
    assert rotation_about(first.as_rotvec()) == pytest.approx(first.as_matrix())
    assert turn_between(a.rotation, b.rotation) == pytest.approx((second * first.inv()).as_rotvec())
    skewed_y = 2 * a.rotation[:, 1] + a.rotation[:, 2]
    assert Pose.from_axes(at, skewed_y, 3 * a.rotation[:, 2]).rotation == pytest.approx(a.rotation)
