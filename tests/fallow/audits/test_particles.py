"""The particle audit, with particles coarse enough to be quick. `trivet audit particles` is the full measurement."""

import io
import sys
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from tests.reports.command_line import run_trivet
from trivet.fallow.audits import particles as audit
from trivet.fallow.audits.fluid import motions, particles, trials
from trivet.fallow.physics import pouring
from trivet.fallow.tasks.pour import JUG
from trivet.workflows.audits import run_audit

COARSE_MM = (12.0, 10.0)


def failed(checks):
    return {check.name for check in checks if not check.passed}


def test_the_fluid_sloshes_as_a_liquid_does_and_a_soft_one_is_too_shallow(monkeypatch):
    exact = trials.upright_in_closed_form()
    assert exact == pytest.approx((69.8, 3.38), abs=0.05)
    assert tuple(trials.slosh(0.006)) == pytest.approx(tuple(exact), rel=0.05)
    monkeypatch.setattr(particles, "SOUND_M_S", 1.5)
    assert trials.slosh(0.008).depth_mm < 0.9 * exact.depth_mm


@pytest.mark.parametrize(
    ("finest", "coarsest", "faults"),
    [(1.01, 1.05, set()), (1.04, 1.05, {"slosh_hz_error"}), (1.02, 0.99, {"slosh_hz_error_over_the_coarsests"})],
)
def test_a_fluid_that_is_wrong_or_does_not_converge_is_caught(finest, coarsest, faults):
    depth_mm, slosh_hz = trials.upright_in_closed_form()
    by_size = {
        4: trials.Sloshing(0.99 * depth_mm, finest * slosh_hz),
        8: trials.Sloshing(0.9 * depth_mm, coarsest * slosh_hz),
    }
    assert failed(audit.check_the_fluid(by_size)) == faults


def test_a_model_with_the_wrong_lip_or_the_wrong_flow_is_caught(monkeypatch):
    (tipping, holds), experts = motions.tipping(), motions.experts_pour()

    def found(cavity):
        return audit.findings(
            tipping, holds, *(motions.by_the_pouring_model(each, cavity) for each in (tipping, experts))
        )

    truth = dict.fromkeys((4, 8), found(JUG.cavity))
    assert failed(audit.compare(found(JUG.cavity), truth)) == set()
    too_deep = replace(JUG.cavity, rim_m=JUG.cavity.rim_m + 0.01)
    assert {"starts_to_flow", "left_at_55_deg"} <= failed(audit.compare(found(too_deep), truth))
    monkeypatch.setattr(pouring, "DISCHARGE", 10.0)
    assert "left_at_65_deg" in failed(audit.compare(found(JUG.cavity), truth))


def test_a_short_audit_pours_and_leaves_its_numbers_and_picture(tmp_path):
    report = run_audit("particles", tmp_path, spacings_mm=COARSE_MM)
    numbers = report.documents["particles.json"]
    for size in numbers["particles"]:
        *left_g, delivered_g = size["masses_g"].values()
        assert 350 > left_g[0] > left_g[1] > left_g[2] > numbers["pouring_model"]["masses_g"]["left_at_75_deg"] - 20
        assert 120 < delivered_g < 220
    picture = np.array(PIL.Image.open(io.BytesIO((tmp_path / "particles.png").read_bytes())))
    assert picture.shape[:2] == (440, 1320) and picture.std() > 10


def test_without_warp_the_command_names_the_extra(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "warp", None)
    assert run_trivet("audit", "particles", tmp_path / "out") == 2
    assert "trivet[particles]" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
