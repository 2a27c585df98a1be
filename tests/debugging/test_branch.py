"""`trivet branch`, and experts that take over."""

import contextlib
import re
import shutil

import numpy as np
import pytest

import trivet
from tests.debugging.support import Recorder, clumsy
from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.reports.command_line import run_trivet
from tests.runs.support import SEEING, edit_json, run
from trivet import Action, Frame, Proprioception
from trivet.reports.publication import shortfalls
from trivet.reports.results import load_results
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify
from trivet.runs.rollout.actors import ExpertActor, make_actor
from trivet.runs.rollout.episode import Rollout, play
from trivet.runs.storage.folder import RunFolder, encode_series, file_sha256
from trivet.signatures import ROBOCASA365
from trivet.workflows.branching import branch, last_success

QUIET = {"videos": "none", "progress": False}


@pytest.fixture
def failed(toy, tmp_path):
    folder = run(tmp_path / "failed", policy=clumsy, tasks=["Carry"], count=3, seed=5)
    assert not folder.episode("Carry", 2).succeeded
    return folder


def test_each_episode_repeats_the_origin_to_the_step_and_then_goes_its_own_way(failed, tmp_path):
    made = branch(failed, "Carry", 2, tmp_path / "out", step="9", policy="random", count=3, progress=False).run
    origin, actions = failed.series("Carry", 2), [made.series("Carry", index)["actions"] for index in range(3)]
    assert all(np.array_equal(each[:9], origin["actions"][:9]) for each in actions)
    assert len({each[9].tobytes() for each in [*actions, origin["actions"]]}) == 4
    assert {each.start_hash for each in made.episodes()} == {failed.episode("Carry", 2).start_hash}
    assert made.manifest.origin.model_dump(include={"run", "index", "step"}) == {"run": "failed", "index": 2, "step": 9}
    assert "Carry 2 of failed up to step 9" in made.report_path.read_text()
    assert made.video_path("Carry", 0).exists()
    shutil.rmtree(failed)
    assert verify(made, resimulate=True, workers=1).problems == []


def test_a_branch_of_a_branch_keeps_the_scene(failed, tmp_path):
    first = branch(failed, "Carry", 2, tmp_path / "a", step="5", policy="random", count=2, **QUIET).run
    second = branch(first, "Carry", 1, tmp_path / "b", step="8", **QUIET).run
    assert second.episode("Carry", 0).start_hash == failed.episode("Carry", 2).start_hash
    assert np.array_equal(second.series("Carry", 0)["actions"][:8], first.series("Carry", 1)["actions"][:8])


def test_it_is_never_published_joined_or_paired_with_a_whole_run(failed, tmp_path, capsys):
    assert run_trivet("branch", failed.path, "Carry", 0, tmp_path / "a", "--step", 3, "--policy", SEEING) == 0
    assert "(a branch: not a score)" in capsys.readouterr().out
    made, whole = RunFolder(tmp_path / "a"), run(tmp_path / "whole", policy=SEEING, tasks=["Reach"], count=1, seed=5)
    assert "a is a branch of another run's episode." in shortfalls(load_results([made.path]))
    assert len(load_results([made.path, whole.path])) == 2
    with pytest.raises(trivet.TrivetError, match="what they branch from"):
        trivet.compare(failed, made)
    assert (
        trivet.compare(made, branch(failed, "Carry", 0, tmp_path / "b", step="3", policy="zero", **QUIET).run).pairs
        == 1
    )
    assert run_trivet("branch", failed.path, "Carry", 0, made.path, "--step", 4, "--policy", SEEING, "--resume") == 2
    assert "--step was 3, and is now 4" in capsys.readouterr().err


def test_auto_finds_the_last_step_that_the_expert_finishes_from(failed, tmp_path):
    found = branch(failed, "Carry", 2, tmp_path / "auto", step="auto", **QUIET)
    step = found.run.manifest.origin.step
    assert found.run.receipt.successes == 1
    assert not branch(failed, "Carry", 2, tmp_path / "later", step=str(step + 1), **QUIET).run.receipt.successes
    assert f"from step {step} " in found.finding
    assert "it lacks only time" in found.finding
    assert "released block" in found.finding


def test_auto_tells_of_what_could_not_be_undone(tmp_path):
    """The lid is carried off the worktop, and let go at step 210."""
    plan = make_plan("fallow-lid")
    with contextlib.closing(plan.open("lid")) as environment:
        actions = play(Rollout(environment, plan.episode("lid", 0), 120), make_actor(plan, None)).actions
    aside = actions[-1].values + np.array([-0.42, -0.25, 0, 0, 0, 0, 0, 0])
    actions += [Action(aside, "ee_pose")] * 90 + [Action(np.append(aside[:7], 1), "ee_pose")] * 50
    options = {"tasks": ["lid"], "count": 1, "max_steps": 260}
    folder = run(tmp_path / "run", benchmark="fallow", policy=lambda observation: actions, **options)
    found = branch(folder, "lid", 0, tmp_path / "out", step="auto", max_steps=700, **QUIET)
    assert 205 < found.run.manifest.origin.step < 220
    assert re.search(r"What happened next: .*dropped lid", found.finding)
    assert "only time" not in found.finding


@pytest.mark.parametrize("works", [range(0), range(1), range(38), range(101), [*range(10), *range(60, 77)]])
def test_the_search_finds_the_last_success(works):
    tried = []
    assert last_success(lambda step: tried.append(step) or step in works, 100) == max(works, default=None)
    assert len(tried) <= 13


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--step", "40"], "a number from 0 to 39"),
        (["--step", "-1"], "a number from 0 to 39"),
        (["--step", "2", "--seed", "1"], "has the scene of its origin"),
        (["--step", "2", "--policy-arg", "noise=loud"], "a number from 0 to 1"),
        (["--step", "2", "--policy-arg", "speed=1"], "takes only noise"),
    ],
)
def test_a_bad_request_names_its_fix_and_writes_nothing(arguments, advice, failed, tmp_path, capsys):
    assert run_trivet("branch", failed.path, "Carry", 0, tmp_path / "out", *arguments) == 2
    assert advice in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_record_that_does_not_repeat_is_not_branched_from(failed, tmp_path):
    series = failed.series("Carry", 0)
    series["state"][4, 0] += 1e-9
    failed.series_path("Carry", 0).write_bytes(encode_series(series))
    edit_json(failed.episode_path("Carry", 0), reseal=True, series_sha256=file_sha256(failed.series_path("Carry", 0)))
    with pytest.raises(trivet.TrivetError, match="does not reach step 6 here"):
        branch(failed, "Carry", 0, tmp_path / "out", step="6", policy=clumsy, **QUIET)


def test_a_policy_that_measures_from_where_the_robot_started_still_does(tmp_path):
    options = {"tasks": ["NavigateKitchen"], "count": 1, "max_steps": 30}
    backing = run(
        tmp_path / "run",
        benchmark="robocasa365",
        policy=lambda _: -0.6 * np.eye(12)[7],
        signature=ROBOCASA365.replace(cameras=()),
        **options,
    )
    from_mount = Proprioception(base_pose=ROBOCASA365.proprioception.base_pose.replace(frame=Frame.MOUNT))
    signature, policy = ROBOCASA365.replace(cameras=(), proprioception=from_mount), Recorder(12)
    branch(backing, "NavigateKitchen", 0, tmp_path / "out", step="20", policy=policy, signature=signature, **QUIET)
    assert policy.seen[0].state["base_pose"][0] < -0.1


def taken_over(benchmark, task, stages, **options):
    """For each stage, the events of the expert's taking over a few steps after it."""
    plan = make_plan(benchmark, tasks=[task], **options)
    episode, horizon = plan.episode(task, 0), plan.max_steps(task)
    with contextlib.closing(plan.open(task)) as environment:
        first = play(Rollout(environment, episode, horizon), make_actor(plan, None))
        for step in [event.step + 12 for event in first.evidence.events if event.subject in stages]:
            rollout = Rollout(environment, episode, horizon)
            rollout.replay(first.actions[:step])
            result = play(rollout, ExpertActor(plan.simulator, takes_over=True))
            assert result.succeeded, step
            yield [event.kind for event in result.evidence.events if event.step > step]


@pytest.mark.parametrize(
    ("benchmark", "task", "stage", "options"),
    [
        *(("fallow", task, "lifted", {}) for task in ("lid", "pan", "drawer", "pour")),
        ("fallow", "pour", "poured", {}),
        ("fallow", "oven", "closed_door", {}),
        ("robocasa365", "PickPlaceCounterToStove", "grasped", {}),
        ("robocasa365", "OpenDrawer", "moved", {}),
        pytest.param(
            "robocasa365",
            "PickPlaceCounterToStove",
            "grasped",
            {"sim": "robocasa", "robocasa_python": ROBOCASA_PYTHON},
            marks=ROBOCASA,
        ),
    ],
)
def test_an_expert_goes_on_from_where_things_stand_and_keeps_hold_of_what_is_carried(benchmark, task, stage, options):
    (events,) = taken_over(benchmark, task, [stage], **options)
    assert not {"grasped", "dropped"} & set(events)
