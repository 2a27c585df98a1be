import functools
import math

import numpy as np
import pytest

from tests.perturbations.support import Sample, assert_reaches_the_policy_and_no_further
from tests.robocasa365.builtin.support import SIMULATOR, started
from trivet.contract.perturbations import Factor
from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES
from trivet.kitchen.sampling.novelty import unrelated_categories
from trivet.robocasa365.builtin.instructions import TEMPLATES, slots_of
from trivet.robocasa365.builtin.paraphrases import PARAPHRASES

TASK = "PickPlaceSinkToCounter"
sample = functools.cache(functools.partial(Sample.of, "robocasa365", TASK))
OWN_ASPECTS = {
    Factor.LIGHT: {"lights"},
    Factor.CAMERA: {"scene cameras"},
    Factor.WRIST_CAMERA: {"wrist camera"},
    Factor.TEXTURES: {"worktop's look"},
    Factor.IMAGE_NOISE: set(),
    Factor.DISTRACTORS: {"number of objects"},
    Factor.OBJECT_INSTANCE: {"instances", "masses"},
    Factor.OBJECT_POSE: {"places"},
    Factor.ROBOT_START: {"robot"},
    Factor.DYNAMICS: {"masses", "friction"},
    Factor.LANGUAGE: set(),
}


def aspects(sample):
    """Of the compiled scene. The first two objects are the task's, and the plain scene has others after them."""
    episode, start, names = sample.environment.episode, sample.evidence.initial_state, list(plain_objects())
    model, configuration = episode.model, episode.configuration()
    places = np.array([start["objects"][name][:2] for name in names])
    worktop = model.geom_matid[(model.geom_bodyid == model.body("counter").id) & (model.geom_matid >= 0)]
    return {
        "kitchen": [configuration[name] for name in ("layout", "style", "fixtures")],
        "lights": [model.light_diffuse.tolist(), model.light_dir.tolist(), model.vis.headlight.ambient.tolist()],
        "scene cameras": [model.camera(f"agentview_{side}").pos.tolist() for side in ("left", "right")],
        "wrist camera": model.camera("wrist").quat.tolist(),
        "worktop's look": model.mat_rgba[worktop].tolist(),
        "number of objects": len(configuration["objects"]),
        "categories": [configuration["objects"][name]["category"] for name in names],
        "instances": [configuration["objects"][name]["instance"] for name in names[:2]],
        "other instances": [configuration["objects"][name]["instance"] for name in names[2:]],
        "places": pytest.approx(places[:2], abs=0.004),
        "other places": pytest.approx(places[2:], abs=1e-4),
        "masses": [model.body(name).mass[0] for name in names],
        "friction": model.geom_friction[model.body(names[0]).geomadr[0]].tolist(),
        "robot": [configuration["spawn"], episode.robot_start.arm_rad.tolist()],
    }


def plain_objects():
    return sample().evidence.configuration["objects"]


def differing(one, other):
    return {name for name in one if one[name] != getattr(other[name], "expected", other[name])}


@pytest.mark.parametrize("factor", OWN_ASPECTS)
def test_a_factor_reaches_the_policy_and_changes_nothing_else(factor):
    plain, perturbed = sample(), sample(f"{factor}:2")
    assert_reaches_the_policy_and_no_further(factor, plain, perturbed)
    assert differing(aspects(plain), aspects(perturbed)) == OWN_ASPECTS[factor]


def test_factors_together_draw_what_each_draws_alone():
    together = sample(",".join(f"{factor}:2" for factor in OWN_ASPECTS))
    assert together.evidence.base_hash == sample().evidence.start_hash
    # Where these find room depends on what the others have done.
    for factor in OWN_ASPECTS.keys() - {Factor.DISTRACTORS, Factor.OBJECT_POSE}:
        assert together.drawn[factor] == sample(f"{factor}:2").drawn[factor]


def test_a_higher_level_goes_further_the_same_way():
    weak, strong = (sample(f"camera:{level}").drawn["camera"]["agentview_left"]["offset_m"] for level in (2, 3))
    assert math.hypot(*weak) == pytest.approx(0.1)
    assert strong == pytest.approx(2 * np.array(weak))


def test_changed_dynamics_are_felt():
    plain, heavier = (
        Sample.of("robocasa365", "PickPlaceCounterToStove", perturb, steps=110) for perturb in ("", "dynamics:3")
    )
    rows = min(len(each.evidence.series["ee_pose"]) for each in (plain, heavier))
    gaps_m = np.abs(plain.evidence.series["ee_pose"][:rows] - heavier.evidence.series["ee_pose"][:rows])[:, :3]
    grasp = next(event.step for event in plain.evidence.events if event.kind == "grasped")
    assert gaps_m[: grasp // 2].max() < 1e-5 < 1e-4 < gaps_m[grasp:].max()  # The arm sags under the heavier food.


def test_food_is_moved_with_its_plate():
    plain, moved = (
        started("PickPlaceCounterToStove", perturbations=levels).evidence().initial_state["objects"]
        for levels in ({}, {"object_pose": 3})
    )
    pan, plate, food = (math.dist(plain[name][:2], moved[name][:2]) for name in list(plain)[:3])
    assert (pan, plate, food) == pytest.approx((0, 0.09, 0.09), abs=0.01)


@pytest.mark.parametrize(("level", "split"), [(1, "pretrain"), (3, "target")])
def test_another_instance_comes_from_the_split_that_its_level_names(level, split):
    episode = started(TASK, perturbations={"object_instance": level}).episode
    assert all(item.shape.instance in INSTANCES[split] for item in episode.items[:2])


def test_no_distractor_could_be_what_an_instruction_means():
    offered = unrelated_categories(["carrot", "wine"])
    assert {"apple", "mug"} <= set(offered)
    assert not [name for name in offered if CATEGORIES[name].tags & {"vegetable", "bottle"}]


@pytest.mark.parametrize("task", TEMPLATES)
def test_a_task_has_three_paraphrases_with_its_own_slots(task):
    assert len({TEMPLATES[task], *PARAPHRASES[task]}) == 4
    marks = {slot: f"<{slot}>" for slot in slots_of(task)}
    assert all(mark in text.format(**marks) for text in PARAPHRASES[task] for mark in marks.values())


@pytest.mark.parametrize("task", TEMPLATES)
def test_a_task_has_room_for_every_factor_that_it_offers_and_offers_those_that_would_change_it(task):
    offered = SIMULATOR.factors(task)
    episode = started(task, perturbations=dict.fromkeys(offered - {Factor.LATENCY}, 3)).episode
    handles_an_object = any(thing in episode.items for thing in episode.goal.handled)
    assert (Factor.OBJECT_POSE in offered) == handles_an_object
