import json

import numpy as np
import pytest

from tests.adapters.support import (
    FALLOW,
    METRES,
    ROBOCASA,
    Scripted,
    arm,
    driving,
    fallow_observation,
    only,
    robocasa_observation,
    signature,
    whole_body,
)
from trivet import Action, Camera, MissingFrames, ModeCut, Normalization, Observation, StateHistory
from trivet.contract.errors import IncompatiblePolicyError, PolicyOutputError
from trivet.policies.driver import Driver, warnings_from

MOBILE = robocasa_observation(np.random.default_rng(0))
WRIST = Camera(name="wrist", shape=(256, 256, 3))
CHUNK = np.arange(4)[:, None] * np.full(12, 0.1)


def play(driver, steps, asked=None):
    return [round(driver.act(only(MOBILE, asked)).values[0], 6) for _ in range(steps)]


def test_a_chunk_runs_for_its_execution_steps_and_only_queries_render():
    policy, asked = Scripted(signature(cameras=[WRIST], chunk_size=4, execution_steps=3), CHUNK), []
    driver = driving(policy)
    assert play(driver, 7, asked) == [0, 0.1, 0.2, 0, 0.1, 0.2, 0]
    assert asked == [driver.cameras] * 3 == [("wrist",)] * 3
    driver.reset(9)
    assert play(driver, 1) == [0], "the rest of the last episode's chunk is forgotten"
    assert policy.seeds == [0, 9]
    assert driver.statistics() == {"queries": 1, "steps": 1}


def test_execution_steps_can_be_replaced_within_the_chunk():
    policy = Scripted(signature(chunk_size=4), CHUNK)
    assert play(driving(policy, execution_steps=2), 3) == [0, 0.1, 0]
    with pytest.raises(IncompatiblePolicyError, match="5 actions cannot run from a chunk of 4"):
        driving(policy, execution_steps=5)


def test_a_policy_may_reuse_its_output_array():
    policy = Scripted(signature(chunk_size=4, execution_steps=4), CHUNK.copy())
    driver = driving(policy)
    play(driver, 1)
    policy.replies[0][:] = 0
    assert play(driver, 3) == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("reply", [CHUNK, CHUNK.tolist(), Action(CHUNK), [Action.from_array(row) for row in CHUNK]])
def test_without_a_signature_every_camera_is_given_and_every_row_runs(reply):
    policy = Scripted(None, reply)
    assert play(driving(policy), 5) == [0, 0.1, 0.2, 0.3, 0]
    assert list(policy.seen[0].sensors) == ["agentview_left", "agentview_right", "wrist"]
    assert play(driving(policy, execution_steps=2), 3) == [0, 0.1, 0]


def test_without_a_signature_fallows_dicts_pass_to_it_from_the_first_step():
    reply = {"kind": "joint_positions", "values": [0, 0, 0, -1, 0, 1, 0], "gripper_open": 1}
    observation = fallow_observation(np.random.default_rng(0), frames=False)
    action = driving(Scripted(None, reply), FALLOW).act(only(observation))
    assert (action.kind, action.values.tolist()) == ("joint_positions", [0, 0, 0, -1, 0, 1, 0, 1])


def test_with_a_signature_fallows_dicts_are_read_if_they_are_of_the_declared_kind():
    reply = {"kind": "ee_pose", "values": [0.5, 0, 0.25, 1, 0, 0, 0], "gripper_open": 1}
    observe = only(fallow_observation(np.random.default_rng(0)))
    declared = signature(FALLOW.signature.action_space.replace(frame="base"))
    np.testing.assert_allclose(
        driving(Scripted(declared, reply), FALLOW).act(observe).values, [-1.2, 1.6, 1.05, 1, 0, 0, 0, 1]
    )
    with pytest.raises(PolicyOutputError, match="joint_positions action, but its signature declares ee_pose"):
        driving(Scripted(declared, [reply | {"kind": "joint_positions"}]), FALLOW).act(observe)


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (np.zeros((4, 7)), "shape (4, 7)"),
        (np.zeros((3, 12)), "shape (3, 12)"),
        (np.zeros(12), "shape (12,)"),
        (np.zeros((2, 2, 12)), "shape (2, 2, 12)"),
        ([], "shape (0,)"),
        (None, "None"),
        ({"chunk": CHUNK}, "a dict"),
        ([["1"] * 12] * 4, "a list that is not an array of numbers"),
        ([[0] * 12, [0]], "rows of unequal lengths"),
    ],
)
def test_a_wrong_shape_or_type_is_told_what_was_expected(reply, found):
    with pytest.raises(PolicyOutputError) as error:
        play(driving(Scripted(signature(chunk_size=4), reply)), 1)
    assert f"returned {found}" in str(error.value)
    assert "shape (4, 12)" in str(error.value)
    assert "arm 6, gripper 1, mobile_base 3, torso 1, mode 1" in str(error.value)


def test_an_undeclared_chunk_runs_its_first_row_with_a_warning():
    driver = driving(Scripted(signature(), CHUNK))
    assert play(driver, 2) == [0, 0]
    assert "chunk_size=1" in warnings_from(driver.statistics())[0]


@pytest.mark.parametrize(("period", "stride"), [(1, 1), (4, 1), (4, 2), (2, 3), (5, 7)])
def test_a_history_shows_the_right_steps_and_renders_no_others(period, stride):
    declared = signature(
        proprioception=ROBOCASA.signature.proprioception,
        cameras=[WRIST.replace(shape=(3, 256, 256, 3), history_stride=stride), WRIST.replace(name="agentview_left")],
        state_history=StateHistory(steps=2),
        chunk_size=period,
        execution_steps=period,
    )
    policy, buffer = Scripted(declared, np.zeros((period, 12))), np.zeros((256, 256, 3), np.uint8)
    driver, rendered = driving(policy), {"wrist": set(), "agentview_left": set()}
    for step in range(21):
        buffer[:], asked = step, []
        state = {"ee_pose": np.full(9, step), "base_pose": MOBILE.state["base_pose"]}
        driver.act(only(Observation(state, dict.fromkeys(rendered, buffer)), asked))
        for name in asked[0] if asked else ():
            rendered[name].add(step)

    queries = range(0, 21, period)
    for query, observation in zip(queries, policy.seen, strict=True):
        assert observation.sensors["wrist"][:, 0, 0, 0].tolist() == [max(query - age * stride, 0) for age in (2, 1, 0)]
        assert observation.state["ee_pose"][:, 0].tolist() == [max(query - 1, 0), query]
    assert rendered["agentview_left"] == set(queries)
    assert rendered["wrist"] == {query - age * stride for query in range(0, 50, period) for age in range(3)} & set(
        range(21)
    )


@pytest.mark.parametrize("rule", MissingFrames)
def test_the_declared_rule_covers_fallows_steps_before_the_first_frame(rule):
    rng = np.random.default_rng(0)
    dark, lit = fallow_observation(rng, frames=False), fallow_observation(rng)
    camera = Camera(name="wrist", shape=(2, 240, 320, 3))
    policy = Scripted(signature(arm(scale=METRES), cameras=[camera], missing_frames=rule), np.full(7, 0.01))
    driver = driving(policy, FALLOW)
    first, _ = driver.act(only(dark)), driver.act(only(lit))
    clip = policy.seen[-1].sensors["wrist"]
    assert np.array_equal(clip[1], lit.sensors["wrist"])
    assert np.array_equal(clip[0], clip[1] * (rule is not MissingFrames.BLACK))
    assert any(rule.name in notice for notice in driver.notices)
    if rule is MissingFrames.WAIT:
        assert first.values.tolist() == FALLOW.hold(dark).values.tolist()
        assert (len(policy.seen), driver.statistics()["waiting_steps"]) == (1, 1)
    else:
        assert ("wrist" in policy.seen[0].sensors) == (rule is MissingFrames.BLACK)


def warnings_for(declared, values):
    driver = driving(Scripted(declared, values))
    play(driver, 10)
    return " ".join(warnings_from([json.loads(json.dumps(driver.statistics()))] * 2))


@pytest.mark.parametrize("declared", [None, ROBOCASA.signature])
def test_the_assumed_units_are_stated_and_metres_draw_a_warning(declared):
    assert "1 means 0.05 m or 0.5 rad" in " ".join(driving(Scripted(declared)).notices)
    assert "look like metres" in warnings_for(declared, [0.05, *[0] * 11])
    assert warnings_for(declared, [0.6, *[0] * 11]) == warnings_for(declared, [0] * 12) == ""
    assert warnings_for(signature(whole_body(scale=METRES)), [0.003, *[0] * 11]) == ""


@pytest.mark.parametrize(
    ("speeds", "turn", "gripper", "taught", "verdict"),
    [
        ([0.05, 0.05, 0.03, 0.01], 0, -1, None, "look like metres"),
        ([0.004, 0.006], 0.02, -1, None, "look like metres"),
        ([0.004, 0.006], 0.02, -1, 0.02, "look like metres"),
        ([0.004, 0.006], 0.02, -0.4, None, "do not show which"),
        ([0.048], 0.01, -1, None, "do not show which"),
        ([0.06, 0.08, 0.09], 0.03, -1, None, "Metres are unlikely"),
        ([0.004, 0.006], 0.02, -1, 0.4, "Metres are unlikely"),
    ],
    ids=["limited", "radians", "taught small", "wavering gripper", "mean action", "too fast", "taught large"],
)
def test_small_motion_is_put_down_to_metres_only_with_more_evidence_than_its_size(
    speeds, turn, gripper, taught, verdict
):
    statistics = taught and Normalization(mean=[0] * 12, std=[taught] * 12)
    replies = [np.array([speed, 0, 0, turn, 0, 0, gripper, *[0] * 5]) / (taught or 1) for speed in speeds * 6]
    driver = driving(Scripted(signature(action_normalization=statistics), *replies))
    play(driver, len(replies))
    (warning,) = warnings_from(driver.statistics())
    assert verdict in warning
    assert "undertrained" in warning
    advice = [words in warning for words in ("ActionScale", "Only if its training actions were metres", "20 times")]
    assert advice == [verdict != "Metres are unlikely"] * 3


def test_values_between_zero_and_a_half_draw_a_warning_unless_the_cut_is_declared():
    values = [0.5, 0, 0, 0, 0, 0, 0.3, 0, 0, 0, 0, 0.3]
    warnings = warnings_for(ROBOCASA.signature, values)
    assert "gripper value was between 0 and 0.5 on 20 of 20 steps" in warnings
    assert "mode value was between 0 and 0.5" in warnings
    assert warnings_for(signature(whole_body(gripper_threshold=0.0).replace(mode_slot=ModeCut.BINARY_0)), values) == ""


def test_frequent_clipping_draws_a_warning():
    assert "clipped, on 20 of 20 steps" in warnings_for(signature(whole_body(scale=METRES)), [0.5, *[0] * 11])


@pytest.mark.parametrize(("noise", "is_warned"), [(0.03, False), (0.5, True)])
def test_a_network_that_just_misses_its_labels_is_not_warned_of(noise, is_warned):
    generator, driver = np.random.default_rng(0), Driver(ROBOCASA.signature.replace(cameras=()), ROBOCASA)
    state = {"ee_pose": np.r_[0, 0, 0, 1.0, 0, 0, 0, 0, 0], "base_pose": np.r_[0, 0, 0, 0, 0, 0, 1.0]}
    for step in range(100):
        driver.act(lambda _: Observation(state))
        label = np.r_[0.5, np.zeros(5), 1, np.zeros(4), step % 2]
        driver.answer(label + generator.normal(0, noise, 12))
    assert bool(warnings_from(driver.statistics())) == is_warned
