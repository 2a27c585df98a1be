import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.adapters.support import (
    FALLOW,
    METRES,
    Scripted,
    arm,
    driving,
    encoded,
    fallow_observation,
    only,
    robocasa_observation,
    signature,
    turn,
    whole_body,
)
from tests.fuzzing import generators
from trivet import InvalidActionError, Normalization, RotationFormat, TemporalEnsemble
from trivet.contract.errors import IncompatiblePolicyError

STATION = only(fallow_observation(np.random.default_rng(0)))
KITCHEN = only(robocasa_observation(np.random.default_rng(0)))
EVEN = TemporalEnsemble(coefficient=0)


def play(driver, steps, observe=KITCHEN):
    return np.array([driver.act(observe).values for _ in range(steps)])


def test_fuzzed_chunks_are_averaged_with_weights_that_start_at_the_oldest():
    for generator in generators(30):
        size = generator.randint(2, 7)
        period, coefficient = generator.randint(1, size - 1), generator.choice([0.01, 0.0, -0.5, 2.0])
        chunks = np.random.default_rng(generator.getrandbits(32)).uniform(-1, 1, (12, size, 12))
        declared = signature(
            chunk_size=size, execution_steps=period, ensemble=TemporalEnsemble(coefficient=coefficient)
        )
        for step, action in enumerate(play(driving(Scripted(declared, *chunks)), 12)):
            said = [chunk[step - n * period] for n, chunk in enumerate(chunks) if 0 <= step - n * period < size]
            weights = np.exp(-coefficient * np.arange(len(said)))
            np.testing.assert_allclose(action, np.average(said, axis=0, weights=weights), atol=1e-12)


def test_an_episode_starts_without_the_last_ones_chunks_and_the_conversion_is_shown():
    driver = driving(Scripted(signature(chunk_size=3, ensemble=EVEN), np.ones((3, 12)), np.zeros((3, 12))))
    assert play(driver, 2)[:, 0].tolist() == [1, 0.5]
    driver.reset()
    assert play(driver, 1)[0, 0] == 0
    (shown,) = driver.conversions
    assert shown["subject"] == "action.ensemble"
    assert "up to 3 overlapping chunks" in shown["description"]


def test_each_row_has_its_own_statistics_undone_before_the_mean():
    statistics = Normalization(mean=np.zeros((2, 12)).tolist(), std=[[0.2] * 12, [0.6] * 12])
    declared = signature(chunk_size=2, ensemble=EVEN, action_normalization=statistics)
    np.testing.assert_allclose(play(driving(Scripted(declared, np.ones((2, 12)))), 2)[:, 0], [0.2, 0.4])


@pytest.mark.parametrize("form", RotationFormat)
def test_the_mean_of_two_poses_lies_between_them_however_they_are_written(form):
    rng = np.random.default_rng(0)
    # A hand that points down is half a turn from rest, where angles wrap and a quaternion's sign flips.
    for middle in [Rotation.from_rotvec([np.pi, 0, 0]), *(turn(rng) for _ in range(10))]:
        chunks = []
        for side in (1, -1):
            values = encoded(middle * Rotation.from_rotvec([0.2 * side, 0, 0]), form)
            chunks.append([[0.1 * side, 0, 1, *(values * side if form.width == 4 else values), 1]] * 2)
        declared = signature(arm(rotation=form, delta=False, frame="world"), chunk_size=2, ensemble=EVEN)
        action = play(driving(Scripted(declared, *chunks), FALLOW), 2, STATION)[1]
        np.testing.assert_allclose(action[:3], [0, 0, 1], atol=1e-9)
        assert (Rotation.from_quat(action[3:7]) * middle.inv()).magnitude() < 1e-6


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_an_invalid_value_fails_the_step_that_it_is_for_whatever_its_weight(value):
    chunk = np.zeros((2, 12))
    chunk[1, 0] = value
    driver = driving(Scripted(signature(chunk_size=2, ensemble=TemporalEnsemble(coefficient=-100)), chunk))
    play(driver, 1)
    with pytest.raises(InvalidActionError):
        play(driver, 1)


@pytest.mark.parametrize(
    ("declared", "options", "problem"),
    [
        (signature(), {}, "no chunks overlap"),
        (signature(chunk_size=4), {"execution_steps": 4}, "no chunks overlap"),
        (signature(whole_body(scale=METRES, delta_origin="chunk_start"), chunk_size=4), {}, "pose at its own query"),
        (signature(arm(arm_count=2), chunk_size=4), {}, "only for one declared arm"),
    ],
)
def test_chunks_that_have_no_mean_are_refused(declared, options, problem):
    with pytest.raises(IncompatiblePolicyError, match=problem):
        driving(Scripted(declared.replace(ensemble=EVEN)), **options)
