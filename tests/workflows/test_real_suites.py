"""Running, verifying, filming and exporting, on real physics and cameras."""

import av
import numpy as np
import pandas as pd
import pytest

import trivet
from tests.runs.support import edit_json, episode_files, run, start_trivet, wait_until, written
from trivet.integrations.lerobot.export import export_lerobot
from trivet.reports.plots import plot_data
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify
from trivet.workflows.videos import replay


@pytest.fixture(scope="module")
def expert_run(tmp_path_factory):
    runs = {}

    def of(benchmark):
        if benchmark not in runs:
            runs[benchmark] = run(tmp_path_factory.mktemp(benchmark), benchmark=benchmark, count=2)
        return runs[benchmark]

    return of


on_both_suites = pytest.mark.parametrize("benchmark", ["debug-robocasa365", "fallow-lid"])


def test_two_workers_give_the_episodes_of_one_process(expert_run, tmp_path):
    folder = trivet.evaluate("debug-robocasa365", tmp_path, workers=2, videos="none")
    assert episode_files(folder) == episode_files(expert_run("debug-robocasa365"))


def test_a_run_that_is_killed_mid_episode_resumes_to_the_same_physics(tmp_path):
    out, options = tmp_path / "killed", ["--count", 4, "--workers", 1, "--videos", "none"]
    process = start_trivet("run", "debug-robocasa365", out, *options)
    wait_until(lambda: written(out) >= 1)
    process.kill()
    process.communicate()
    assert written(out) < 4
    resumed = run(out, benchmark="debug-robocasa365", count=4, resume=True)
    assert episode_files(resumed) == episode_files(run(tmp_path / "calm", benchmark="debug-robocasa365", count=4))


@on_both_suites
def test_the_expert_succeeds_and_leaves_what_the_report_plots(expert_run, benchmark):
    folder = expert_run(benchmark)
    assert (folder.receipt.status, folder.receipt.successes) == ("complete", 2)
    plots = plot_data(folder.series(folder.manifest.tasks[0].name, 0))
    assert [plot["title"] for plot in plots] == ["Tracking error", "Contact force", "Actions"]


@on_both_suites
def test_a_replay_shows_the_motion_from_the_wrist(expert_run, benchmark):
    folder = expert_run(benchmark)
    episode = next(folder.episodes())
    with av.open(replay(folder.path, episode.task, 0, camera="wrist", height=64, width=64)) as video:
        frames = np.array([frame.to_ndarray(format="rgb24")[:64] for frame in video.decode(video=0)], dtype=int)
    assert len(frames) == episode.steps + 1
    assert np.abs(frames[-1] - frames[0]).mean() > 10


@on_both_suites
def test_random_actions_repeat_and_export_but_cannot_pass_for_a_success(benchmark, tmp_path):
    folder = run(tmp_path / "run", benchmark=benchmark, policy="random", count=1, max_steps=6)
    episode = next(folder.episodes())
    assert verify(folder.path, resimulate=True).problems == []

    export_lerobot([folder.path], tmp_path / "dataset", failures=True)
    rows, series = pd.read_parquet(tmp_path / "dataset/data/chunk-000/file-000.parquet"), folder.series(episode.task, 0)
    assert np.stack(rows["action"]) == pytest.approx(series["actions"], abs=1e-6)
    exported, recorded = np.stack(rows["observation.state"]), series["ee_pose"][:-1]
    assert exported[:, :3] == pytest.approx(recorded[:, :3], abs=1e-6)
    # An export chooses the quaternion's sign, and both signs are one rotation.
    assert np.abs((exported[:, 3:7] * recorded[:, 3:7]).sum(axis=1)) == pytest.approx(1, abs=1e-6)

    edit_json(folder.episode_path(episode.task, 0), outcome="success", ending="success", reason=None, reseal=True)
    assert "does not repeat: outcome is policy_failure" in verify(folder.path, resimulate=True).problems[-1]


@pytest.mark.parametrize("reason", ["never_reached", "missed_grasp", "dropped", "misplaced", "collision", "timeout"])
def test_a_flaw_in_the_experts_motion_is_named(expert_run, tmp_path, reason):
    actions = expert_run("fallow-lid").series("lid", 0)["actions"]
    y, z, opening = 1, 2, 7
    carrying = round(np.flatnonzero(actions[:, opening] < 0.5).mean())
    match reason:
        case "never_reached":
            actions[:, z] += 0.15
        case "missed_grasp":
            actions[:, z] += 0.04
        case "dropped":
            actions[carrying:, opening] = 1
        case "misplaced":
            actions[carrying:, y] += 0.03
        case "collision":
            actions[:, :3] -= [0.1, 0, 0.3]
        case "timeout":
            actions[carrying:] = actions[carrying]
    rows = iter(actions)
    blind = make_plan("fallow-lid").benchmark.contract.signature.replace(cameras=())
    options = {"policy": lambda observation: next(rows), "signature": blind, "max_steps": len(actions)}
    assert run(tmp_path, benchmark="fallow-lid", count=1, **options).episode("lid", 0).reason == reason
