import contextlib
import dataclasses
import json

import gymnasium
import mujoco
import numpy as np
import pandas as pd
import pytest

import trivet
import trivet.gym
from tests.needs import OSMESA
from tests.reports.command_line import run_trivet
from tests.robocasa365.builtin.support import SIMULATOR, episode_id, started
from tests.robocasa365.geometry import CAMERAS, DEPTHS, assert_at_the_grip, is_on_the_floor, unprojected
from trivet import Camera, CameraCalibration, JointObservationSpec, Modality
from trivet.adapters.plan import plan
from trivet.catalog.registry import find_benchmark
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.errors import IncompatiblePolicyError, UsageError
from trivet.contract.values import Action
from trivet.render.pathtrace import renderer as pathtrace
from trivet.render.raster.renderer import RasterRenderer
from trivet.robocasa365.authoring import kitchen_benchmark
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robocasa365.contract import CONTRACT, EXTENDED_CONTRACT
from trivet.runs.planning import plan as planning
from trivet.signatures import ROBOCASA365

TASK = "NavigateKitchen"
MOVING = Action(np.array([0.3, 0.5, -0.2, 0.4, -0.3, 0.5, 0, -0.8, 0, 0.6, 1, 0]))
"""Every joint moves, so that a pose from another step would miss."""
WRIST_DEPTH = Camera(name="wrist_depth", shape=(256, 256), dtype="float32", modality=Modality.DEPTH)
CALIBRATED = Camera(name="wrist", shape=(256, 256, 3), calibration=CameraCalibration())


def reading(cameras=(), **state):
    return ROBOCASA365.replace(cameras=cameras, proprioception=ROBOCASA365.proprioception.replace(**state))


def moved(environment):
    for _ in range(6):
        environment.step(MOVING)
    return environment


@pytest.fixture(scope="module")
def extended():
    return moved(started(TASK, extra_sensors=True))


@pytest.mark.parametrize("renderer", ["raster", pytest.param("gl", marks=OSMESA), "pathtrace"])
def test_depth_lands_on_the_floor_at_the_grip_and_where_mujocos_rays_do(renderer, monkeypatch):
    # Its depth owes nothing to its light, which takes seconds to trace.
    monkeypatch.setattr(pathtrace.PathTracer, "_trace", lambda *_: np.ones((256, 256, 3), np.float32))
    monkeypatch.setattr(pathtrace, "_denoised", lambda radiance, guide: radiance)
    options = SimulatorOptions(renderer=renderer, extra_sensors=True)
    with contextlib.closing(SIMULATOR.open(TASK, options)) as environment:
        environment.reset(episode_id(TASK))
        seen = moved(environment).observe(DEPTHS)
    assert is_on_the_floor(seen, within_m=0.001)
    assert_at_the_grip(seen)

    model, data, shown = environment.episode.model, environment.episode.data, np.array([1, 1, 1, 0, 0, 0], np.uint8)
    for camera in CAMERAS:
        eye, misses = data.camera(camera).xpos, []
        for point in unprojected(seen.sensors[f"{camera}_depth"], seen.cameras[camera])[8::24, 8::24].reshape(-1, 3):
            distance = np.linalg.norm(point - eye)
            misses.append(mujoco.mj_ray(model, data, eye, (point - eye) / distance, shown, True, -1, None) - distance)
        assert np.quantile(np.abs(misses), 0.9) < 0.001


def test_the_observation_is_as_the_extended_contract_declares(extended):
    seen, data = extended.observe(CAMERAS + DEPTHS), extended.episode.data
    for camera in EXTENDED_CONTRACT.cameras:
        camera.validate_value(seen.sensors[camera.name])
        lens, given = camera.calibration.intrinsics, seen.cameras[camera.name.removesuffix("_depth")]
        np.testing.assert_allclose(given["intrinsics"], [lens.fx, lens.fy, lens.cx, lens.cy])
        assert given["captured_at"] == seen.time > 0
    assert seen.state.keys() == EXTENDED_CONTRACT.signature.proprioception.declared().keys()
    arm = [data.joint(f"joint{number}").qpos[0] for number in range(1, 8)]
    np.testing.assert_array_equal(seen.state["joint_pos"], np.float32(arm), strict=True)
    np.testing.assert_array_equal(seen.state["torso_pos"], np.float32(data.joint("torso").qpos), strict=True)
    # The base frame is on top of the torso, 0.7 m up when that is down.
    assert 0.02 < seen.state["torso_pos"][0] == pytest.approx(seen.state["base_pose"][2] - 0.7, abs=0.001)


def test_they_change_no_pixel_series_or_hash_and_are_absent_unless_asked_for():
    plain, other = moved(started(TASK)), moved(started(TASK, extra_sensors=True))
    seen, more = plain.observe(CAMERAS), other.observe(DEPTHS + CAMERAS)
    assert (set(seen.state), seen.cameras) == ({"ee_pose", "base_pose"}, {})
    np.testing.assert_equal(dict(seen.sensors), {name: more.sensors[name] for name in CAMERAS})
    np.testing.assert_equal(dataclasses.asdict(plain.evidence()), dataclasses.asdict(other.evidence()))


def test_a_run_draws_only_what_is_declared_and_is_recorded_resumed_verified_and_exported(tmp_path, monkeypatch, capsys):
    drawn, seen, render = [], [], RasterRenderer.render_all

    def noting(renderer, data, cameras, height, width, with_depth):
        drawn.extend((camera, camera in with_depth) for camera in cameras)
        return render(renderer, data, cameras, height, width, with_depth)

    def policy(observation):
        seen.append(observation)
        return MOVING.values

    monkeypatch.setattr(RasterRenderer, "render_all", noting)
    small = WRIST_DEPTH.replace(shape=(128, 128), calibration=CameraCalibration())
    signature = reading([ROBOCASA365.cameras[0], small], joint_pos=JointObservationSpec(dof=7))
    options = {"policy": policy, "policy_id": "a", "count": 1, "max_steps": 3, "videos": "none", "progress": False}
    run = trivet.evaluate("debug-robocasa365", tmp_path / "run", signature=signature, extra_sensors=True, **options)
    assert drawn == [("agentview_left", False), ("wrist", True)] * 3
    assert (seen[-1].sensors["wrist_depth"].shape, seen[-1].state["joint_pos"].shape) == ((128, 128), (7,))
    assert seen[-1].cameras["wrist_depth"]["intrinsics"][2] == 64
    assert run.manifest.extra_sensors and "could see more than" in run.report_path.read_text()

    assert run_trivet("verify", run.path, "--resimulate", "--workers", 1) == 0
    export = ["--to", tmp_path / "dataset", "--failures", "--workers", 1]
    assert run_trivet("export", "lerobot", run.path, *export) == 0
    names = json.loads((tmp_path / "dataset/meta/info.json").read_text())["features"]["observation.state"]["names"]
    states = np.stack(pd.read_parquet(tmp_path / "dataset/data")["observation.state"])
    joints = states[:, [name.startswith("joint_pos") for name in names]]
    np.testing.assert_array_equal(joints, [each.state["joint_pos"] for each in seen])

    options["signature"] = reading()
    trivet.evaluate("debug-robocasa365", tmp_path / "plain", **options)
    assert run_trivet("export", "lerobot", run.path, tmp_path / "plain", "--failures", "--to", tmp_path / "both") == 2
    assert "Only some of the runs had --extra-sensors" in capsys.readouterr().err
    with pytest.raises(UsageError, match="--extra-sensors was False, and is now True"):
        trivet.evaluate("debug-robocasa365", tmp_path / "plain", resume=True, extra_sensors=True, **options)


@pytest.mark.parametrize(
    ("signature", "fix"),
    [
        (reading([WRIST_DEPTH]), "give --extra-sensors, which"),
        (reading([CALIBRATED]), "give --extra-sensors, which"),
        (reading(joint_pos=JointObservationSpec(dof=7)), "give --extra-sensors, which"),
        (reading(torso_pos=JointObservationSpec(dof=1)), "give --extra-sensors, which"),
        (reading(joint_pos=JointObservationSpec(dof=8)), "give --extra-sensors, and declare dof=7"),
        (reading([WRIST_DEPTH.replace(name="d")]), "give --extra-sensors, and set source= to one of 'agentview_left_d"),
        (reading(joint_vel=JointObservationSpec(dof=7)), "remove it"),
        (reading([Camera(name="top", shape=(8, 8, 3))]), "set source="),
    ],
)
def test_a_refusal_names_the_flag_only_where_it_helps(signature, fix, tmp_path, monkeypatch):
    monkeypatch.setattr(type(SIMULATOR), "open", lambda *_: pytest.fail("simulated"))
    with pytest.raises(IncompatiblePolicyError, match=f"Fix: {fix}"):
        trivet.evaluate("debug-robocasa365", tmp_path, policy=print, signature=signature, progress=False)
    assert bool(plan(signature, EXTENDED_CONTRACT).findings.mismatches) != fix.endswith("which")


def test_a_benchmark_or_simulator_without_them_refuses_the_flag(monkeypatch, capsys):
    assert run_trivet("check", "fallow", "--extra-sensors") == 2
    assert "fallow has no sensors beyond its contract" in capsys.readouterr().err

    unaware = dataclasses.replace(SIMULATOR, name="theirs", has_extra_sensors=False)
    benchmark = dataclasses.replace(find_benchmark("robocasa365"), simulators=(unaware,))
    monkeypatch.setattr(planning, "find_benchmark", lambda name: benchmark)
    with pytest.raises(UsageError, match=r"The theirs simulator .* --extra-sensors"):
        planning.make_plan("robocasa365", extra_sensors=True)


def test_a_users_own_kitchen_benchmark_has_them(monkeypatch):
    monkeypatch.setattr(planning, "find_benchmark", lambda name: kitchen_benchmark(name, "", {TASKS[TASK]: 10}))
    assert planning.make_plan("chores").benchmark.contract is CONTRACT
    assert planning.make_plan("chores", extra_sensors=True).benchmark.contract is EXTENDED_CONTRACT


def test_the_list_shows_what_the_flag_adds(capsys):
    assert run_trivet("list", "debug-robocasa365") == 0
    standard, extra = capsys.readouterr().out.split("Observation, with --extra-sensors")
    for word in ("joint_pos", "torso_pos", "wrist_depth", "calibrated"):
        assert word in extra.partition("\n\n")[0] and word not in standard
    assert run_trivet("list", "fallow") == 0
    assert "--extra-sensors" not in capsys.readouterr().out


def test_gymnasium_offers_them():
    with gymnasium.make(f"trivet/{TASK}-v0", extra_sensors=True, cameras=["wrist_depth"]) as environment:
        observation, info = environment.reset(seed=0)
    assert observation in environment.observation_space
    assert set(observation) == {"ee_pose", "base_pose", "joint_pos", "torso_pos", "wrist_depth"}
    assert set(info["cameras"]) == {"wrist"}
    with pytest.raises(UsageError, match="extra_sensors=True"):
        gymnasium.make(f"trivet/{TASK}-v0", cameras=["wrist_depth"])
