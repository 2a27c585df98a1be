import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import trivet
import trivet.gym
from trivet.contract.errors import InvalidActionError, UsageError
from trivet.runs.planning.plan import make_plan


@pytest.fixture
def make(toy):
    before = set(gymnasium.registry)
    trivet.gym.register_tasks()
    yield lambda **options: gymnasium.make("trivet/Carry-v0", **options)
    for added in set(gymnasium.registry) - before:
        del gymnasium.registry[added]


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker_without_a_warning(make):
    check_env(make().unwrapped)


@pytest.mark.parametrize(
    ("name", "options"),
    [("CloseBlenderLid", {"cameras": ["wrist"]}), ("fallow-pour", {}), ("lid", {"embodiment": "joint_positions"})],
)
def test_real_tasks_pass_the_checker(name, options):
    with gymnasium.make(f"trivet/{name}-v0", **options) as env:
        check_env(env.unwrapped, skip_render_check=name != "lid", skip_close_check=True)


def test_every_task_is_registered_with_its_horizon():
    for name in ("robocasa365", "fallow"):
        plan = make_plan(name)
        for task in plan.tasks:
            assert gymnasium.spec(f"trivet/{task.name}-v0").max_episode_steps == plan.max_steps(task.name)


def test_a_seed_and_an_index_give_the_same_episode_as_a_run(make, tmp_path):
    run = trivet.evaluate("toy", tmp_path / "run", tasks=["Carry"], seed=7, workers=1, videos="none", progress=False)
    env = make()
    env.reset(seed=7)
    _, info = env.reset(options={"index": 2})
    assert (info["instruction"], info["seed"], info["index"]) == ("Carry the red block", 7, 2)
    *before, last = [env.step(action) for action in run.series("Carry", 2)["actions"]]
    assert {step[1:4] for step in before} == {(0.0, False, False)}
    assert last[1:4] == (1.0, True, False)
    assert (last[4]["is_success"], last[4]["outcome"]) == (True, "success")
    assert last[0]["ee_pose"][:3] == pytest.approx(run.episode("Carry", 2).final_state["hand"], abs=1e-6)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(7))


def test_the_horizon_truncates_and_a_simulator_failure_terminates(make):
    env = make(cameras=())
    assert list(env.reset(seed=0)[0]) == ["ee_pose"]
    assert [env.step(np.zeros(7))[3] for _ in range(40)] == [False] * 39 + [True]
    env.reset()
    while not (step := env.step([0, 0, -1, 0, 0, 0, 0]))[2]:
        pass
    assert (step[1], step[4]["outcome"], step[4]["reason"]) == (0.0, "simulator_failure", "invalid_motion")


def test_the_copies_in_a_vector_environment_never_repeat_each_other(make):
    envs = gymnasium.make_vec("trivet/Carry-v0", 3, max_episode_steps=1)
    seeds = list(envs.reset(seed=0)[1]["seed"])
    for _ in range(6):
        seeds += list(envs.step(envs.action_space.sample())[4].get("seed", ()))
    assert len(set(seeds)) == len(seeds) == 12


@pytest.mark.parametrize("option", [{"cameras": ["side"]}, {"split": "side"}, {"embodiment": "side"}, {"sim": "side"}])
def test_an_unknown_name_lists_the_choices(make, option):
    with pytest.raises(UsageError, match=r"'side'.*Choose from"):
        make(**option)


def test_a_bad_action_or_option_is_named_and_changes_nothing(make):
    env = make().unwrapped
    start, _ = env.reset(seed=0)
    for action in (np.zeros(6), np.full(7, np.nan)):
        with pytest.raises(InvalidActionError, match="7 finite numbers"):
            env.step(action)
    for options in ({"index": -1}, {"episode": 1}):
        with pytest.raises(UsageError, match="index"):
            env.reset(options=options)
    assert np.array_equal(env.step(np.zeros(7))[0]["top"], start["top"])
