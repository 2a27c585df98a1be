"""The protocol and the child's faults, on a stand-in for RoboCasa."""

import contextlib
import signal

import psutil
import pytest

from tests.robocasa365.official import stand_in
from tests.runs.support import episode_files, has_ended, run, start_trivet, wait_until
from trivet.contract.errors import SimulatorError, UsageError
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import RunFolder

TASK = "NavigateKitchen"


def play(folder, python, **options):
    options = {"policy": "random", "count": 2, "max_steps": 4, "renderer": "raster", "tasks": [TASK]} | options
    return run(folder / "run", benchmark="robocasa365", sim="robocasa", robocasa_python=python, **options)


def all_ended(folder):
    for pid in stand_in.children(folder):
        with contextlib.suppress(psutil.NoSuchProcess):
            if not has_ended(psutil.Process(pid)):
                return False
    return True


@pytest.mark.parametrize(
    ("benchmark", "episodes", "most_steps"),
    [
        ("robocasa365-atomic-seen", 900, 592_500),
        ("robocasa365-composite-seen", 800, 1_852_500),
        ("robocasa365-composite-unseen", 800, 2_077_500),
        ("robocasa365", 2500, 4_522_500),
    ],
)
def test_the_defaults_are_the_leaderboards_protocol(benchmark, episodes, most_steps):
    plan = make_plan(benchmark, sim="robocasa", policy="zero")
    assert (plan.split, plan.count, plan.renderer, len(list(plan.episodes()))) == ("pretrain", 50, "gl", episodes)
    assert sum(plan.max_steps(episode.task) for episode in plan.episodes()) == most_steps


@pytest.mark.parametrize(("horizon", "steps"), [(None, 450), ("v1.0", 300)])
def test_the_horizon_is_trivets_choice_and_not_the_installs(tmp_path, horizon, steps):
    python = stand_in.install(tmp_path, versions={"robocasa": "1.0.0"})
    (episode,) = play(tmp_path, python, count=1, max_steps=None, horizon=horizon).episodes(TASK)
    assert (episode.steps, episode.ending, episode.progress) == (steps, "timeout", 0.0)
    assert episode.configuration["split"] == "pretrain"


def test_one_step_of_success_is_a_success_and_one_child_plays_every_episode(tmp_path):
    folder = play(tmp_path, stand_in.install(tmp_path, succeeds_at=3))
    assert [(episode.succeeded, episode.steps) for episode in folder.episodes(TASK)] == [(True, 3), (True, 3)]
    assert len(stand_in.children(tmp_path)) == 1
    assert all_ended(tmp_path)
    # Trivet's own rule finds the robot 3 m from its goal. That is recorded, and RoboCasa has the last word.
    assert folder.episode(TASK, 0).measurements == {"disputed_steps": 1}


def test_a_patch_that_has_no_effect_stops_the_run(tmp_path):
    with pytest.raises(UsageError, match="patch draw_on_demand has no effect"):
        play(tmp_path, stand_in.install(tmp_path, faults=[["reset", "ignore a patch"]]))


def test_a_task_without_an_expert_is_refused_by_name():
    assert len(make_plan("robocasa365-atomic-seen", sim="robocasa").tasks) == 18
    with pytest.raises(UsageError, match=r"no expert for KettleBoiling\. Give --policy"):
        make_plan("robocasa365", sim="robocasa", tasks=["OpenDrawer", "KettleBoiling"])


def test_a_run_is_not_resumed_on_another_robocasa(tmp_path):
    python = stand_in.install(tmp_path, faults=[["reset", "raise"]])
    with pytest.raises(SimulatorError, match=r"Ran _load_model\(\) 50 times"):
        play(tmp_path, python, retries=0)
    play(tmp_path, python).episode_path(TASK, 1).unlink()
    (tmp_path / "robocasa/kitchen.py").write_text("an easier success rule")
    with pytest.raises(UsageError, match="Cannot resume"):
        play(tmp_path, python, resume=True)


def test_the_reset_audit_catches_a_scene_that_depends_on_what_ran_before(tmp_path):
    assert play(tmp_path / "a", stand_in.install(tmp_path / "a"), audit_reset=True).receipt.status == "complete"
    python = stand_in.install(tmp_path / "b", faults=[["reset", "remember"]])
    with pytest.raises(SimulatorError, match="began differently"):
        play(tmp_path / "b", python, audit_reset=True, retries=0)


def test_a_hung_child_and_a_crashed_one_are_replaced_and_change_no_episode(tmp_path, monkeypatch):
    clean = play(tmp_path / "clean", stand_in.install(tmp_path / "clean"))
    monkeypatch.setenv("TRIVET_ROBOCASA_TIMEOUT", "6")
    folder = play(tmp_path, stand_in.install(tmp_path, faults=[["reset", "hang"], ["step", "crash"]]))
    hung, crashed = (fault.message for fault in folder.receipt.retries)
    assert "did not answer 'reset' within 6 s" in hung
    assert "crashed (Abort" in crashed
    assert "the last thing that it printed" in crashed
    assert episode_files(folder) == episode_files(clean)
    assert all_ended(tmp_path)


def test_retries_are_bounded_and_a_crash_is_never_scored(tmp_path):
    with pytest.raises(SimulatorError, match="crashed"):
        play(tmp_path, stand_in.install(tmp_path, faults=[["step", "crash"]] * 9), count=1)
    receipt = RunFolder(tmp_path / "run").receipt
    assert (receipt.status, receipt.episodes, len(stand_in.children(tmp_path))) == ("error", 0, 3)


@pytest.mark.parametrize("seconds", ["soon", "0", "nan", "inf"])
def test_a_bad_timeout_is_refused(tmp_path, monkeypatch, seconds):
    monkeypatch.setenv("TRIVET_ROBOCASA_TIMEOUT", seconds)
    with pytest.raises(UsageError, match="TRIVET_ROBOCASA_TIMEOUT cannot be"):
        play(tmp_path, stand_in.install(tmp_path))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_child_does_not_outlive_a_run_that_is_ended(tmp_path, ending):
    python = stand_in.install(tmp_path, faults=[["step", "hang"]])
    options = ["--sim", "robocasa", "--robocasa-python", python, "--renderer", "raster", "--policy", "zero"]
    with start_trivet("run", "robocasa365", tmp_path / "run", *options, "--tasks", TASK, "--workers", 1) as trivet:
        try:
            wait_until((tmp_path / "hanging").exists)
            assert not all_ended(tmp_path)
            trivet.send_signal(ending)
            wait_until(lambda: all_ended(tmp_path), seconds=30)
        finally:
            trivet.kill()


def test_the_manifest_holds_no_path_of_the_install(tmp_path):
    manifest = play(tmp_path, stand_in.install(tmp_path), count=1).manifest_path.read_text()
    assert "robocasa_version" in manifest
    assert tmp_path.name not in manifest
