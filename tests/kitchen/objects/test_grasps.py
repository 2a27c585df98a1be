"""A sample of the trials in tools/try_objects.py, which runs them all."""

from dataclasses import replace

import numpy as np
import pytest

from tools.try_objects import carry
from trivet.kitchen.objects.catalogue import CATEGORIES, make_object
from trivet.robots.panda import FINGER_TRAVEL_M

SMALLEST, LARGEST = 5, 6


@pytest.mark.parametrize(
    ("category", "instance", "grasp"),
    [
        *((name, LARGEST, 0) for name in ("apple", "bowl", "colander", "pan", "kettle", "sandwich_bread", "croissant")),
        *((name, SMALLEST, 0) for name in ("knife", "straw", "ice_cube")),
        ("wine", LARGEST, 1),
        ("mug", LARGEST, 3),
    ],
)
def test_the_mobile_panda_carries_it(category, instance, grasp):
    thing = make_object(category, instance).centred()
    assert carry(thing, thing.grasps[grasp]).held


def test_the_trial_notices_a_miss_and_a_droop():
    apple, bowl = make_object("apple"), make_object("bowl")
    beside = replace(apple.grasps[0], position_m=apple.grasps[0].position_m + np.array([0, 0, 0.06]))
    assert carry(apple, beside).slip_mm > 100
    assert not carry(replace(bowl, mass_kg=0.8), bowl.grasps[0]).held


def test_every_graspable_object_has_grasps_that_fit_the_hand():
    for name, category in CATEGORIES.items():
        thing = make_object(name, LARGEST).centred()
        assert thing.grasps or "graspable" not in category.tags, name
        for grasp in thing.grasps:
            assert 0.002 < grasp.width_m < 2 * FINGER_TRAVEL_M - 0.006, name
            axes = np.array([grasp.closing_axis, grasp.approach])
            np.testing.assert_allclose(axes @ axes.T, np.eye(2), atol=1e-9, err_msg=name)
            assert (np.abs(grasp.position_m) <= thing.size_m / 2).all(), name
