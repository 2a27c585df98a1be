import json

import numpy as np
import pytest
from scipy.linalg import expm

from trivet.fallow.physics import hot_pan
from trivet.fallow.physics.estimates import AMBIENT_C, estimate, registered_estimates
from trivet.fallow.physics.hot_pan import HotPan, PanContacts, contact_conductance
from trivet.fallow.physics.ledger import LEDGER_TOLERANCE


def after(seconds, contacts, pan=None):
    pan = pan or HotPan(0.8)
    for _ in range(round(seconds / 0.05)):
        pan.step(contacts, 0.05)
    return pan


def test_a_body_without_a_handle_follows_newtons_cooling_curve(monkeypatch):
    monkeypatch.setattr(hot_pan, "BODY_TO_HANDLE", 0.0)
    expected = AMBIENT_C + (180 - AMBIENT_C) * np.exp(-0.9 * 60 / (0.8 * 0.85 * 470))
    assert after(60, PanContacts()).body_c == pytest.approx(expected, rel=1e-8)


def test_three_nodes_follow_the_matrix_exponential():
    grip, support = contact_conductance(0.3, 140), contact_conductance(0.4, 8)
    conductance = np.array(
        [[0.08 + 0.9 + support, -0.08, 0], [-0.08, 0.08 + 0.12 + grip, -grip], [0, -grip, grip + 0.15]]
    )
    pan = HotPan(0.8)
    decay = expm(-60 * conductance / np.array(pan.capacities_j_per_k)[:, None])
    expected = AMBIENT_C + decay @ (np.array(pan.temperatures_c) - AMBIENT_C)
    assert after(60, PanContacts(gripper_on_handle=140, trivet=8), pan).temperatures_c == pytest.approx(expected)


def test_conduction_depends_on_where_and_how_hard_the_pan_is_touched():
    grips = [{}, {"gripper_on_handle": 2}, {"gripper_on_handle": 140}, {"gripper_on_body": 140}]
    fingers = [after(5, PanContacts(**grip)).gripper_c for grip in grips]
    assert AMBIENT_C == fingers[0] < fingers[1] < fingers[2] < fingers[3]
    bodies = [after(5, PanContacts(**support)).body_c for support in ({}, {"trivet": 8}, {"surface": 8})]
    assert bodies[0] > bodies[1] > bodies[2]


def test_the_ledger_closes_under_any_contacts_and_notices_a_leak():
    pan = HotPan(0.8)
    for forces in np.random.default_rng(0).uniform(-50, 200, (2400, 4)):
        pan.step(PanContacts(*forces), 0.05)
    assert pan.state()["energy_j"]["relative_error"] < LEDGER_TOLERANCE == 1e-9
    pan.gripper_c += 1e-4
    assert pan.state()["energy_j"]["relative_error"] > LEDGER_TOLERANCE


def test_reset_forgets_the_episode():
    pan = after(1, PanContacts(gripper_on_body=50, surface=8))
    pan.reset(0.75, 170)
    assert json.dumps(pan.state()) == json.dumps(HotPan(0.75, 170).state())


def test_an_estimate_is_registered_once():
    assert ("pan", "specific_heat", 470) in [(e.subject, e.quantity, e.value) for e in registered_estimates()]
    with pytest.raises(ValueError, match="already has another estimate"):
        estimate("pan", "specific_heat", 1, "J/(kg K)", "Of something else")
