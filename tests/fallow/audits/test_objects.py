import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from trivet.fallow.audits.benches import bare_worktop
from trivet.fallow.audits.checks import AuditCheck
from trivet.fallow.audits.objects import BODIES, audit_objects, release
from trivet.kitchen.objects.catalogue import make_object
from trivet.kitchen.objects.kitchen_object import Collider
from trivet.kitchen.parts import Part


def faults(thing, model=None):
    return {check.name for check in release(thing, model or bare_worktop({"body": thing})) if not check.passed}


def test_36_distinct_bodies_pass():
    findings = audit_objects()
    assert findings.failures == []
    assert len({check.subject for check in findings.checks}) == 36
    assert {"lemon", "bread_roll", "burger", "tongs", "ketchup", "wine"} <= set(BODIES)


@pytest.mark.parametrize("category", ["lemon", "bread_roll"])
def test_lemons_and_rolls_are_the_hulls_of_their_drawn_shapes(category):
    thing = make_object(category)
    (collider,) = thing.colliders
    directions = np.random.default_rng(0).normal(size=(3, 200))
    drawn, touched = thing.visuals[0][0].vertices, collider.lengths_m[0]
    np.testing.assert_allclose((touched @ directions).max(axis=0), (drawn @ directions).max(axis=0), atol=1e-9)


@pytest.mark.parametrize("category", ["burger", "tongs", "ketchup"])
def test_what_has_parts_or_would_squeeze_is_one_rigid_body(category):
    model = bare_worktop({"body": make_object(category)})
    assert (model.nbody, model.njnt, model.nv, model.nflex) == (2, 1, 6, 0)


@pytest.mark.parametrize(
    ("category", "field", "value", "fault"),
    [
        ("can", "body_contype body_conaffinity geom_contype geom_conaffinity", 0, "settling_time"),
        ("can", "dof_damping", 0.5, "free_fall"),
        ("can", "body_mass", 0.5, "supported_mass"),
        ("can", "geom_solref", (0.2, 1), "penetration"),
        ("can", "geom_margin", 0.004, "visible_gap"),
        ("wine", "body_ipos", (0.05, 0, 0.15), "tilt"),
        ("orange", "body_ipos", (0.015, 0, 0.05), "drift"),
    ],
)
def test_a_fault_in_the_model_is_caught(category, field, value, fault):
    thing = make_object(category)
    model = bare_worktop({"body": thing})
    for name in field.split():
        getattr(model, name)[:] = value
    model.body_sameframe[1] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
    mujoco.mj_setConst(model, mujoco.MjData(model))
    assert fault in faults(thing, model)


def test_a_mass_in_the_wrong_unit_is_caught():
    assert "mass_over_bounding_box" in faults(replace(make_object("apple"), mass_kg=130))


def test_a_second_body_is_caught():
    tongs = make_object("tongs")
    assert "degrees_of_freedom" in faults(tongs, bare_worktop({"body": tongs, "other_arm": tongs}))


def test_a_container_that_is_solid_or_has_a_hole_is_caught():
    mug, box = make_object("mug"), make_object("tupperware")
    filled = Collider(Part.collide_hull, (mug.visuals[0][0].vertices,))
    assert {"cavity_floor_error", "cavity_wall_error"} <= faults(replace(mug, colliders=(filled,)))
    assert faults(replace(box, colliders=box.colliders[:-1])) == {"gaps_in_wall"}


@pytest.mark.parametrize("measured", [math.nan, math.inf, -0.1, 1.1])
def test_a_check_fails_outside_its_range_or_without_a_number(measured):
    assert AuditCheck("a", "b", 1.0, least=0, most=1).passed
    assert AuditCheck("a", "b", measured, least=0, most=1).as_json()["passed"] is False
