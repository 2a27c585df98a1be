"""The built-in mechanisms against those that were measured in RoboCasa's compiled scenes."""

import contextlib
from collections import defaultdict

import numpy as np
import pytest

from benchmarks._episodes import ROBOCASA_PYTHON
from benchmarks.mechanisms import SESSION, TASKS
from tests.kitchen.mechanism_sizes import BUTTONS, KINDS, measure
from tests.needs import ROBOCASA
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.geometry.regions import Box
from trivet.kitchen.kitchen import Kitchen
from trivet.kitchen.parts import Scene
from trivet.kitchen.sampling.furnishing import APPLIANCES, Furnishing
from trivet.kitchen.sampling.layout import NUMBERS, numbered_layout
from trivet.kitchen.sampling.spreads import official_spreads
from trivet.kitchen.sampling.style import numbered_style
from trivet.processes.child import ChildProcess
from trivet.robocasa365.official.process import child_environment
from trivet.robocasa365.official.things import HANDLE_NAMES
from trivet.sim.pose import Pose

HELD_ANYWHERE = ("stand_mixer_head", "dishwasher_upper_rack", "toaster_oven_rack")
"""RoboCasa names no handle on these, so the whole part is measured."""


def compiled_kitchen(number):
    kitchen = Kitchen(numbered_layout(number), numbered_style(number), Scene())
    for index, kind in enumerate(kind for kind in APPLIANCES if kind is not Blender):
        Furnishing(kitchen).add_appliance(kind, Box(Pose.at((index, -2, 0.92)), kind.size_in(kitchen.style)))
    return kitchen, kitchen.scene.finish().compile()


def measured(kitchen, model):
    mechanisms = {mechanism.name: mechanism for fixture in kitchen.fixtures for mechanism in fixture.mechanisms}

    def handle_among(joint, geoms, data):
        point = mechanisms[joint].world_from_rest.apply(mechanisms[joint].handle.position)
        return (
            geoms
            if joint in HELD_ANYWHERE
            else [min(geoms, key=lambda geom: np.linalg.norm(data.geom_xpos[geom] - point))]
        )

    return measure(model, "builtin", handle_among)


def outside_the_official_spread(scenes):
    """Each kind and quantity whose median over the scenes is not between the 10th and the 90th percentile."""
    values = defaultdict(list)
    for scene in scenes:
        for kind, rows in scene.items():
            for row in rows:
                for quantity, value in row.items():
                    values[kind, quantity].append(value)
    medians = {key: round(float(np.median(each)), 4) for key, each in values.items()}
    spreads = {(kind, quantity): official_spreads()[kind][quantity] for kind, quantity in medians}
    return {
        key: (median, spreads[key])
        for key, median in medians.items()
        if not spreads[key][0] <= median <= spreads[key][2]
    }


@pytest.mark.parametrize("split", NUMBERS)
def test_every_median_is_within_the_official_spread(split):
    scenes = [measured(*compiled_kitchen(number)) for number in NUMBERS[split]]
    assert {kind for scene in scenes for kind in scene} == {*KINDS, *BUTTONS} == set(official_spreads())
    assert not outside_the_official_spread(scenes)


def test_a_loose_knob_and_a_large_button_are_caught():
    kitchen, model = compiled_kitchen(11)
    before = outside_the_official_spread([measured(kitchen, model)])
    for name in (burner.knob.name for fixture in kitchen.fixtures for burner in getattr(fixture, "burners", ())):
        model.joint(name).frictionloss = 0.02
    model.geom_aabb[model.geom("microwave_start").id, 3:] *= 2.1
    caught = outside_the_official_spread([measured(kitchen, model)]).keys() - before.keys()
    assert caught == {("stove_knob", "frictionloss"), ("microwave_button", "width"), ("microwave_button", "tallness")}


@ROBOCASA
def test_what_is_stored_as_never_varying_is_so_in_an_official_scene():
    with contextlib.closing(ChildProcess(ROBOCASA_PYTHON, SESSION, environment=child_environment("disable"))) as child:
        scene = child.call("measure_scene", task=TASKS[0], seed=100, handle_names=HANDLE_NAMES)
    assert {"cabinet_door", "drawer"} <= scene.keys()
    for kind in ("cabinet_door", "drawer"):
        for quantity in ("range", "damping", "frictionloss"):
            assert [row[quantity] for row in scene[kind]] == pytest.approx(
                [official_spreads()[kind][quantity][1]] * len(scene[kind]), abs=1e-3
            )
