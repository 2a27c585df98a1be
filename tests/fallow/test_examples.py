from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks._fallow_looking import blind_replay, finds_moved_lid
from examples.fallow_lid_camera import LidFromCamera
from examples.fallow_planner import Planner
from tests.fallow.support import episode, started
from tests.runs.support import run
from trivet import Action

EXAMPLES = Path(__file__).parents[2] / "examples"


def run_example(path, task, example, **options):
    policy = f"{EXAMPLES / example}:make_policy"
    return run(path, benchmark=f"fallow-{task}", policy=policy, split="development", **options)


@pytest.mark.parametrize(("task", "example"), [("lid", "fallow_lid_camera.py"), ("pan", "fallow_planner.py")])
def test_the_example_solves_episode_after_episode(tmp_path, task, example):
    folder = run_example(tmp_path, task, example, count=2)
    assert (folder.receipt.successes, folder.manifest.privileged) == (2, False)


def test_a_blind_replay_solves_the_episode_that_it_was_recorded_in(tmp_path):
    demo = run(tmp_path / "demo", benchmark="fallow-lid", count=1, split="development")
    arguments = {"episode": str(demo.series_path("lid", 0))}
    replay = run_example(tmp_path / "replay", "lid", "fallow_blind_replay.py", count=1, policy_args=arguments)
    assert replay.receipt.successes == 1


@pytest.mark.parametrize("index", [0, 12, 25, 37])
def test_the_camera_example_finds_a_lid_that_was_moved_5_cm(index):
    assert finds_moved_lid(LidFromCamera(), episode("lid", index=index))


def test_a_moved_lid_is_missed_with_blank_images_and_by_a_blind_replay():
    assert not finds_moved_lid(LidFromCamera(), episode("lid"), blank=True)
    assert not finds_moved_lid(blind_replay(), episode("lid"))


def test_the_planner_thinks_only_between_skills_and_retries_an_empty_grasp():
    environment, planner = started("pan"), Planner()
    for _ in range(200):
        seen = environment.observe(())
        environment.step(Action(planner(replace(seen, state={**seen.state, "gripper_open": np.zeros(1)}))))
    assert set(planner.history) == {"pick"}
    assert 2 <= len(planner.history) <= 4
