"""RoboCasa's real code, on placeholder assets. A scene takes seconds to build, so the tests share theirs."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import trivet
from benchmarks._episodes import CAMERAS, episode, expert_actions, images
from benchmarks._stock_robocasa import StockLoop
from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.reports.command_line import run_trivet
from tests.robocasa365 import geometry
from tests.robocasa365.official import driver
from trivet.about import PACKAGE_FOLDER
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Outcome
from trivet.contract.values import Action, Observation
from trivet.processes.child import ChildProcess
from trivet.robocasa365.official.child.patches import PATCHES
from trivet.robocasa365.official.process import child_environment
from trivet.robocasa365.official.simulator import OfficialSimulator
from trivet.runs.storage.folder import RunFolder

pytestmark = ROBOCASA

NAVIGATE = episode("NavigateKitchen", 0, seed=4)
SINK = episode("PickPlaceSinkToCounter")
"""Its plate moves 1.2 m if the counter's regions come in the other order."""


def modification_times():
    """Of folders too, which change when a file is made in them and removed again."""
    (packages,) = ROBOCASA_PYTHON.parents[1].glob("lib/python*/site-packages")
    paths = (path for name in ("robocasa", "robosuite") for path in (packages / name).rglob("*"))
    return {path: path.stat().st_mtime_ns for path in paths}


@pytest.fixture(scope="module", autouse=True)
def osmesa():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUJOCO_GL", "osmesa")
        patch.setenv("TRIVET_ROBOCASA_PYTHON", os.fspath(ROBOCASA_PYTHON))
        yield


@pytest.fixture(scope="module")
def stock(osmesa, gl):
    """By task, the stock wrapper's replies: that of the reset, then one for each `action`. Only some are `drawn`."""
    replies = {}
    with contextlib.closing(StockLoop(ROBOCASA_PYTHON, child_environment("osmesa"))) as loop:
        loop.make(NAVIGATE.task)
        for each, every in ((NAVIGATE, 16), (SINK, 80)):
            actions = driver.at_the_switch(expert_actions(gl, each))
            replies[each.task] = [loop.reset(each.task, each.derive_seed("scene")) | {"drawn": True}]
            for step, action in enumerate(actions, start=1):
                draw = step % every == 0 or step == len(actions)
                replies[each.task].append(loop.step(action, draw=draw) | {"action": action, "drawn": draw})
    return replies


def actions_in(replies):
    return [reply["action"].tolist() for reply in replies[1:]]


@pytest.fixture(scope="module")
def gl(osmesa):
    """With extra sensors, so that the comparison with the stock wrapper also shows that they change nothing."""
    options = SimulatorOptions(renderer="gl", extra_sensors=True)
    with contextlib.closing(OfficialSimulator().open(SINK.task, options)) as environment:
        yield environment


@pytest.fixture(scope="module")
def navigation(stock, tmp_path_factory):
    """A whole run, and whether it left the install as it was."""
    folder, before = tmp_path_factory.mktemp("official") / "run", modification_times()
    actions = json.dumps(actions_in(stock[NAVIGATE.task]))
    options = [
        "--sim",
        "robocasa",
        "--renderer",
        "raster",
        "--tasks",
        NAVIGATE.task,
        "--count",
        1,
        "--seed",
        NAVIGATE.seed,
    ]
    policy = ["--policy", f"{driver.__file__}:make", "--policy-arg", f"actions={actions}"]
    sensors = ["--record-images", "--sensors", "--extra-sensors"]
    assert run_trivet("run", "robocasa365-atomic-seen", folder, *options, *policy, *sensors) == 0
    return RunFolder(folder), modification_times() == before


def stock_images(reply):
    return np.array([reply[name] for name in CAMERAS])


# The other way round from the stock loop, and in another process, so an episode can owe nothing to either.
@pytest.mark.parametrize("episode", [SINK, NAVIGATE], ids=["sink", "navigate"])
def test_states_images_and_success_are_the_stock_wrappers(stock, gl, episode):
    replies = stock[episode.task]
    assert replies[-1]["success"]
    assert not np.array_equal(*[stock_images(reply) for reply in replies if reply["drawn"]][:2])
    gl.reset(episode)
    for step, reply in enumerate(replies):
        verdict = gl.step(Action(reply["action"])) if step else None
        observation = gl.observe(())
        assert (verdict and verdict.outcome) == (Outcome.SUCCESS if reply["success"] else None)
        assert observation.instruction == reply["instruction"]
        for name in ("ee_pose", "base_pose"):
            np.testing.assert_array_equal(observation.state[name], reply[name], strict=True)
        for name in ("joint_pos", "torso_pos"):
            np.testing.assert_array_equal(observation.state[name], reply[name].astype(np.float32), strict=True)
        # The frames in between are never drawn, as when a policy plays a chunk.
        if reply["drawn"]:
            # The wrist's colours come from the pass that gives its depth, and the others' from one without.
            gl.observe(["wrist_depth", "wrist"])
            np.testing.assert_array_equal(images(gl), stock_images(reply), strict=True)
        if step == 0:
            geometry.assert_at_the_grip(gl.observe(geometry.DEPTHS))
        if step == 0 and episode is SINK:
            # OpenGL takes a pixel's depth from one of its antialiasing samples, which is off its centre.
            assert geometry.is_on_the_floor(gl.observe(geometry.DEPTHS), within_m=0.004)
    np.testing.assert_array_equal(gl.evidence().series["qpos"], [reply["qpos"] for reply in replies])

    evidence = gl.evidence()
    assert (evidence.progress, evidence.measurements["disputed_steps"]) == (1.0, 0)
    if episode is SINK:
        happened = [event.subject if event.kind == "stage" else event.kind for event in evidence.events]
        assert sorted(happened) == ["grasped", "grasped", "placed", "reached", "released", "released"]
        assert evidence.series["contact_force_n"].max() > 10


def test_an_episode_records_its_scene_and_physics_that_diverges_is_a_simulator_failure(gl):
    gl.reset(SINK)
    evidence = gl.evidence()
    configuration, series = evidence.configuration, evidence.series
    assert {configuration["layout"], configuration["style"]} <= set(range(11, 61))
    assert configuration["objects"]["container"]["model"].startswith("objects/")
    assert configuration["objects"].keys() == evidence.initial_state["objects"].keys()

    # Pointed straight up, the wrist sees its own fingers and the sky, which has no depth.
    arm = np.isin(series["qpos"][0].astype(np.float32), gl.observe(()).state["joint_pos"])
    series["qpos"][0, arm] = [0, 0, 0, -0.1, 0, 3, 0]
    next(gl.film(series, "wrist", 16, 16, [0]))
    depth_m = gl.observe(["wrist_depth"]).sensors["wrist_depth"]
    assert depth_m.max() < 0.2 and 0.5 < np.mean(depth_m == 0) < 0.95

    series["qpos"][0, -7] = 1e11
    next(gl.film(series, "wrist", 16, 16, [0]))
    assert gl.step(Action(np.zeros(12))).outcome is Outcome.SIMULATOR_FAILURE


def test_culling_changes_no_pixel_in_any_direction_and_a_careless_margin_would():
    target = f"{Path(__file__).with_name('culling_trial.py')}:CullingTrial"
    with contextlib.closing(ChildProcess(ROBOCASA_PYTHON, target, environment=child_environment("osmesa"))) as child:
        for task, split, seed in [("TurnOffStove", "target", 5), ("OpenCabinet", "pretrain", 6)]:
            child.call("reset", task=task, split=split, seed=seed)
            assert child.call("differing_pixels", poses=3) == 0
        assert child.call("differing_pixels", poses=1, margin_m=-0.5) > 0


def test_a_policy_succeeds_through_its_actions_alone(stock, navigation):
    folder, _ = navigation
    (record,) = folder.episodes(NAVIGATE.task)
    assert (record.outcome, record.progress) == (Outcome.SUCCESS, 1.0)
    assert record.steps == len(stock[NAVIGATE.task]) - 1 > 10
    with av.open(folder.video_path(NAVIGATE.task, 0)) as video:
        frame = next(video.decode(video=0)).to_ndarray(format="rgb24")
    side = (len(frame) - 24) // 3
    for place, camera in enumerate(CAMERAS):
        pane = Image.fromarray(frame[place * side : (place + 1) * side, -side:]).resize((256, 256))
        assert np.abs(np.array(pane, int) - stock[NAVIGATE.task][0][camera]).mean() < 8
    assert "placeholder assets" in folder.report_path.read_text()


def test_raster_gives_the_same_episode_and_nearly_the_same_pixels(stock, navigation):
    folder, replies = navigation[0], stock[NAVIGATE.task]
    with np.load(folder.series_path(NAVIGATE.task, 0)) as series:
        np.testing.assert_array_equal(series["qpos"], [reply["qpos"] for reply in replies])
    for step, reply in enumerate(replies[:-1]):
        for camera in CAMERAS * reply["drawn"]:
            (path,) = folder.path.glob(f"images/**/{camera}_{step:05d}.png")
            assert 0 < np.abs(np.array(Image.open(path), int) - reply[camera]).mean() < 2.5


def test_rasters_recorded_depth_and_calibration_land_on_the_floor_and_at_the_grip(stock, navigation):
    (folder,) = navigation[0].path.glob("images/*/*")
    floors = 0
    for step, reply in enumerate(stock[NAVIGATE.task]):
        seen = Observation(
            state=reply,
            sensors={name: np.array(Image.open(folder / f"{name}_{step:05d}.png")) / 1000 for name in geometry.DEPTHS},
            cameras={name: json.loads((folder / f"{name}_{step:05d}.json").read_text()) for name in CAMERAS},
        )
        geometry.assert_at_the_grip(seen)  # robosuite's invisible marker is there, and must have no depth.
        floors += geometry.is_on_the_floor(seen, within_m=0.001)
    assert floors  # From some places no floor shows, and from others what is below its edge does.


def test_a_batch_gives_the_episode_of_one_at_a_time(stock, navigation, tmp_path):
    policy = driver.make(actions_in(stock[NAVIGATE.task]))
    options = {"sim": "robocasa", "renderer": "raster", "tasks": NAVIGATE.task, "count": 2, "seed": NAVIGATE.seed}
    options["max_steps"] = len(stock[NAVIGATE.task])
    run = trivet.evaluate("robocasa365", tmp_path, policy=policy, batch=2, videos="none", **options)
    assert run.episode(NAVIGATE.task, 0).final_hash == navigation[0].episode(NAVIGATE.task, 0).final_hash
    assert (run.receipt.episodes, run.receipt.timing.workers) == (2, 2)


def test_a_run_changes_nothing_in_the_install(navigation):
    _, untouched = navigation
    assert untouched


def test_the_manifest_says_what_ran(navigation):
    manifest = navigation[0].manifest
    details = manifest.simulator_details
    assert (manifest.simulator, manifest.renderer, manifest.privileged) == ("robocasa", "raster", False)
    assert (details["robocasa_version"], details["placeholder_assets"]) == ("1.0.0", True)
    assert len(details["robocasa_source_sha256"]) == len(manifest.assets["robocasa/objects/objaverse"]) == 64
    assert details["patches"] == {patch.__name__: patch.__doc__ for patch in PATCHES}
    assert any("raster renderer" in limit for limit in manifest.limits)


def test_the_docs_list_every_patch():
    page = (Path(__file__).parents[3] / "docs" / "benchmarks" / "official.md").read_text()
    assert [patch.__name__ for patch in PATCHES if f"`{patch.__name__}`" not in page] == []


def test_the_run_is_simulated_again(navigation, capsys):
    assert run_trivet("verify", navigation[0].path, "--resimulate", "--workers", 1) == 0
    assert "repeated to the same final state" in capsys.readouterr().out


def test_a_replay_shows_what_the_camera_saw(stock, navigation, tmp_path):
    view = ["--camera", "agentview_left", "--width", 256, "--height", 256, "--to", tmp_path / "left.mp4"]
    assert run_trivet("replay", navigation[0].path, NAVIGATE.task, 0, *view) == 0
    with av.open(tmp_path / "left.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24")[:256].astype(int) for frame in video.decode(video=0)]
    for frame, reply in zip(frames, stock[NAVIGATE.task], strict=True):
        assert not reply["drawn"] or np.abs(frame - reply["agentview_left"]).mean() < 6


def test_it_exports_as_demonstrations_with_their_stages(navigation, tmp_path):
    options = ["--to", tmp_path / "dataset", "--cameras", "wrist", "--workers", 1]
    assert run_trivet("export", "lerobot", navigation[0].path, *options) == 0
    rows = pd.read_parquet(tmp_path / "dataset/data/chunk-000/file-000.parquet")
    assert len(rows) == navigation[0].episode(NAVIGATE.task, 0).steps
    assert rows.filter(like="subtask").iloc[:, 0].nunique() > 1


def test_the_leaderboard_refuses_it(navigation, tmp_path, capsys):
    assert run_trivet("export", "leaderboard", navigation[0].path, "--to", tmp_path / "entry.json") == 1
    assert "ran on placeholder assets" in capsys.readouterr().err


def test_robosuites_compiled_code_is_made_again_when_it_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIVET_CACHE", str(tmp_path))
    script = f"""
import sys; sys.path.append({str(PACKAGE_FOLDER / "processes")!r})
import launcher; launcher.import_this_trivet()
import numpy as np
from robosuite.utils.transform_utils import quat2mat
from trivet.robocasa365.official.child.session import RobocasaSession
RobocasaSession()
print(quat2mat(np.array([0.0, 0, 0, 1])).trace())
"""
    for _ in range(2):
        output = subprocess.check_output([ROBOCASA_PYTHON, "-c", script], env=child_environment("disable"), text=True)
        assert output.split()[-1] == "3.0"
        files = [path for path in tmp_path.rglob("*") if path.is_file()]
        assert min(file.stat().st_size for file in files) > 50
        for file in files:
            os.truncate(file, 50)
