import contextlib

import numpy as np
import pytest

from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.perturbations.support import Sample, assert_reaches_the_policy_and_no_further
from trivet.contract.perturbations import Factor
from trivet.runs.planning.plan import make_plan

pytestmark = ROBOCASA

TASK = "SearingMeat"
FACTORS = [Factor.LIGHT, Factor.CAMERA, Factor.WRIST_CAMERA, Factor.IMAGE_NOISE, Factor.ROBOT_START, Factor.LANGUAGE]


def plan_with(perturb, renderer="gl"):
    options = {"sim": "robocasa", "renderer": renderer, "robocasa_python": ROBOCASA_PYTHON}
    return make_plan("robocasa365", tasks=[TASK], policy="zero", perturb=perturb, **options)


@pytest.fixture(scope="module")
def sample():
    """One child plays them all, which also shows that none is left over for the next."""
    with contextlib.closing(plan_with("").open(TASK)) as environment:

        def play(perturb="", renderer="gl"):
            plan = plan_with(perturb, renderer)
            environment._options = plan.simulator_options
            return Sample(environment, plan, steps=8)

        play.plain = play()
        yield play


@pytest.mark.parametrize("factor", FACTORS)
def test_a_factor_reaches_the_policy_and_changes_nothing_else(sample, factor):
    plain, perturbed = sample.plain, sample(f"{factor}:2")
    assert_reaches_the_policy_and_no_further(factor, plain, perturbed)
    for name, pose in plain.evidence.initial_state["objects"].items():
        assert perturbed.evidence.initial_state["objects"][name]["position"] == pytest.approx(
            pose["position"], abs=1e-4
        )
    if factor is Factor.ROBOT_START:
        bases, hands = perturbed.evidence.series["base_pose"], perturbed.evidence.series["ee_pose"]
        assert 0.04 < np.linalg.norm(bases[0, :2] - plain.evidence.series["base_pose"][0, :2]) < 0.16
        assert np.abs(hands[-1, :3] - hands[0, :3]).max() < 0.003  # The controller holds it there.
