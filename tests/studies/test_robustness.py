import json
import shutil
from pathlib import Path

import pytest

import trivet
from tests.reports.command_line import run_trivet
from tests.runs.support import FAULTY, SEEING
from tests.studies.support import FROM_CHECKPOINT, episode_files, live_policy, rows_of, save_checkpoints
from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.replay.verification import verify

pytestmark = pytest.mark.usefixtures("quick_toy")


def robustness(out="study", **options):
    usual = {"policy": SEEING, "count": 10, "videos": "none", "progress": False}
    return trivet.robustness("toy", out, **usual | options)


def test_it_finds_the_weakness_and_clears_the_scene_with_the_expert(capsys):
    study = robustness(levels="1,3", factors="light, camera,robot-start", progress=True, videos="some")
    assert capsys.readouterr().err.startswith(
        "The policy will play 120 episodes in 7 runs, with 10 of each task, and the expert 40 in 3."
    )
    assert study.answer == (
        "The policy succeeds in 100.0% of plain episodes, and 1 of 3 factors harms it: the worst is camera, which "
        "costs 100 points at level 3."
    )
    rows, record = rows_of(study), json.loads(study.record_path.read_text())
    assert [each["factor"] for each in record["findings"]["factors"] if each["harmful"]] == ["camera"]
    assert record["findings"]["factors"][0]["factor"] == "camera"
    assert {"run", "varied", "episodes", "successes", "difference", "interval"} <= record["rows"][1].keys()
    assert rows["camera-3"].varied == {"factor": "camera", "level": 3}
    assert (rows["camera-3"].difference, rows["camera-3"].expert_rate, rows["light-3"].difference) == (-1, 1, 0)
    alone = trivet.compare(study.run("plain"), study.run("camera-3"))
    assert alone.interval[1] < rows["camera-3"].interval[1] < 0
    assert "--perturb: none and camera:3" in alone.notes[0]

    assert rows["robot_start-3"].episodes == rows["expert-robot_start-3"].episodes == 10
    assert "robot_start applies to 1 of the 2 tasks" in study.report_path.read_text()
    plain, moved = (study.run(name).episode("Carry", 0) for name in ("plain", "robot_start-1"))
    assert plain.start_hash == plain.base_hash == moved.base_hash != moved.start_hash
    assert verify(study.run("robot_start-3"), resimulate=True, workers=1).problems == []
    assert all(study.run(name).video_path("Reach", 0).exists() for name in ("plain", "camera-3"))
    assert study.to_frame().set_index("run").loc["camera-3", ["factor", "level", "successes"]].tolist() == [
        "camera",
        3,
        0,
    ]


def test_a_scene_that_defeats_the_expert_is_pointed_out():
    study = robustness(factors="robot_start", levels=1, max_steps=12)
    assert rows_of(study)["robot_start-1"].expert_rate < 0.9
    assert "The expert solves under 90% of plain" in study.report_path.read_text()


def test_latency_needs_nothing_of_a_simulator_and_has_an_expert_run_of_its_own():
    study = robustness(factors="latency", levels=2, count=1, tasks="Reach")
    prompt, late = (study.run(name).series("Reach", 0)["actions"] for name in ("plain", "latency-2"))
    assert not late[:2].any()
    assert (late[2] == prompt[0]).all()
    assert "expert-latency-2" in rows_of(study)


def test_a_study_that_was_stopped_is_no_result_until_it_is_resumed(monkeypatch):
    monkeypatch.setenv("TOY_COUNTER", "counter")
    monkeypatch.setenv("TOY_FAULT", "interrupt")
    options = {"policy": FAULTY, "policy_args": {"at": 25}, "factors": "camera", "levels": "2,3"}
    with pytest.raises(KeyboardInterrupt) as stopped:
        robustness(**options)
    assert "--resume" in stopped.value.__notes__[-1]
    record = json.loads(Path("study/study.json").read_text())
    assert (record["complete"], record["answer"]) == (
        False,
        "Not a result yet: the study has finished 1 of its 4 runs.",
    )
    assert (record["rows"][1]["episodes"], record["rows"][1]["success_rate"], record["rows"][1]["difference"]) == (
        5,
        None,
        None,
    )

    monkeypatch.delenv("TOY_FAULT")
    with pytest.raises(UsageError, match="add --resume"):
        robustness(**options)
    with pytest.raises(UsageError, match="--seed changed"):
        robustness(**options, resume=True, seed=1)
    resumed = robustness(**options, resume=True)
    assert resumed.rows == robustness("whole", **options).rows

    before = episode_files(resumed)
    widened = robustness(**options | {"factors": "light", "levels": 1}, resume=True)
    assert before.items() <= episode_files(widened).items()
    assert list(rows_of(widened)) == ["plain", "light-1", "camera-2", "camera-3", "expert-plain"]


@pytest.mark.parametrize("levels", ["1", "1,2"])
def test_a_checkpoint_that_was_overwritten_is_not_mixed_in_or_passed_off_as_played(levels):
    save_checkpoints(latest=1.0)
    options = {
        "policy": FROM_CHECKPOINT,
        "policy_args": {"checkpoint": "ckpt/latest.pt"},
        "factors": "light",
        "count": 1,
    }
    before = episode_files(study := robustness(**options, levels=1))
    save_checkpoints(latest=0.5)
    with pytest.raises(UsageError, match=r"since plain was played:\n.*latest\.pt"):
        robustness(**options, levels=levels, resume=True)
    assert episode_files(study) == before


def test_a_checkpoint_that_is_overwritten_between_two_runs_stops_the_study(monkeypatch):
    save_checkpoints(latest=1.0)
    monkeypatch.setattr("trivet.workflows.evaluation.write_run_report", lambda folder: save_checkpoints(latest=0.5))
    with pytest.raises(UsageError, match=r"since plain was played:\n.*latest\.pt"):
        robustness(policy=FROM_CHECKPOINT, policy_args={"checkpoint": "ckpt/latest.pt"}, count=1)
    assert not Path("study/light-1/episodes").exists()


def test_a_live_policy_is_studied_but_resumed_only_on_the_users_word():
    options = {"policy": live_policy(), "factors": "camera", "levels": 3}
    assert "1 of 1 factor harms it" in robustness(**options).answer
    with pytest.raises(UsageError, match="--policy-id"):
        robustness(**options, resume=True)
    assert (
        robustness("named", **options, policy_id="v1").rows
        == robustness("named", **options, policy_id="v1", resume=True).rows
    )


def test_a_policy_that_cannot_be_loaded_leaves_a_folder_that_the_mended_command_can_use():
    with pytest.raises(FileNotFoundError):
        robustness(policy=FROM_CHECKPOINT, policy_args={"checkpoint": "absent.pt"})
    assert robustness(factors="light", levels=1, count=1).record.complete


def test_a_run_that_was_swapped_or_edited_is_noticed(capsys):
    study = robustness(factors="light,camera", levels=3, count=1)
    episode = study.run("camera-3").episode_path("Reach", 0)
    episode.write_text(episode.read_text().replace("policy_failure", "success"))
    assert run_trivet("report", "study", "--to", "edited.json") == 0
    assert json.loads(Path("edited.json").read_text())["answer"].startswith("Not a result: the episodes of camera-3")
    shutil.rmtree("study/camera-3")
    shutil.copytree("study/light-3", "study/camera-3")
    assert run_trivet("report", "study") == 1
    assert "camera-3 is not the run that study.json names" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": "lite"}, "Did you mean 'light'"),
        ({"factors": "textures"}, "no factor textures for Reach, Carry. It has: light, camera, robot_start, latency"),
        ({"factors": ""}, "names no factor"),
        ({"levels": "1,4"}, "--levels takes"),
        ({"perturb": "light:1"}, "--perturb does not apply"),
        ({"out": "."}, "is not empty, and is not a study"),
    ],
)
def test_a_bad_request_writes_nothing(options, message):
    Path("notes.txt").write_text("mine")
    with pytest.raises(TrivetError, match=message):
        robustness(**options)
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]


def test_the_command_counts_beforehand_and_prints_its_answer(capsys):
    assert run_trivet("robustness", "robocasa365", "study", "--policy", "zero", "--dry-run") == 0
    assert "5,316 episodes in 37 runs, with 3 of each task" in capsys.readouterr().out
    assert not Path("study").exists()
    assert run_trivet("robustness", "toy", "study", "--factors", "light", "--levels", "1", "--videos", "none") == 0
    assert "no factor is shown to harm it, though a drop of 46 points" in capsys.readouterr().out
    assert run_trivet("verify", "study") == 2
    assert "is a study" in capsys.readouterr().err
