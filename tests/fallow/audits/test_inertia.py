from dataclasses import replace

import numpy as np
import pytest

from trivet.fallow.audits.inertia import audit_inertia
from trivet.fallow.physics import pouring
from trivet.fallow.physics.mass_properties import write_mass_properties


def inertia_about_the_body_origin(model, scratch, properties):
    mixed_up = {body: replace(p, inertia_about_centre=p.inertia_about(np.zeros(3))) for body, p in properties.items()}
    write_mass_properties(model, scratch, mixed_up)


def principal_axes_inverted(model, scratch, properties):
    write_mass_properties(model, scratch, properties)
    model.body_iquat[list(properties), 0] *= -1


def centre_of_mass_left_dry(model, scratch, properties):
    mixed_up = {body: replace(p, centre_m=model.body_ipos[body].copy()) for body, p in properties.items()}
    write_mass_properties(model, scratch, mixed_up)


def test_the_jug_turns_as_a_known_torque_should_turn_it():
    findings = audit_inertia()
    assert findings.failures == []
    assert len(findings.checks) == 8


@pytest.mark.parametrize(
    ("adapter", "fault"),
    [
        (inertia_about_the_body_origin, "angular_acceleration_error"),
        (principal_axes_inverted, "angular_acceleration_error"),
        (centre_of_mass_left_dry, "pivot_error"),
    ],
)
def test_an_adapter_that_mixes_up_the_frames_is_caught(adapter, fault, monkeypatch):
    monkeypatch.setattr(pouring, "write_mass_properties", adapter)
    assert {check.name for check in audit_inertia().failures} == {fault}
