"""With the real libraries. W&B is offline, so that nothing leaves the machine."""

import io
import json
import struct
from pathlib import Path

import pytest
import wandb
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from wandb.proto.wandb_internal_pb2 import Record

import trivet
from tests.runs.support import FAULTY
from tests.studies.support import FROM_CHECKPOINT, save_checkpoints, sweep
from trivet.contract.errors import UsageError

pytestmark = pytest.mark.usefixtures("quick_toy")
SECRET = "sk-abcdefghijklmnopqrstuvwx1234"


@pytest.fixture
def offline_wandb(monkeypatch, tmp_path):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "home"))
    yield
    wandb.teardown()


def board(folder):
    events = EventAccumulator(str(folder))
    events.Reload()
    return events


def points(folder, tag):
    return [(each.step, round(each.value, 4)) for each in board(folder).Scalars(tag)]


def wandb_records(file):
    """It is in LevelDB's log format: blocks of 32 KiB, in which a record may be cut into pieces."""
    data, at, pieces = file.read_bytes(), 7, b""
    while at < len(data):
        if (left := -at % 32768) and left < 7:
            at += left
        _, length, kind = struct.unpack_from("<IHB", data, at)
        pieces, at = pieces + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            yield Record.FromString(pieces)
            pieces = b""


def wandb_history(folder):
    files = sorted(Path(folder).glob("wandb/offline-run-*/*.wandb"), key=lambda file: file.stat().st_mtime)
    records = [record for file in files for record in wandb_records(file)]
    history = [
        {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    return history, records


def evaluate(**options):
    save_checkpoints(step_700=0.6)
    arguments = {"checkpoint": "ckpt/step_700.pt", "api_key": SECRET}
    return trivet.evaluate(
        "toy", "run", **{"policy": FROM_CHECKPOINT, "policy_args": arguments, "progress": False} | options
    )


def test_tensorboard_gets_the_score_its_interval_and_videos_at_the_checkpoints_step_once():
    receipt = evaluate(track="tensorboard").receipt
    evaluate(track="tensorboard", resume=True)
    assert points("run/tensorboard", "toy/success_rate") == [(700, round(receipt.successes / 6, 4))]
    assert points("run/tensorboard", "toy/wilson95_high") == [(700, round(receipt.wilson95[1], 4))]
    assert points("run/tensorboard", "toy-tasks/Carry") == [(700, round(receipt.tasks["Carry"].successes / 3, 4))]
    (video,) = board("run/tensorboard").Images("toy-videos/Carry-success")
    assert Image.open(io.BytesIO(video.encoded_image_string)).n_frames > 3


def test_a_resumed_sweep_continues_its_curve():
    save_checkpoints(step_10=0.0, step_30=1.0)
    sweep(count=1, track="tensorboard", track_to=Path("logs"))
    save_checkpoints(step_20=0.0, step_40=0.0)
    sweep(count=1, track="tensorboard", track_to=Path("logs"), resume=True)
    shown = []
    for step, value in points("logs", "toy/success_rate"):  # As TensorBoard's server keeps them.
        shown = [point for point in shown if point[0] < step] + [(step, value)]
    assert shown == [(10, 0), (20, 0), (30, 1), (40, 0)]
    assert points("logs", "toy-confirmed/success_rate") == [(30, 1)]


def test_an_interrupted_run_goes_on_in_the_same_wandb_run(offline_wandb, monkeypatch):
    monkeypatch.setenv("TOY_COUNTER", "counter")
    monkeypatch.setenv("TOY_FAULT", "interrupt")
    options = {"policy": FAULTY, "policy_args": {"at": 2, "times": 1}, "track": "wandb", "track_step": 5}
    with pytest.raises(KeyboardInterrupt):
        evaluate(**options)
    evaluate(**options, resume=True)
    history, records = wandb_history("run")
    assert len({record.run.run_id for record in records if record.HasField("run")}) == 1
    assert [row["trivet/episodes"] for row in history if "toy-progress/run" in row] == [2, 6]
    (scores,) = [row for row in history if "toy/success_rate" in row]
    assert (scores["trivet/step"], scores["toy/success_rate"], scores["toy/wilson95_high"]) == (5, 1, 1)
    assert {each.metric.step_metric for each in records if each.metric.name == "toy/success_rate"} == {"trivet/step"}
    assert list(Path("run").glob("wandb/offline-run-*/files/media/videos/**/*.mp4"))


def test_wandb_is_not_told_the_command_line(offline_wandb, monkeypatch):
    monkeypatch.setattr("sys.argv", ["trivet", "--policy-arg", f"api_key={SECRET}"])
    evaluate(track="wandb", videos="none")
    sent = [
        path for path in Path("run").glob("wandb/offline-run-*/**/*") if path.is_file() and "logs" not in path.parts
    ]
    assert sent
    assert not [path for path in sent if SECRET.encode() in path.read_bytes()]


def test_a_training_loops_own_wandb_run_is_joined_and_left_open(offline_wandb):
    quiet = wandb.Settings(x_disable_meta=True, x_disable_stats=True, x_disable_machine_info=True, console="off")
    with wandb.init(dir=".", settings=quiet) as training:
        training.log({"loss": 1.0}, step=900)
        evaluate(track="wandb", videos="none")
        training.log({"loss": 0.5}, step=901)
        for step in (1, 2):  # With nothing of the loop's between them.
            trivet.evaluate("toy", f"later-{step}", policy="zero", count=1, track="wandb", track_step=step)
    history, _ = wandb_history(".")
    assert [row["loss"] for row in history if "loss" in row] == [1.0, 0.5]
    assert [row["trivet/step"] for row in history if "toy/success_rate" in row] == [700, 1, 2]


@pytest.mark.parametrize("broken", ["__init__", "write", "close"])
def test_a_trackers_failure_costs_no_episode_and_a_resume_makes_it_good(broken, monkeypatch, caplog):
    def fail(*arguments):
        raise OSError(f"no room for {SECRET}")

    with monkeypatch.context() as patch:
        patch.setattr("trivet.workflows.tracking._PROGRESS_EVERY_SECONDS", 0)
        patch.setattr(f"trivet.integrations.trackers.tensorboard.TensorBoardLog.{broken}", fail)
        run = evaluate(track="tensorboard", videos="none")
    assert (run.receipt.status, run.receipt.episodes, run.receipt.retries) == ("complete", 6, ())
    assert caplog.text.count("Logging to tensorboard failed") == 1
    assert SECRET not in caplog.text
    evaluate(track="tensorboard", videos="none", resume=True)
    assert points("run/tensorboard", "toy/success_rate")[-1][0] == 700


def test_a_tracker_that_is_not_installed_is_named_before_any_episode(monkeypatch):
    monkeypatch.setitem(trivet.workflows.tracking._MODULES, "wandb", "absent_module")
    with pytest.raises(UsageError, match=r"pip install .?trivet\[wandb\]"):
        evaluate(track="wandb")
    assert not Path("run").exists()
