"""`trivet view`, read back with Rerun's own reader."""

import contextlib
import subprocess
import sys

import numpy as np
import pytest

from tests.debugging.support import UPSIDE_DOWN, Recorder, picture, read_recording
from tests.needs import ROBOCASA, ROBOCASA_PYTHON
from tests.reports.command_line import run_trivet
from tests.runs.support import edit_json, run
from trivet import Action, CameraOrientation
from trivet.integrations.rerun import viewer
from trivet.robocasa365.contract import CONTRACT
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.reenactment import PlayedStep, Reenactment
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout, play
from trivet.runs.storage.records import Manifest
from trivet.signatures import ROBOCASA365

WRIST = ROBOCASA365.cameras[2].replace(shape=(96, 96, 3), orientation=CameraOrientation.ROTATED_180)
CHUNKED = ROBOCASA365.replace(chunk_size=12, execution_steps=10, cameras=(WRIST,))
ADAPTED = """
import dataclasses, numpy as np, trivet, trivet_toy

class Negative(trivet.Adapter):
    def observation(self, observation):
        return dataclasses.replace(observation, sensors={"top": 255 - observation.sensors["top"]})

POLICY_SIGNATURE = trivet_toy.CONTRACT.signature.replace(adapters=(Negative,))

def make():
    return lambda observation: np.zeros(7)
"""


class Reaching(Recorder):
    def predict(self, observation):
        super().predict(observation)
        return np.tile([1, 0.3, -0.6, 0, 0, 0, -1, 0, 0, 0, 0, 0], (12, 1))


def viewed(folder, task, *options):
    file = folder.path.with_name(f"{folder.path.name}-{len(options)}.rrd")
    assert run_trivet("view", folder.path, task, 0, "--to", file, *options) == 0
    return read_recording(file)


def place_of(recording, body, step):
    (entity,) = [name for name in recording if name.rpartition("/")[0] == f"/world/bodies/{body}"][:1]
    places = recording[entity]["translation"]
    return np.array(places[max(each for each in places if each <= step)][0])


def assert_shows_a_reach(recording, policy, finger):
    for step, seen in zip((0, 10, 20), policy.seen, strict=False):
        assert np.abs(picture(recording, "/inputs/images/wrist", step) - seen.sensors["wrist"]).mean() < 3
    trail, plan = (
        np.array(recording["/world/trail"]["strips"][20][0]),
        np.array(recording["/world/plan"]["strips"][0][0]),
    )
    assert len(plan) == 13
    assert np.linalg.norm(plan[10] - plan[0]) > 0.1
    assert np.linalg.norm(plan[:11] - trail[:11], axis=1).max() < 0.035
    for step in (0, 20):
        assert np.linalg.norm(place_of(recording, finger, step) - trail[step]) < 0.1
    assert sum("vertex_positions" in each for each in recording.values()) > 20
    assert recording["/plots/Action: position/z"]["scalars"][5] == [-0.6]
    assert recording["/plots/Gripper/Share open"]["scalars"][20][0] == pytest.approx(1, abs=0.05)


def test_a_kitchen_episode_has_its_scene_inputs_plans_contacts_and_events(tmp_path):
    options = {"tasks": ["PickPlaceCounterToStove"], "count": 1, "max_steps": 70, "signature": CHUNKED}
    folder = run(tmp_path / "run", benchmark="robocasa365", policy=(policy := Reaching((12, 12))), **options)
    recording = viewed(folder, "PickPlaceCounterToStove")
    assert_shows_a_reach(recording, policy, "left_finger")
    forces_n = folder.series("PickPlaceCounterToStove", 0)["contact_force_n"]
    peak = int(forces_n.argmax())
    assert forces_n[peak] > 10
    assert recording["/plots/Contact force/N"]["scalars"][peak] == [forces_n[peak]]
    assert recording["/world/contacts"]["origins"][peak]
    assert recording["/events"]["text"][70] == [
        f"Ended: {folder.episode('PickPlaceCounterToStove', 0).reason}".replace("_", " ")
    ]


@ROBOCASA
def test_so_has_an_official_one(tmp_path):
    options = {"sim": "robocasa", "robocasa_python": ROBOCASA_PYTHON, "renderer": "raster", "signature": CHUNKED}
    policy = Reaching((12, 12))
    folder = run(
        tmp_path / "run",
        benchmark="robocasa365",
        tasks=["NavigateKitchen"],
        count=1,
        max_steps=21,
        policy=policy,
        **options,
    )
    recording = viewed(folder, "NavigateKitchen", "--robocasa-python", ROBOCASA_PYTHON)
    assert_shows_a_reach(recording, policy, "gripper0_right_leftfinger")


def test_a_pour_has_its_stages_and_its_water(tmp_path):
    folder = run(tmp_path / "run", benchmark="fallow", tasks=["pour"], count=1)
    recording, episode = viewed(folder, "pour"), folder.episode("pour", 0)
    stages = {event.step: [event.subject] for event in episode.events if event.kind == "stage"}
    assert recording["/stage"]["state"] == {0: ["start"], **stages}
    assert recording["/plots/Water/Delivered"]["scalars"][episode.steps][0] == pytest.approx(200, abs=10)
    redrawn = [len(each["vertex_positions"]) for each in recording.values() if "vertex_positions" in each]
    assert max(redrawn) > 10, "the water changes its shape"
    assert np.median(redrawn) == 1


def test_another_packages_simulator_is_filmed_in_place_of_a_scene(toy, tmp_path):
    folder = run(tmp_path / "run", policy=(policy := Recorder(7)), signature=UPSIDE_DOWN, tasks=["Reach"], count=1)
    recording = viewed(folder, "Reach")
    assert len(recording["/pictures/overview"]["blob"]) == 21
    seen = policy.seen[7].sensors["top"].sum(axis=2)
    assert np.corrcoef(picture(recording, "/inputs/images/top", 7).sum(axis=2).ravel(), seen.ravel())[0, 1] > 0.7


def test_the_users_own_adapters_run_only_when_they_are_given(toy, tmp_path, capsys):
    (file := tmp_path / "adapted.py").write_text(ADAPTED)
    folder = run(tmp_path / "run", policy=f"{file}:make", tasks=["Reach"], count=1, in_workers=True)
    recording = viewed(folder, "Reach")
    assert "before the policy's own adapters" in capsys.readouterr().err
    assert (
        picture(recording, "/inputs/images/top", 0).mean()
        < 60
        < 200
        < picture(recording, "/pictures/after your adapters", 0).mean()
    )
    assert (
        picture(viewed(folder, "Reach", "--signature", f"{file}:POLICY_SIGNATURE"), "/inputs/images/top", 9).mean()
        > 200
    )


@pytest.mark.parametrize("task", ["OpenCabinet", "NavigateKitchen"])
def test_a_foreseen_path_is_near_the_one_that_the_hand_then_takes(task):
    plan = make_plan("robocasa365", tasks=[task])
    with contextlib.closing(plan.open(task)) as environment:
        actions = play(Rollout(environment, plan.episode(task, 0), 64), make_actor(plan, None)).actions
        reenactment = Reenactment(plan, Manifest.model_construct(), CONTRACT.signature, environment)
        reenactment.begin(plan.episode(task, 0))
        errors_m, lengths_m = [], []
        for first in range(0, len(actions) - 15, 16):
            chunk = actions[first : first + 16]
            path = np.array(reenactment.path(PlayedStep(chunk[0], True, np.array([each.values for each in chunk]))))
            for action in chunk:
                reenactment.take(PlayedStep(action, False, None))
            errors_m.append(np.linalg.norm(path[-1] - reenactment.hand()))
            lengths_m.append(np.linalg.norm(path[-1] - path[0]))
    assert sum(errors_m) < 0.3 * sum(lengths_m)


def test_fallow_foresees_where_joint_angles_put_the_tool():
    plan = make_plan("fallow-lid")
    with contextlib.closing(plan.open("lid")) as environment:
        environment.reset(plan.episode("lid", 0))
        action = Action(np.append(environment.observe(()).state["joint_pos"] + 0.1, 1), "joint_positions")
        foreseen = environment.foresee(environment.observe(()).state, action)["ee_pose"]
        for _ in range(20):
            environment.step(action)
        assert foreseen[:3] == pytest.approx(environment.observe(()).state["ee_pose"][:3], abs=0.003)


def test_bad_requests_name_their_fix_and_replace_nothing(toy, tmp_path, monkeypatch, capsys):
    folder = run(tmp_path / "run", tasks=["Reach"], count=1)
    (kept := tmp_path / "kept.rrd").write_text("mine")
    monkeypatch.setattr(viewer, "has_screen", lambda: False)
    for arguments, advice in [
        (["Reach", 0], "Add --to episode.rrd"),
        (["Reach", 0, "--to", kept], "a new .rrd file"),
        (["Reach", 4, "--to", tmp_path / "a.rrd"], "has no episode 4"),
        (["reach", 0, "--to", tmp_path / "a.rrd"], "Did you mean 'Reach'"),
        (["Reach", 0, "--to", tmp_path / "a.rrd", "--signature", "openpi-pi0"], "Error"),
    ]:
        assert run_trivet("view", folder.path, *arguments) == 2
        assert advice in capsys.readouterr().err
    edit_json(folder.episode_path("Reach", 0), reseal=True, final_hash="0")
    assert run_trivet("view", folder.path, "Reach", 0, "--to", tmp_path / "a.rrd") == 1
    assert "does not end here as it was recorded" in capsys.readouterr().err
    assert (kept.read_text(), (tmp_path / "a.rrd").exists()) == ("mine", False)


def test_the_viewer_takes_the_command_and_passes_the_file(toy, tmp_path, monkeypatch):
    folder, command = run(tmp_path / "run", tasks=["Reach"], count=1), viewer.viewer_command
    monkeypatch.setattr(viewer, "has_screen", lambda: True)
    monkeypatch.setattr(viewer, "viewer_command", lambda port: [*command(port), "--test-receive"])
    assert run_trivet("view", folder.path, "Reach", 0) == 0
    viewed(folder, "Reach")
    verify = [sys.executable, "-m", "rerun_cli", "rrd", "verify", tmp_path / "run-0.rrd"]
    assert subprocess.run(verify, env=viewer.viewer_environment()).returncode == 0
