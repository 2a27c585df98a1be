import itertools

import mujoco
import numpy as np
import pytest

from tools.try_objects import MOST_SECONDS_AWAKE, seconds_awake
from trivet.contract.errors import UsageError
from trivet.fallow.audits.benches import bare_worktop
from trivet.fallow.audits.objects import release
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, categories_with, make_object
from trivet.kitchen.parts import Scene

NAMED_BY_TASKS = """
    avocado baguette basket bowl broccoli carrot cheese_grater chicken_drumstick colander condiment_bottle croissant
    cucumber cup cupcake cutting_board digital_scale eggplant garlic glass_cup hotdog_bun ice_cube jam kebab_skewer
    ketchup kettle knife lemon_wedge lemonade lettuce mug pan pancake peeler plate pot potato reamer sandwich_bread
    saucepan sausage shaker shrimp spatula sponge strainer straw strawberry syrup tray tupperware waffle water_bottle
"""
GROUPS = "alcohol bread_food condiment cookware food fruit iced meat packaged_food tool utensil vegetable"
ALL_INSTANCES = [*itertools.chain(*INSTANCES.values())]


def test_the_catalogue_covers_the_tasks():
    assert len(CATEGORIES) >= 60
    assert set(NAMED_BY_TASKS.split()) <= set(CATEGORIES)
    for tags in (*GROUPS.split(), "food cookable", "fruit washable", "vegetable washable", "meat freezable"):
        assert len(categories_with(*tags.split(), *["graspable"] * (tags != "cookware"))) >= 4, tags


def test_a_category_is_its_own_tag_and_a_misspelling_is_refused():
    assert categories_with("mug", "graspable") == ["mug"]
    with pytest.raises(UsageError, match="Did you mean 'vegetable'"):
        categories_with("vegetables")
    with pytest.raises(UsageError, match="Did you mean 'mug'"):
        make_object("mugs")


def test_splits_have_four_instances_each_and_no_two_are_alike():
    assert min(map(len, INSTANCES.values())) >= 4
    for name in CATEGORIES:
        things = [make_object(name, instance) for instance in ALL_INSTANCES]
        assert len({tuple(thing.size_m.round(5)) for thing in things}) == len(things), name
        for thing in things:
            assert sum(len(mesh.faces) for mesh, _ in thing.visuals) < 2000, name
            assert 0.45 < thing.mass_kg / CATEGORIES[name].mass_kg < 1.25, name


def test_an_object_depends_only_on_its_name_and_number():
    first, again = make_object("lettuce", 3), make_object.__wrapped__("lettuce", 3)
    for (mesh, material), (same_mesh, same_material) in zip(first.visuals, again.visuals, strict=True):
        np.testing.assert_array_equal(mesh.vertices, same_mesh.vertices)
        assert material == same_material


@pytest.mark.parametrize(("name", "instance"), list(zip(CATEGORIES, itertools.cycle(ALL_INSTANCES))))
def test_it_passes_the_release_audit_and_falls_asleep(name, instance):
    thing = make_object(name, instance)
    model = bare_worktop({"body": thing})
    assert [str(check) for check in release(thing, model) if not check.passed] == []
    assert np.count_nonzero(model.geom_bodyid[model.geom_contype > 0]) <= 27
    assert seconds_awake(thing.centred()) <= MOST_SECONDS_AWAKE
    assert (thing.cavity is not None) == ("receptacle" in CATEGORIES[name].tags and name != "cutting_board")


def test_centring_moves_the_origin_and_nothing_else():
    plain, scene = make_object("pan", 2), Scene()
    centred = plain.centred()
    plain.add_to(scene, "plain")
    centred.add_to(scene, "centred", -centred.base_m)
    model = scene.finish().compile()
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    np.testing.assert_allclose(centred.bounds_m[0], -centred.bounds_m[1])
    np.testing.assert_allclose(*(data.geom_xpos[model.geom_bodyid == body] for body in (1, 2)), atol=1e-6)
    np.testing.assert_allclose(centred.grasps[0].position_m - centred.base_m, plain.grasps[0].position_m)


@pytest.mark.parametrize(
    ("inner", "scale", "outer"),
    [("bowl", 0.7, "bowl"), ("ice_cube", 1, "lemonade"), ("lettuce", 1, "colander"), ("steak", 1, "tupperware")],
)
def test_what_is_dropped_into_a_container_ends_inside_it(inner, scale, outer):
    content, container = make_object(inner, 6).scaled(scale), make_object(outer, 5)
    model = bare_worktop({"container": container, "content": content})
    data = mujoco.MjData(model)
    data.joint("content").qpos[:3] = 0, 0, container.cavity.rim_m
    mujoco.mj_step(model, data, 200)
    assert data.body("content").xpos[2] == pytest.approx(container.cavity.floor_m, abs=0.008)
