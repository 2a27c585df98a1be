"""Scenes, physics and success rules change only together with `scene_version`."""

import pytest

from tests.fingerprints.fingerprints import PLAYED, Suite
from trivet.fallow import variation
from trivet.fallow.tasks import task as fallow_task
from trivet.kitchen import controls
from trivet.robocasa365.builtin.conditions import Away, Upright
from trivet.robocasa365.builtin.scene import staging
from trivet.robots.mobile_panda.robot import MobilePanda

SUITES = {name: Suite(name) for name in PLAYED}


@pytest.mark.parametrize(("suite", "task"), [(name, task) for name, suite in SUITES.items() for task in suite.tasks])
def test_the_task_is_what_its_scene_version_says(suite, task):
    SUITES[suite].check(task)


def slower(step):
    return lambda self, action: step(self, 0.98 * action)


def with_a_quicker_rest(thresholds):
    return thresholds.replace(rest_seconds=0.8)


CHANGES = {
    "a start": ("fallow", "lid", variation, "POSITION_SPREAD_M", lambda old: 1.5 * old, "start.lid"),
    "a friction": ("fallow", "lid", variation, "FRICTION_SPREAD", lambda old: 1.1 * old, "model.contacts"),
    "a mass": ("fallow", "lid", variation, "MASS_SPREAD", lambda old: 1.1 * old, "model.bodies"),
    "a rule's use": ("fallow", "lid", fallow_task, "THRESHOLDS", with_a_quicker_rest, "end.steps"),
    "a default limit": (
        "robocasa365",
        "WeighIngredients",
        Away.__init__.__wrapped__,
        "__defaults__",
        lambda _: (0.24,),
        "rule",
    ),
    "a limit in code": ("robocasa365", "WeighIngredients", Upright, "holds", lambda _: lambda *_: 0.3 > 1, "rule"),
    "a controller": ("robocasa365", "OpenDrawer", MobilePanda, "step", slower, "end"),
    "an appliance": ("robocasa365", "RinseSinkBasin", controls, "RUNS_FROM_RAD", lambda _: 3.0, "end.outcome"),
    "a placement": ("robocasa365", "WeighIngredients", staging, "ANY_YAW", lambda _: (0, 1), "(start|model)"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_planted_change_is_caught_and_explained(monkeypatch, change):
    suite, task, owner, name, changed, place = CHANGES[change]
    monkeypatch.setattr(owner, name, changed(getattr(owner, name)))
    with pytest.raises(AssertionError, match=rf"(?s){task} has changed.*raise scene_version.*\n  {place}"):
        SUITES[suite].check(task)


def test_a_new_version_asks_for_its_fingerprint(monkeypatch):
    monkeypatch.setattr(SUITES["fallow"].simulator, "scene_version", 1000)
    with pytest.raises(AssertionError, match=r"fallow-1000\.json is missing\. Store"):
        SUITES["fallow"].check("lid")
