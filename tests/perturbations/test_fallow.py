import functools

import numpy as np
import pytest

import trivet
from tests.docs.pages import ROOT
from tests.perturbations.support import Sample, assert_reaches_the_policy_and_no_further
from trivet.contract.perturbations import Factor
from trivet.runs.replay.verification import verify

sample = functools.cache(functools.partial(Sample.of, "fallow", "pan"))
FACTORS = [factor for factor in Factor if factor not in (Factor.OBJECT_INSTANCE, Factor.LATENCY)]


@pytest.mark.parametrize("factor", FACTORS)
def test_a_factor_reaches_the_policy_and_changes_nothing_else(factor):
    plain, perturbed = sample(), sample(f"{factor}:2")
    assert_reaches_the_policy_and_no_further(factor, plain, perturbed)
    before, after = (each.evidence.configuration for each in (plain, perturbed))
    assert (before["friction_factors"], before["light_factor"]) == (after["friction_factors"], after["light_factor"])
    gain = after["objects"]["pan"]["mass_kg"] / before["objects"]["pan"]["mass_kg"]
    assert gain == pytest.approx(perturbed.drawn.get("dynamics", {}).get("mass", 1))
    places = [np.array(list(each.evidence.initial_state["objects"].values())) for each in (plain, perturbed)]
    assert np.allclose(*places, atol=1e-3) == (factor is not Factor.OBJECT_POSE)


@pytest.mark.parametrize("task", ["lid", "pan", "drawer", "pour", "oven"])
def test_the_expert_copes_with_every_factor_at_once(task):
    assert Sample.of("fallow", task, ",".join(f"{factor}:3" for factor in FACTORS), steps=3000).succeeded


def test_moved_objects_defeat_the_planner_that_works_by_feel(tmp_path):
    options = {
        "policy": f"{ROOT}/examples/fallow_planner.py:make_policy",
        "count": 3,
        "max_steps": 300,
        "videos": "none",
    }
    plain = trivet.evaluate("fallow-pan", tmp_path / "plain", **options)
    moved = trivet.evaluate("fallow-pan", tmp_path / "moved", perturb="object_pose:2", audit_reset=True, **options)
    comparison = trivet.compare(plain, moved)
    assert (comparison.rate_a, comparison.rate_b) == (1, 0)
    assert verify(moved, resimulate=True, workers=1).problems == []
