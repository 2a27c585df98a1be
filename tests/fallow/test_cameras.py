import io
import json

import mujoco
import numpy as np
import PIL.Image
import pytest

from tests import needs
from tests.fallow.support import EXAMPLE, episode, play, solved, started
from trivet.contract.perturbations import Perturbations
from trivet.fallow import Session
from trivet.fallow.actions import parse_action
from trivet.fallow.contract import CONTRACT
from trivet.fallow.sensors import noise
from trivet.fallow.sensors.cameras import CameraStream
from trivet.fallow.sensors.state_renderer import SceneState

SENSORS = [camera.name for camera in CONTRACT.cameras]
MOVE = parse_action(EXAMPLE)


def watch(environment, steps, cameras=SENSORS):
    return [environment.step(MOVE) or environment.observe(cameras) for _ in range(steps)]


def depth_errors_m(environment, observation, camera):
    """Of back-projected pixels, against MuJoCo's own ray casting in the scene as it was at the capture."""
    model, calibration = environment.world.model, observation.cameras[camera]
    data = mujoco.MjData(model)
    data.qpos[:] = environment.evidence().series["qpos"][round(calibration["captured_at"] / 0.05)]
    mujoco.mj_kinematics(model, data)
    (fx, fy, cx, cy), pose = calibration["intrinsics"], calibration["world_from_camera"]
    depth, errors, visible = observation.sensors[f"{camera}_depth"], [], np.array([1, 1, 1, 0, 0, 0], np.uint8)
    for row, column in np.argwhere(depth > 0)[::131]:
        ray = pose[:3, :3] @ [(column + 0.5 - cx) / fx, (row + 0.5 - cy) / fy, 1]
        hit = mujoco.mj_ray(model, data, pose[:3, 3] + 0.02 * ray, ray, visible, True, -1, np.zeros(1, np.int32))
        errors.append(depth[row, column] - (hit + 0.02))
    return np.array(errors)


def test_frames_are_captured_at_10_hz_and_arrive_at_the_first_step_after_80_ms():
    with Session(None, "lid") as session:
        observations = [session.reset(0, "development"), *(session.step(EXAMPLE)[0] for _ in range(7))]
    assert [(each.sensors, each.cameras) for each in observations[:2]] == [({}, {})] * 2
    for camera in ("fixed", "wrist"):
        assert [each.cameras[camera]["captured_at"] for each in observations[2:]] == [0, 0, 0.1, 0.1, 0.2, 0.2]
        assert np.array_equal(observations[2].sensors[camera], observations[3].sensors[camera])
        assert not np.array_equal(observations[3].sensors[camera], observations[4].sensors[camera])


def test_an_observation_matches_the_contract():
    observation = watch(started("lid"), 2)[-1]
    assert {name: (image.shape, image.dtype.name) for name, image in observation.sensors.items()} == {
        "fixed": ((240, 320, 3), "uint8"),
        "wrist": ((240, 320, 3), "uint8"),
        "fixed_depth": ((240, 320), "float32"),
        "wrist_depth": ((240, 320), "float32"),
    }
    for camera in CONTRACT.cameras[::2]:
        declared, calibration = camera.calibration.intrinsics, observation.cameras[camera.name]
        assert set(calibration) == {"intrinsics", "world_from_camera", "captured_at"}
        assert calibration["intrinsics"] == pytest.approx([declared.fx, declared.fy, declared.cx, declared.cy])
        assert np.linalg.det(calibration["world_from_camera"]) == pytest.approx(1)
    right, down, forward = observation.cameras["fixed"]["world_from_camera"][:3, :3].T
    assert (right[2], down[2] < 0, forward[2] < 0) == (pytest.approx(0, abs=1e-9), True, True)


@pytest.mark.parametrize("renderer", ["raster", pytest.param("gl", marks=needs.OSMESA)])
def test_back_projected_depth_lands_on_the_geometry_while_the_arm_moves(renderer):
    environment = started("oven", renderer=renderer)
    watch(environment, 20, ())
    observation = environment.observe(SENSORS)
    for camera in ("fixed", "wrist"):
        errors = depth_errors_m(environment, observation, camera)
        near = np.abs(errors) < 0.01
        assert len(errors) > 400
        assert near.mean() > 0.97
        assert abs(errors[near].mean()) < 0.0004
        assert errors[near].std() == pytest.approx(0.002, rel=0.15)
    environment.close()


def test_only_reflective_surfaces_have_holes():
    environment = started("pour")
    depth = watch(environment, 2)[-1].sensors["fixed_depth"]
    perfect = environment.renderer().draw(environment.cameras["fixed"].captured[0], "fixed", 240, 320, geometry=True)
    body = environment.world.model.geom_bodyid[perfect.segmentation]
    holes = {name: (depth[body == environment.world.model.body(name).id] == 0).mean() for name in ("jug", "link2")}
    assert holes == {"jug": pytest.approx(0.3, abs=0.1), "link2": 0}


def test_one_frame_in_fifty_is_dropped_by_seed():
    def deliveries(seed):
        stream = CameraStream("fixed", Perturbations({}, episode("lid", seed)), None)
        return np.array([stream.advance(SceneState(None, None)) for _ in range(20002)])

    first = deliveries(0)
    assert not first[1::2].any()
    assert 1 - first[2::2].mean() == pytest.approx(0.02, abs=0.005)
    assert np.array_equal(first, deliveries(0))
    assert not np.array_equal(first, deliveries(1))


def test_after_a_drop_the_frame_before_stays(monkeypatch):
    environment = started("lid")
    before = watch(environment, 2)[-1]
    monkeypatch.setattr(noise, "DROP_SHARE", 1)
    after = watch(environment, 4)[-1]
    np.testing.assert_equal((after.sensors, after.cameras), (before.sensors, before.cameras))


def test_a_frame_is_the_same_whichever_others_were_read():
    watched, skipped = started("lid"), started("lid", seed=1)
    watch(skipped, 3)[-1].sensors["wrist"][:] = 0
    skipped.reset(episode("lid"))
    watch(skipped, 7, ())
    np.testing.assert_equal(watch(skipped, 1)[-1].sensors, watch(watched, 8)[-1].sensors)


def test_a_frame_has_a_tenth_of_the_one_before(monkeypatch):
    blended = []
    monkeypatch.setattr(noise, "expose", lambda rgb, previous, rng: blended.append((rgb, previous)) or rgb)
    watch(started("lid"), 6, ["wrist"])
    assert np.array_equal(blended[2][1], blended[1][0])
    assert not np.array_equal(*blended[2])


def test_rendering_neither_advances_the_physics_nor_changes_the_outcome():
    original, verdict, actions = solved("lid")
    environment = started("lid", sensors=True)
    play(environment, actions[:2])
    clock = environment.world.data.time
    environment.observe(SENSORS)
    assert environment.world.data.time == clock
    assert play(environment, actions[2:]) == verdict
    evidence = environment.evidence()
    assert evidence.final_hash == original.evidence().final_hash
    assert evidence.series["final_wrist_rgb"].shape == (240, 320, 3)
    assert evidence.series["final_fixed_captured_at"] > 0.05 * len(actions) - 0.3


def test_nothing_is_drawn_that_nobody_reads():
    assert solved("lid")[0]._renderer is None


def test_the_episodes_lighting_shows_in_the_pictures():
    environment, factors, levels = started("lid"), [], []
    for seed in range(4):
        environment.reset(episode("lid", seed))
        factors.append(environment.evidence().configuration["light_factor"])
        levels.append(next(environment.film(environment.evidence().series, "fixed", 60, 80, [0])).mean())
    assert np.corrcoef(factors, levels)[0, 1] > 0.98


@pytest.mark.parametrize(("task", "camera", "share"), [("pour", "wrist", 0.5), ("oven", "fixed", 1)])
def test_water_and_lamps_can_be_seen(task, camera, share):
    series = solved(task)[0].evidence().series
    row, environment = int(share * (len(series["qpos"]) - 1)), started(task)
    plain = {**series, "appearance": 0 * series["appearance"]}
    dressed, bare = (next(environment.film(each, camera, 240, 320, [row])) for each in (series, plain))
    assert (dressed != bare).any()


def test_recorded_images_are_the_frames_that_were_delivered():
    environment = started("lid", record_images=True)
    last = watch(environment, 5)[-1]
    images = environment.evidence().images
    assert set(images) == {
        f"{camera}{kind}-{number:04d}.{suffix}"
        for camera in ("fixed", "wrist")
        for number in (0, 1)
        for kind, suffix in (("", "png"), ("_depth", "png"), ("", "json"))
    }
    assert np.array_equal(PIL.Image.open(io.BytesIO(images["wrist-0001.png"])), last.sensors["wrist"])
    millimetres = np.array(PIL.Image.open(io.BytesIO(images["wrist_depth-0001.png"])))
    np.testing.assert_allclose(millimetres / 1000, last.sensors["wrist_depth"], atol=1e-6)
    np.testing.assert_equal(json.loads(images["wrist-0001.json"]), last.cameras["wrist"])


def test_path_tracing_changes_the_colours_and_nothing_else(monkeypatch):
    monkeypatch.setattr("trivet.render.pathtrace.renderer.SAMPLES", 1)
    environments = [started("lid", renderer=renderer) for renderer in ("raster", "pathtrace")]
    plain, traced = (watch(each, 2, ["fixed", "fixed_depth"])[-1] for each in environments)
    assert environments[0].evidence().final_hash == environments[1].evidence().final_hash
    assert np.array_equal(plain.sensors["fixed_depth"], traced.sensors["fixed_depth"])
    assert 0.7 < np.corrcoef(plain.sensors["fixed"].ravel(), traced.sensors["fixed"].ravel())[0, 1] < 0.999
