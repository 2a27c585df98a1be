import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

from trivet.fallow.physics.liquid import TiltedCavity
from trivet.kitchen.objects.cavity import Cavity

RADIUS, DEPTH = 0.04, 0.12
CAVITY = Cavity(RADIUS, 0.005, 0.005 + DEPTH)


def tilted(degrees):
    return TiltedCavity(CAVITY, np.array([0, math.sin(math.radians(degrees)), math.cos(math.radians(degrees))]))


@pytest.mark.parametrize("degrees", [0, 1e-7, 10, 45, 56])
def test_capacity_while_the_floor_is_covered(degrees):
    expected = math.pi * RADIUS**2 * (DEPTH - RADIUS * math.tan(math.radians(degrees)))
    assert tilted(degrees).capacity_m3() == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("degrees", [57, 70, 85, 89.5])
def test_capacity_of_the_wedge_that_is_left_later(degrees):
    slope = math.tan(math.radians(degrees))
    angle = math.acos(1 - DEPTH / slope / RADIUS)
    expected = slope * RADIUS**3 * (math.sin(angle) - math.sin(angle) ** 3 / 3 - angle * math.cos(angle))
    assert tilted(degrees).capacity_m3() == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("degrees", [90, 120, 180])
def test_nothing_stays_past_the_horizontal(degrees):
    assert tilted(degrees).capacity_m3() == pytest.approx(0, abs=1e-20)


def test_upright_water_is_a_solid_cylinder():
    height = 0.3 / 1000 / (math.pi * RADIUS**2)
    water = tilted(0).mass_properties(0.3, 1000)
    across = 0.3 * (3 * RADIUS**2 + height**2) / 12
    np.testing.assert_allclose(water.centre_m, [0, 0, 0.005 + height / 2], atol=1e-12)
    np.testing.assert_allclose(water.inertia_about_centre, np.diag([across, across, 0.15 * RADIUS**2]), atol=1e-13)


def test_mass_properties_match_the_lowest_points_of_a_cloud_at_any_attitude():
    area, turn, along = qmc.Sobol(3, seed=0).random(2**16).T
    ring = RADIUS * np.sqrt(area) * np.exp(2j * np.pi * turn)
    cloud = np.column_stack([ring.real, ring.imag, 0.005 + DEPTH * along])
    for up in [*Rotation.random(12, random_state=0).apply([0, 0, 1]), np.array([1.0, 0, 0]), np.array([0, 0, -1.0])]:
        points = cloud[np.argsort(cloud @ up)[: len(cloud) // 4]]
        spread = np.cov(points.T)
        water = TiltedCavity(CAVITY, up).mass_properties(1.0, 4 / CAVITY.volume_m3)
        np.testing.assert_allclose(water.centre_m, points.mean(axis=0), atol=1e-4)
        np.testing.assert_allclose(water.inertia_about_centre, np.trace(spread) * np.eye(3) - spread, atol=5e-6)


@pytest.mark.parametrize(
    ("up", "head_m", "expected_m3_s"),
    [
        ((0, 0, 1), 0.003, 2 / 3 * math.sqrt(2 * 9.81) * 0.003**1.5 * math.tau * 0.04),  # A level rim.
        ((-1, 0, 0), 0.0002, math.pi / 2 * math.sqrt(9.81 * 0.04) * 0.0002**2),  # The foot of a round notch.
        ((-0.6, 0, 0.8), 0.0002, math.pi / 2 * math.sqrt(9.81 * 0.04 / 0.6) * 0.0002**2),
        ((-0.6, 0, 0.8), 0, 0),
    ],
)
def test_the_rim_passes_what_a_weir_of_its_shape_does(up, head_m, expected_m3_s):
    tilted = TiltedCavity(Cavity(0.04, 0.004, 0.124), np.array(up, float))
    assert tilted.ideal_flow_m3_s(head_m, 9.81) == pytest.approx(expected_m3_s, rel=0.002)
