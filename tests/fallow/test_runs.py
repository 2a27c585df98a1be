"""Fallow under the runner."""

import av
import numpy as np
import pytest

from tests.fallow.support import EXAMPLE, joint_action
from tests.runs.support import run
from trivet import GripperFormat, JointActionSpace, PolicySignature, evaluate
from trivet.contract.errors import TrivetError
from trivet.fallow import Session, variation
from trivet.fallow.contract import CONTRACT
from trivet.reports.plots import plot_data
from trivet.runs.replay.verification import verify
from trivet.runs.storage.folder import RunFolder
from trivet.workflows.videos import replay


def run_lid(path, **options):
    return run(path, benchmark="fallow-lid", **{"count": 1, "split": "development", "workers": 1} | options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    options = {"tasks": ["pan", "pour"], "count": 1, "seed": 5, "split": "development", "audit_reset": True}
    return evaluate("fallow", tmp_path_factory.mktemp("run"), workers=1, videos="none", progress=False, **options)


def test_a_run_records_the_evidence(finished):
    episode, series = finished.episode("pour", 0), finished.series("pour", 0)
    assert (finished.receipt.status, finished.receipt.successes, finished.manifest.privileged) == ("complete", 2, True)
    assert episode.measurements["reset_audit"]["passed"]
    assert series["actions"].shape == (episode.steps, 8)
    assert series["joint_targets"].shape == (episode.steps + 1, 7)
    parts = episode.configuration["contact_parts"]
    pairs = {(parts[int(first)], parts[int(second)]) for _, first, second, _ in series["contacts"]}
    assert {("left_pad", "jug"), ("right_pad", "jug"), ("worktop", "jug")} <= pairs


def test_a_session_plays_the_same_episode_as_a_run(finished):
    with Session(None, "pan", sensors=False) as session:
        session.reset(5, "development")
        for action in session.expert_actions():
            session.step(action)
    assert session.result["final_hash"] == finished.episode("pan", 0).final_hash


def test_a_session_starts_any_episode_of_a_run(tmp_path):
    folder = run(tmp_path, benchmark="fallow-lid", count=2, seed=5, split="development", max_steps=1)
    with Session(None, "lid", sensors=False) as session:
        session.reset(5, "development", index=1)
        for action in session.expert_actions():
            session.step(action)
    assert (session.result["index"], session.result["start_hash"]) == (1, folder.episode("lid", 1).start_hash)
    assert folder.episode("lid", 0).start_hash != session.result["start_hash"]


def test_the_report_plots_its_series(finished):
    shared, actions = ["Tracking error", "Contact force"], ["Action: position", "Action: rotation", "Gripper"]
    titles = {
        task: [plot["title"] for plot in plot_data(finished.series(task, 0), CONTRACT)] for task in ("pan", "pour")
    }
    assert titles == {"pan": [*shared, "Temperature", *actions], "pour": [*shared, "Water", *actions]}
    assert "Every mass, friction and thermal constant is an estimate" in finished.report_path.read_text()


def test_it_simulates_again_to_the_same_end(finished):
    result = verify(finished.path, resimulate=True, workers=1)
    assert (list(result.problems), result.resimulated) == ([], 2)


def test_it_can_be_replayed(finished, tmp_path):
    with av.open(replay(finished.path, "pan", 0, camera="wrist", height=64, width=64, to=tmp_path / "a.mp4")) as video:
        frames = [frame.to_ndarray(format="rgb24").astype(float) for frame in video.decode()]
    assert np.abs(frames[0] - frames[-1]).mean() > 20


def test_recorded_images_reach_the_folder(tmp_path):
    folder = run_lid(tmp_path, max_steps=4, record_images=True)
    assert len(list(folder.images_path("lid", 0).iterdir())) == 12
    assert not verify(folder.path, resimulate=True, workers=1).problems


@pytest.mark.parametrize("policy", ["zero", "random"])
def test_idle_policies_fail_by_their_own_fault(tmp_path, policy):
    episode = run_lid(tmp_path, policy=policy, max_steps=60).episode("lid", 0)
    assert (episode.outcome, episode.reason, episode.steps) == ("policy_failure", "never_reached", 60)


def test_a_list_of_mixed_actions_is_recorded_and_repeats(tmp_path):
    def policy(observation):
        return [EXAMPLE, EXAMPLE, joint_action(observation.state["joint_pos"] + 0.1, 0)]

    folder = run_lid(tmp_path, policy=policy, max_steps=6)
    assert folder.series("lid", 0)["action_kinds"].tolist() == [0, 0, 1] * 2
    assert not verify(folder.path, resimulate=True, workers=1).problems


def test_a_joint_signature_drives_the_joints(tmp_path):
    goal = [0.1, -0.5, 0, -1.9, 0, 1.5, 0.8]
    signature = PolicySignature(action_space=JointActionSpace(dof=7, gripper=GripperFormat.UNSIGNED))
    folder = run_lid(tmp_path, policy=lambda observation: np.array([*goal, 1]), signature=signature, max_steps=15)
    assert folder.episode("lid", 0).final_state["joint_pos"] == pytest.approx(goal, abs=0.002)


def test_invalid_values_fail_the_episode(tmp_path):
    folder = run_lid(tmp_path, policy=lambda observation: EXAMPLE | {"gripper_open": 2})
    episode = folder.episode("lid", 0)
    assert (folder.receipt.status, episode.outcome, episode.reason) == ("complete", "policy_failure", "invalid_action")


def test_a_wrong_shape_leaves_the_run_incomplete(tmp_path):
    with pytest.raises(TrivetError, match="also has 'speed'"):
        run_lid(tmp_path, policy=lambda observation: EXAMPLE | {"speed": 1})
    assert (RunFolder(tmp_path).receipt.status, RunFolder(tmp_path).receipt.episodes) == ("error", 0)


def test_a_leaking_reset_leaves_the_run_incomplete(tmp_path, monkeypatch):
    monkeypatch.setattr(variation, "copy_lights", lambda *arguments: None)
    with pytest.raises(TrivetError, match="did not restore: lights"):
        run_lid(tmp_path, policy="zero", audit_reset=True)
    assert RunFolder(tmp_path).receipt.status == "error"
