import json
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

import trivet
from tests.reports.command_line import run_trivet
from tests.toy.install import toy_installed
from trivet.contract.errors import TrivetError, UsageError
from trivet.integrations.lerobot import dataset
from trivet.integrations.lerobot.export import export_lerobot
from trivet.integrations.lerobot.features import features
from trivet.robocasa365.contract import CONTRACT

CAMERA = "observation.images.top"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The horizon is too short for some of the episodes."""
    with toy_installed():
        yield trivet.evaluate("toy", tmp_path_factory.mktemp("run"), max_steps=12, workers=1, videos="none")


def read_frames(root, info, episode):
    """An episode's rows and images, found the way that LeRobot finds them."""
    data, video = (
        {key: episode[f"{under}/{key}"] for key in ("chunk_index", "file_index")}
        for under in ("data", f"videos/{CAMERA}")
    )
    rows = pd.read_parquet(root / info["data_path"].format(**data)).set_index("index")
    rows = rows.loc[range(episode["dataset_from_index"], episode["dataset_to_index"])]
    with av.open(root / info["video_path"].format(video_key=CAMERA, **video)) as container:
        by_time = {round(frame.time, 4): frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)}
    start = episode[f"videos/{CAMERA}/from_timestamp"]
    return rows, [by_time[round(start + float(time), 4)] for time in rows["timestamp"]]


@pytest.mark.parametrize("megabytes", [100, 0.004], ids=["one file", "several chunks"])
def test_each_frame_pairs_an_action_with_what_was_seen_before_it(run, tmp_path, monkeypatch, megabytes):
    # A brightness survives compression, so a frame that is one step late would be seen.
    monkeypatch.setattr("trivet_toy.draw", lambda hand, *_: np.full((32, 32, 3), 255 * hand[0], np.uint8))
    for name, value in {"DATA_FILE_MB": megabytes, "VIDEO_FILE_MB": megabytes, "FILES_PER_CHUNK": 2}.items():
        monkeypatch.setattr(dataset, name, value)
    export_lerobot([run.path], tmp_path, failures=True, workers=1)
    assert (tmp_path / "videos" / CAMERA / "chunk-001").exists() == (megabytes < 1)
    info = json.loads((tmp_path / "meta/info.json").read_text())
    instructions = pd.read_parquet(tmp_path / "meta/tasks.parquet")
    episodes = pd.read_parquet(tmp_path / "meta/episodes/chunk-000/file-000.parquet").to_dict("records")
    for episode, record in zip(episodes, run.episodes(), strict=True):
        rows, images = read_frames(tmp_path, info, episode)
        series = run.series(record.task, record.index)
        before = series["state"][:-1]
        assert np.stack(rows["action"]) == pytest.approx(series["actions"], abs=1e-6)
        assert np.stack(rows["observation.state"])[:, :3] == pytest.approx(before[:, :3], abs=1e-6)
        assert rows["next.reward"].sum() == record.succeeded
        assert set(instructions.index[rows["task_index"]]) == {record.instruction}
        assert np.mean(images, axis=(1, 2, 3)) == pytest.approx(255 * before[:, 0], abs=3)

    hands = np.concatenate([run.series(each.task, each.index)["state"][:-1, 0] for each in run.episodes()])
    actions = np.concatenate([run.series(each.task, each.index)["actions"] for each in run.episodes()])
    stats = json.loads((tmp_path / "meta/stats.json").read_text())
    assert stats["action"]["std"] == pytest.approx(actions.std(axis=0), abs=1e-6)
    assert stats["action"]["count"] == [info["total_frames"]] == [len(actions)]
    assert np.array(stats[CAMERA]["mean"]) == pytest.approx(np.full((3, 1, 1), hands.mean()), abs=0.02)


def test_two_workers_write_the_same_dataset_of_successes_as_one(run, tmp_path):
    assert 0 < run.receipt.successes < 6
    for workers in ("1", "2"):
        export = "export", "lerobot", run.path, "--to", tmp_path / workers, "--workers", workers
        printed = subprocess.check_output([sys.executable, "-m", "trivet", *export], text=True)
        assert f"Episodes: {run.receipt.successes}." in printed
    one, two = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*.*") if path.is_file()}
        for root in tmp_path.iterdir()
    )
    assert one == two


def test_a_replay_that_differs_from_the_record_leaves_nothing(run, tmp_path, monkeypatch):
    monkeypatch.setattr("trivet_toy.STEP_METRES", 0.04)
    with pytest.raises(TrivetError, match="does not end here as it was recorded"):
        export_lerobot([run.path], tmp_path / "dataset", workers=1)
    assert not list(tmp_path.iterdir())


def test_requests_that_cannot_be_met_are_refused(run, tmp_path):
    with pytest.raises(UsageError, match="new or empty"):
        export_lerobot([run.path], run.path)
    failed = trivet.evaluate("toy", tmp_path / "zero", policy=lambda _: np.zeros(7), count=1, videos="none")
    with pytest.raises(UsageError, match="add --failures"):
        export_lerobot([failed.path], tmp_path / "dataset")


def test_only_the_chosen_cameras_are_exported(tmp_path, capsys):
    run = trivet.evaluate("debug-robocasa365", tmp_path / "run", count=1, max_steps=2, workers=1, videos="none")
    export = "export", "lerobot", run.path, "--to", tmp_path / "dataset", "--failures", "--workers", 1, "--cameras"
    assert run_trivet(*export, "wirst") == 2
    assert "Did you mean 'wrist'?" in capsys.readouterr().err
    assert run_trivet(*export, "wrist") == 0
    assert [path.name for path in (tmp_path / "dataset/videos").iterdir()] == ["observation.images.wrist"]
    listed = json.loads((tmp_path / "dataset/meta/info.json").read_text())["features"]
    assert [name for name in listed if "images" in name] == ["observation.images.wrist"]


def test_robocasas_columns_are_named_in_their_order():
    found = features(CONTRACT, CONTRACT.embodiments[0])
    assert found["action"]["names"][5:] == [
        "ee.rz",
        "ee.gripper",
        *(f"mobile_base.{n}" for n in range(3)),
        "torso.0",
        "mode",
    ]
    assert found["observation.state"]["names"][6:10] == [
        "ee_pose.qw",
        "ee_pose.gripper0",
        "ee_pose.gripper1",
        "base_pose.x",
    ]
