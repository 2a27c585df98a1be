"""What is decided from a checkpoint's config and statistics. tests/lerobot_package has real ones."""

import numpy as np
import pytest

from tests.adapters.support import turn
from tests.reports.command_line import run_trivet
from trivet import Prompt
from trivet.contract.errors import IncompatiblePolicyError
from trivet.policies.lerobot.checkpoint import Checkpoint
from trivet.policies.lerobot.fitting import fit
from trivet.policies.lerobot.form import Conventions, dataset_form
from trivet.policies.presets import PRESETS
from trivet.signatures import FALLOW, ROBOCASA365, ROBOCASA365_DATASET

ROBOCASAS = ("robot0_agentview_left", "robot0_eye_in_hand", "robot0_agentview_right")


def checkpoint(*, state="base first", action="base first", cameras=ROBOCASAS, seed=0, more=(), **changes):
    rng, frames = np.random.default_rng(seed), 200
    hand = np.c_[rng.normal(0.4, 0.2, (frames, 3)), turn(rng).as_quat() * rng.choice([-1, 1], (frames, 1))]
    hand = np.c_[hand, rng.uniform(0, 0.04, (frames, 1)) * [1, -1]]
    yaw = rng.uniform(-1.5, 1.5, frames)
    base = np.c_[rng.uniform(-4, 4, (frames, 2)), np.full(frames, 0.7), np.zeros((frames, 2)), np.sin(yaw), np.cos(yaw)]
    arm = np.c_[rng.uniform(-1, 1, (frames, 6)), rng.choice([-1, 1], frames)]
    body = np.c_[rng.uniform(-1, 1, (frames, 3)), np.zeros(frames), rng.choice([-1, 1], frames)]
    columns = {
        "observation.state": np.c_[base, hand] if state == "base first" else np.c_[hand, base],
        "action": np.c_[body, arm] if action == "base first" else np.c_[arm, body],
    }
    statistics = {
        name: {kind: getattr(values, kind)(axis=0) for kind in ("mean", "std", "min", "max")}
        for name, values in columns.items()
    }
    inputs = {"observation.state": (16,)} | {f"observation.images.{name}": (3, 128, 128) for name in cameras}
    fields = {
        "inputs": inputs,
        "action_width": 12,
        "statistics": statistics | {name: {} for name in more},
        "renamed": {},
    }
    return Checkpoint(**fields | changes)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("state", "action", "advice"),
    [
        ("base first", "base first", "suggest --signature robocasa365-dataset."),
        ("arm first", "arm first", "suggest --signature robocasa365."),
        ("base first", "arm first", "suggest no one preset"),
    ],
)
def test_an_unknown_order_is_refused_with_what_the_statistics_suggest(state, action, advice, seed):
    with pytest.raises(IncompatiblePolicyError) as refusal:
        fit(checkpoint(state=state, action=action, seed=seed), None)
    assert advice in str(refusal.value)


def test_a_declared_order_that_the_statistics_contradict_does_not_pass_in_silence():
    with pytest.raises(IncompatiblePolicyError, match=r"(?s)quaternion of base_pose at values 12 to 15.*365-dataset"):
        fit(checkpoint(), ROBOCASA365)
    assert "another order" in fit(checkpoint(action="arm first"), ROBOCASA365_DATASET).warnings[0]
    assert not fit(checkpoint(), ROBOCASA365_DATASET).warnings


def test_a_preset_takes_the_checkpoints_cameras_under_either_name_at_their_size():
    fitted = fit(checkpoint(state="arm first", action="arm first", cameras=ROBOCASAS[1:2]), ROBOCASA365)
    assert [(camera.source, camera.shape) for camera in fitted.signature.cameras] == [("wrist", (128, 128, 3))]
    assert fitted.features == {"wrist": "observation.images.robot0_eye_in_hand"}
    smolvla = fit(
        checkpoint(cameras=["camera1", "camera2", "camera3"]), PRESETS["smolvla-robocasa"].signature
    ).signature
    assert [camera.source for camera in smolvla.cameras] == ["agentview_left", "wrist", "agentview_right"]
    assert smolvla.prompt is Prompt.TASK_NAME


def test_a_fine_tuned_model_is_fitted_to_its_data_and_not_to_its_bases_features():
    mark = Conventions(signature=dataset_form(ROBOCASA365_DATASET), trained_in="robocasa").as_name()
    inputs = {"observation.state": (6,)} | {f"observation.images.camera{n}": (3, 512, 512) for n in (1, 2, 3)}
    renamed = {"observation.images.robot0_eye_in_hand": "observation.images.camera2"}
    fitted = fit(checkpoint(more=[mark, "observation.images.camera2"], inputs=inputs, renamed=renamed), None)
    assert [(camera.source, camera.shape) for camera in fitted.signature.cameras] == [("wrist", (256, 256, 3))]
    assert list(fitted.features.values()) == list(renamed)
    assert fitted.trained_in == "robocasa"
    assert fitted.signature.state_vectors[0].statistics.mean[2] == pytest.approx(0.7)


def test_every_mismatch_is_named():
    with pytest.raises(IncompatiblePolicyError) as refusal:
        fit(checkpoint(cameras=["front"]), FALLOW)
    assert all(f"- {subject}:" in str(refusal.value) for subject in ("camera.front", "state", "action"))


def test_a_missing_package_or_folder_is_named_with_its_fix(tmp_path, capsys):
    for reference in (tmp_path, f"lerobot://{tmp_path}/absent"):
        assert run_trivet("check", "robocasa365", "--policy", reference) == 2
        assert "is not a LeRobot checkpoint" in capsys.readouterr().err
    (tmp_path / "config.json").write_text("{}")
    assert run_trivet("check", "robocasa365", "--policy", tmp_path) == 2
    assert "pip install 'lerobot>=" in capsys.readouterr().err


def test_a_signature_that_departs_from_the_carried_one_is_warned_of():
    cameras = [camera.replace(shape=(128, 128, 3)) for camera in ROBOCASA365_DATASET.cameras]
    exported = ROBOCASA365_DATASET.replace(cameras=cameras)
    trained = checkpoint(more=[Conventions(signature=dataset_form(exported)).as_name()])
    assert not fit(trained, exported).warnings
    assert "differs in prompt" in fit(trained, exported.replace(prompt=Prompt.TASK_NAME)).warnings[0]
