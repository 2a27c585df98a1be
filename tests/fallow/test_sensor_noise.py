import numpy as np
import pytest
from scipy import stats

from trivet.fallow.sensors.noise import expose, measure_depth

SHAPE = (240, 320)


def grey(level, previous=None, seed=0):
    now, before = (np.full((*SHAPE, 3), each, np.uint8) for each in (level, level if previous is None else previous))
    return expose(now, before, np.random.default_rng(seed)).astype(float)


def flat(depth_m, reflective=False):
    return measure_depth(np.full(SHAPE, depth_m, np.float32), np.full(SHAPE, reflective), np.random.default_rng(0))


def test_exposure_varies_by_5_percent_from_frame_to_frame():
    gains = [grey(100, seed=seed).mean() / 100 for seed in range(60)]
    assert (min(gains), max(gains)) == pytest.approx((0.95, 1.05), abs=0.005)


@pytest.mark.parametrize("level", [10, 100, 200])
def test_noise_is_read_noise_plus_shot_noise(level):
    image = grey(level)
    assert image.var() == pytest.approx(1 + 0.02 * image.mean() + 1 / 12, rel=0.02)


def test_a_tenth_of_the_previous_frame_is_blended_in():
    assert grey(100, previous=200).mean() / grey(100).mean() == pytest.approx(1.1, abs=0.001)


def test_black_and_white_saturate_rather_than_wrap():
    assert grey(0).max() < 6
    assert grey(255).min() > 230


def test_depth_has_2_mm_of_normal_noise_in_steps_of_1_mm():
    millimetres = 1000 * flat(1.0).ravel().astype(float)
    assert np.abs(millimetres - millimetres.round()).max() < 1e-3
    steps = np.arange(-6, 7)
    found = [(millimetres.round() - 1000 <= step).mean() for step in steps]
    assert found == pytest.approx(stats.norm(scale=2).cdf(steps + 0.5), abs=0.005)


@pytest.mark.parametrize(("depth_m", "read"), [(0.06, 0), (0.08, 1), (2.99, 1), (3.01, 0), (np.inf, 0)])
def test_depth_out_of_range_is_zero(depth_m, read):
    assert (flat(depth_m) != 0).mean() == read


def test_a_reflective_surface_loses_35_percent_of_its_depth():
    assert (flat(1.0, reflective=True) == 0).mean() == pytest.approx(0.35, abs=0.01)


def test_the_seed_decides_the_noise():
    assert np.array_equal(grey(100, seed=1), grey(100, seed=1))
    assert not np.array_equal(grey(100, seed=1), grey(100, seed=2))
