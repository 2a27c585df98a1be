from collections import Counter

import mujoco
import numpy as np
import pytest

from trivet.kitchen.fixtures.counters import Stool
from trivet.kitchen.geometry import shapes
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.parts import Scene
from trivet.kitchen.sampling.furnishing import Furnishing
from trivet.kitchen.sampling.layout import NUMBERS, SHAPES, numbered_layout
from trivet.kitchen.sampling.placement import NoRoomError, find_spot
from trivet.kitchen.sampling.style import numbered_style
from trivet.sim.pose import Pose


def test_the_splits_have_their_own_layouts_and_styles():
    assert [len(NUMBERS[split]) for split in ("pretrain", "target")] == [50, 10]
    numbers = [*NUMBERS["pretrain"], *NUMBERS["target"]]
    assert len({numbered_layout(number).runs for number in numbers}) == 60
    looks = [
        (style.lower_fronts, style.worktop, style.floor, style.backsplash) for style in map(numbered_style, numbers)
    ]
    assert len(set(looks)) == 60
    for split in NUMBERS.values():
        assert set(Counter(numbered_layout(number).shape for number in split)) == set(SHAPES)
        assert len({numbered_layout(number).fridge for number in split}) == 3


@pytest.mark.parametrize("number", range(1, 61, 4))
def test_nothing_in_a_kitchen_is_in_the_way_of_a_shut_or_an_open_door(number):
    kitchen = Kitchen(numbered_layout(number), numbered_style(number), Scene())
    Furnishing(kitchen).fill(np.random.default_rng(number))
    model = kitchen.scene.finish().compile()
    data = mujoco.MjData(model)
    assert len(kitchen.all(Stool)) >= 2
    built_in = [
        fixture for fixture in kitchen.fixtures if fixture.label in ("cabinet", "drawer", "fridge", "dishwasher")
    ]
    for fixture in built_in:
        data.qpos[:] = model.qpos0
        for mechanism in fixture.doors or fixture.mechanisms:
            data.joint(mechanism.name).qpos = mechanism.position_at(0.9)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        assert data.contact.dist.min(initial=0) > -0.002, fixture.name


@pytest.mark.parametrize(
    ("mesh", "volume"),
    [
        (shapes.box((1, 2, 3), (4, 5, 6)), 6),
        (shapes.cylinder(1, 2, segments=200), 2 * np.pi),
        (shapes.ellipsoid((2, 4, 6), segments=200), 8 * np.pi),
        (shapes.tube([(0, 0, 0), (1, 2, 2)], 0.5, 200), 0.75 * np.pi),
        (shapes.prism([(0, 0), (2, 0), (0, 1)], 3).scaled((-1, 1, 1)).turned("y", 1), 3),
    ],
)
def test_shapes_are_closed_and_face_outward(mesh, volume):
    a, b, c = mesh.vertices[mesh.faces.T]
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(volume, rel=1e-3)
    assert ((np.cross(b - a, c - a) * mesh.normals[mesh.faces[:, 0]]).sum(axis=1) > 0).all()


def test_spots_stay_on_their_surface_and_apart_until_it_is_full():
    rng, surface, taken = np.random.default_rng(0), Box(Pose.at((1, 2, 0.9), 0.7), (1.0, 0.6, 0.4)), []
    with pytest.raises(NoRoomError):
        while True:
            taken.append(find_spot(rng, (0.2, 0.1, 0.1), [surface], taken, yaw_rad=(-3, 3)))
    assert len(taken) > 5
    corners = surface.pose.inverse().apply(np.vstack([box.corners for box in taken]))
    assert (np.abs(corners[:, :2]) < (0.5, 0.3)).all()
    for box in taken:
        others = box.pose.inverse().apply(np.vstack([other.corners for other in taken if other is not box]))
        assert (np.abs(others[:, :2]) > (0.1, 0.05)).any(axis=1).all()
