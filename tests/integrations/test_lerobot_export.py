import json
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

import trivet
from tests.adapters.support import whole_body
from tests.reports.command_line import run_trivet
from tests.toy.install import toy_installed
from trivet import Camera, DeltaOrigin, Frame, ImageLayout, Prompt, RotationFormat
from trivet.contract.errors import TrivetError, UsageError
from trivet.integrations.lerobot import dataset
from trivet.integrations.lerobot.export import export_lerobot
from trivet.integrations.lerobot.features import features
from trivet.policies.lerobot.form import Conventions, dataset_form
from trivet.policies.signatures import choose_signature
from trivet.robocasa365.contract import CONTRACT
from trivet.signatures import ROBOCASA365, ROBOCASA365_DATASET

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
        done = [event.step for event in record.events if event.kind == "stage"]
        stages = ["reached", "grasped", "placed", "released"][: 4 if record.task == "Carry" else 1]
        assert list(rows["subtask"]) == [stages[sum(step <= frame for step in done)] for frame in range(len(rows))]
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
    found = features(dataset_form(CONTRACT.signature), 20)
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


@pytest.fixture(scope="module")
def kitchen_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kitchen")
    return trivet.evaluate("robocasa365", folder, tasks="TurnOnElectricKettle", count=1, workers=1, videos="none")


def exported(run, to, **options):
    export_lerobot([run.path], to, workers=1, **options)
    table = pd.read_parquet(to / "data/chunk-000/file-000.parquet")
    return np.stack(table["observation.state"]), np.stack(table["action"])


def test_by_default_the_hands_quaternion_keeps_its_sign(tmp_path):
    task = "PickPlaceToasterToCounter"  # The hand points straight down, where the recorded sign flips.
    run = trivet.evaluate("robocasa365", tmp_path / "run", tasks=task, count=1, workers=1, videos="none")
    recorded = run.series(task, 0)["ee_pose"][:-1, 3:7]
    assert ((recorded[1:] * recorded[:-1]).sum(axis=1) < 0).any()
    quaternions = exported(run, tmp_path / "dataset", cameras=[])[0][:, 3:7]
    assert ((quaternions[1:] * quaternions[:-1]).sum(axis=1) > 0.99).all()
    assert abs((quaternions * recorded).sum(axis=1)) == pytest.approx(1, abs=1e-5)
    assert quaternions[0, 0] > 0


def test_an_export_takes_robocasas_order_and_any_image_size_and_says_so(kitchen_run, tmp_path):
    camera = Camera(name="a/b", source="wrist", shape=(2, 3, 24, 32), layout=ImageLayout.CHW, dtype="float32")
    signature = ROBOCASA365_DATASET.replace(cameras=[camera], chunk_size=8, prompt=Prompt.TASK_NAME)
    states, actions = exported(kitchen_run, tmp_path, signature=signature)
    series = kitchen_run.series("TurnOnElectricKettle", 0)
    assert states == pytest.approx(np.c_[series["base_pose"], series["ee_pose"]][:-1], abs=1e-6)
    own = series["actions"]
    assert actions == pytest.approx(np.c_[own[:, 7:11], np.where(own[:, 11] > 0.5, 1, -1), own[:, :7]], abs=1e-5)
    with av.open(tmp_path / "videos/observation.images.a_b/chunk-000/file-000.mp4") as video:
        assert next(video.decode(video=0)).to_ndarray(format="rgb24").shape == (24, 32, 3)
    assert list(pd.read_parquet(tmp_path / "meta/tasks.parquet").index) == ["TurnOnElectricKettle"]
    assert json.loads((tmp_path / "meta/info.json").read_text())["features"]["action"]["names"][4] == "mode"
    carried = Conventions.among(json.loads((tmp_path / "meta/stats.json").read_text())).signature
    assert carried == dataset_form(signature) == choose_signature(str(tmp_path / "meta/signature.json")).signature


def test_exported_absolute_poses_solve_the_task_when_a_policy_returns_them(kitchen_run, tmp_path):
    space = whole_body(delta=False, frame=Frame.WORLD, rotation=RotationFormat.ROTATION_6D)
    signature = ROBOCASA365.replace(action_space=space, cameras=())
    actions = exported(kitchen_run, tmp_path / "dataset", signature=signature)[1]

    def policy(observation):
        return actions[min(round(observation.time / 0.05), len(actions) - 1)]

    options = {"tasks": "TurnOnElectricKettle", "count": 1, "videos": "none", "max_steps": len(actions) + 5}
    assert trivet.evaluate(
        "robocasa365", tmp_path / "run", policy=policy, signature=signature, **options
    ).receipt.successes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"action_space": whole_body(delta_origin=DeltaOrigin.CHUNK_START)}, "CHUNK_START"),
        ({"cameras": [Camera(name="wrist", shape=(33, 32, 3))]}, "even height"),
        ({"cameras": [Camera(name="front", shape=(32, 32, 3))]}, "no camera named 'front'"),
        ({"adapters": ["Mine"]}, "works only one way"),
    ],
)
def test_a_signature_that_no_dataset_can_hold_is_refused(kitchen_run, tmp_path, changes, cause):
    with pytest.raises(UsageError, match=cause):
        export_lerobot([kitchen_run.path], tmp_path / "dataset", signature=ROBOCASA365.replace(**changes))
    assert not list(tmp_path.iterdir())


def test_merged_exports_with_different_signatures_are_refused():
    names = [Conventions(signature=each).as_name() for each in (ROBOCASA365, ROBOCASA365_DATASET)]
    with pytest.raises(UsageError, match="different signatures"):
        Conventions.among(names)
    with pytest.raises(UsageError, match="damaged"):
        Conventions.among([names[0][:-40]])
