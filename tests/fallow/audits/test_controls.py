import math

import pytest

from trivet.fallow.audits.benches import station_model
from trivet.fallow.audits.controls import audit_controls, probe_button, probe_dial, probe_door, probe_drawer
from trivet.fallow.physics import oven
from trivet.fallow.station.appliances import BUTTON, DIAL, DOOR
from trivet.fallow.station.kitchen import DRAWER

PROBES = {DIAL: probe_dial, BUTTON: probe_button, DOOR: probe_door, DRAWER: probe_drawer}


def model_with(joint):
    return station_model("drawer" if joint == DRAWER else "oven")


def fails(joint, model, fault):
    """Stops the probe at that check."""
    return not next(check for check in PROBES[joint](model) if check.name == fault).passed


def test_the_station_passes():
    findings = audit_controls()
    assert findings.failures == []
    assert {check.subject for check in findings.checks} == set(PROBES)


@pytest.mark.parametrize(
    ("joint", "field", "value", "fault"),
    [
        (DIAL, "stiffness", 0, "after_a_light_touch"),
        (DIAL, "frictionloss", 0.1, "torque_to_leave_a_detent"),
        (DIAL, "range", (-math.radians(135), math.radians(137)), "upper_stop"),
        (BUTTON, "stiffness", 4000, "force_to_toggle"),
        (BUTTON, "qpos_spring", 0.001, "springs_back_to"),
        (DOOR, "stiffness", 1, "stays_open_at"),
        (DRAWER, "frictionloss", 0, "under_a_light_pull"),
        (DRAWER, "range", (0, 0.1), "opens_to"),
    ],
)
def test_a_faulty_joint_is_caught(joint, field, value, fault):
    model = model_with(joint)
    getattr(model.joint(joint), field)[:] = value
    assert fails(joint, model, fault)


@pytest.mark.parametrize(
    ("joint", "constant", "value", "fault"),
    [
        (BUTTON, "BUTTON_TOGGLE_M", 0.0033, "travel_to_toggle"),
        (BUTTON, "BUTTON_REARM_M", 0.0034, "ignores_a_press_until_rearmed"),
        (BUTTON, "BUTTON_REARM_M", 0.0013, "travel_to_rearm"),
        (DOOR, "INTERLOCK_RAD", math.pi, "no_heat_while_open"),
        (DOOR, "INTERLOCK_RAD", math.radians(5), "interlock_cuts_at"),
    ],
)
def test_a_faulty_switch_is_caught(joint, constant, value, fault, monkeypatch):
    monkeypatch.setattr(oven, constant, value)
    assert fails(joint, model_with(joint), fault)


def test_a_motor_on_a_control_is_caught():
    model = model_with(DIAL)
    model.actuator_trnid[-1, 0] = model.joint(DIAL).id
    assert fails(DIAL, model, "has_no_motor")
