"""Recoveries and noisy demonstrations, as a dataset holds them."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.debugging.support import clumsy
from tests.reports.command_line import run_trivet
from tests.runs.support import episode_files, run
from trivet import Action, Event
from trivet.fallow.contract import CONTRACT as FALLOW
from trivet.integrations.lerobot.export import export_lerobot
from trivet.runs.replay.takeovers import takeover_steps
from trivet.runs.replay.verification import verify
from trivet.runs.rollout.noise import with_noise
from trivet.runs.storage.records import Episode
from trivet.workflows.branching import branch

pytestmark = pytest.mark.usefixtures("toy")


def frames_of(dataset):
    return pd.read_parquet(dataset / "data/chunk-000/file-000.parquet")


def test_only_the_experts_recoveries_are_exported_and_they_are_marked(tmp_path, capsys):
    folder = run(tmp_path / "run", policy=clumsy, count=3)
    failures = [each for each in folder.episodes() if not each.succeeded]
    assert 0 < len(failures) < 6
    assert run_trivet("export", "lerobot", folder.path, "--to", tmp_path / "d", "--corrections", "--workers", 2) == 0
    assert "did not recover: 0" in capsys.readouterr().out
    frames, origins = frames_of(tmp_path / "d"), json.loads((tmp_path / "d/meta/trivet.json").read_text())["episodes"]
    assert frames.intervention.all()
    for failure, origin, (_, rows) in zip(failures, origins, frames.groupby("episode_index"), strict=True):
        released = next(event.step for event in failure.events if event.kind == "released")
        assert (origin["index"], origin["takeover_step"]) == (failure.index, max(released - 10, 0))
        hand = folder.series(failure.task, failure.index)["state"][origin["takeover_step"], :3]
        assert rows["observation.state"].iloc[0][:3] == pytest.approx(hand)
        assert rows["next.reward"].tolist() == [0] * (len(rows) - 1) + [1]
        assert rows.frame_index.tolist() == list(range(len(rows)))


def test_a_branch_is_exported_from_its_step_and_a_whole_run_is_unmarked(tmp_path):
    whole = run(tmp_path / "run", tasks=["Carry"], count=1)
    made = branch(whole, "Carry", 0, tmp_path / "b", step="4", videos="none", progress=False).run
    export_lerobot([whole.path, made.path], tmp_path / "d", workers=1)
    steps = whole.episode("Carry", 0).steps
    assert frames_of(tmp_path / "d").intervention.tolist() == [False] * steps + [True] * (steps - 4)


@pytest.mark.parametrize(
    ("options", "advice"), [({}, "nothing to correct"), ({"policy": "zero", "sim": "other"}, "has an expert")]
)
def test_with_nothing_to_correct_it_says_why(options, advice, tmp_path, capsys):
    folder = run(tmp_path / "run", count=1, **options)
    assert run_trivet("export", "lerobot", folder.path, "--to", tmp_path / "d", "--corrections") == 2
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([(20, "collision"), (50, "grasped"), (100, "dropped"), (130, "collision")], [90, 70, 20]),
        ([(15, "missed_grasp")], [5, 0]),
        ([(100, "stage")], [150, 130, 80]),
        ([(390, "stage")], [390, 370, 320]),
    ],
)
def test_the_expert_takes_over_before_the_first_mishap_that_was_not_made_good(events, expected):
    episode = Episode.model_construct(
        steps=400, events=[Event(step=step, kind=kind, subject="x") for step, kind in events]
    )
    assert takeover_steps(episode, 0.05) == expected


def test_a_noisy_expert_acts_with_noise_and_is_exported_with_what_it_meant(tmp_path):
    options = {"tasks": ["Carry"], "count": 1, "policy_args": {"noise": 0.2}}
    noisy, clean = run(tmp_path / "noisy", **options), run(tmp_path / "clean", tasks=["Carry"], count=1)
    series = noisy.series("Carry", 0)
    assert np.array_equal(series["labels"][0], clean.series("Carry", 0)["actions"][0])
    assert not series["labels"][:, 3:6].any()
    assert series["actions"][:, 3:6].std() == pytest.approx(0.2, rel=0.3)
    assert np.array_equal(series["actions"][:, 6], series["labels"][:, 6])
    assert episode_files(run(tmp_path / "again", **options)) == episode_files(noisy)
    assert verify(noisy, resimulate=True, workers=1).problems == []
    export_lerobot([noisy.path], tmp_path / "d", workers=1)
    frames = frames_of(tmp_path / "d")
    np.testing.assert_allclose(np.stack(frames.action), series["labels"], atol=1e-6)
    np.testing.assert_allclose(np.stack(frames["observation.state"])[:, :3], series["state"][:-1, :3], atol=1e-6)


def test_noise_moves_an_absolute_pose_and_leaves_it_valid():
    pose, rng = Action(np.array([-1.2, 1.6, 1.3, 1, 0, 0, 0, 1]), "ee_pose"), np.random.default_rng(0)
    changes = np.array([with_noise(pose, 0.1, FALLOW, rng).values - pose.values for _ in range(300)])
    assert changes[:, :3].std() == pytest.approx(0.005, rel=0.1)
    assert not changes[:, 3:].any()
