import json
import shutil

import numpy as np
import pytest
import safetensors.torch
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.scripts import lerobot_eval

import trivet
from tests.lerobot_package.conftest import PLUGIN, call
from tests.policies.servers import served
from tests.reports.command_line import run_trivet
from trivet.contract.errors import UsageError
from trivet.policies.lerobot.policy import load_checkpoint
from trivet.policies.randomness import seed_generators
from trivet.runs.execution.run_jobs import DescribeRun, PlayEpisode
from trivet.runs.execution.scheduler import open_scheduler
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import decode_series

FILES = "checkpoints/last/pretrained_model"


def play(policy, **options):
    """The manifest and episode 0 of Reach, without the time that a worker takes to import LeRobot."""
    with open_scheduler(make_plan("toy", policy=policy, tasks="Reach", **options), in_process=True) as scheduler:
        description = scheduler.run(DescribeRun())
        return description.manifest, scheduler.run(PlayEpisode("Reach", 0, description.fingerprint)).files


@pytest.fixture
def copy(act, tmp_path):
    return shutil.copytree(act / FILES, tmp_path / "moved")


def test_lerobot_reads_the_export(dataset):
    frame = LeRobotDataset("local/toy", root=dataset)[0]
    assert frame["observation.images.front"].shape == (3, 48, 64)
    assert (frame["task"], frame["subtask"]) == ("Reach the red block", "reached")


def test_training_evaluates_on_trivets_tasks(act):
    assert list(act.glob("eval/**/Reach_0/*.mp4"))


@pytest.mark.parametrize(
    ("kind", "overrides"),
    [("act", {}), ("act", {"temporal_ensemble_coeff": 0.1, "n_action_steps": 1}), ("diffusion", {})],
)
def test_a_checkpoint_acts_here_as_under_lerobot_eval(request, tmp_path, monkeypatch, kind, overrides):
    import trivet_toy

    folder = request.getfixturevalue(kind)
    files = play(f"lerobot://{folder}", policy_args=overrides)[1]
    theirs, step, reset = [], trivet_toy.ToyEnvironment.step, trivet_toy.ToyEnvironment.reset

    def noting(environment, action):
        theirs.append(action.values)
        return step(environment, action)

    def seeding(environment, episode):
        seed_generators(episode.derive_seed("policy"))
        reset(environment, episode)

    monkeypatch.setattr(trivet_toy.ToyEnvironment, "step", noting)
    monkeypatch.setattr(trivet_toy.ToyEnvironment, "reset", seeding)
    flags = [f"--policy.{name}={value}" for name, value in overrides.items()]
    call(lerobot_eval.main, f"--policy.path={folder / FILES}", *flags, *PLUGIN, "--seed=0", f"--output_dir={tmp_path}")
    ours = decode_series(files.series)["actions"]
    assert ours[:, :3].std(axis=0).min() > 1e-3
    assert np.array(theirs[: len(ours)]) == pytest.approx(ours, abs=1e-4)
    assert list(json.loads((tmp_path / "eval_info.json").read_text())["per_group"]) == ["Reach", "Carry"]


def test_a_bare_folder_runs_far_from_its_dataset_and_is_identified(copy, tmp_path):
    run = trivet.evaluate(
        "toy", tmp_path / "run", policy=copy, count=1, batch=2, workers=1, videos="none", progress=False
    )
    policy = run.manifest.policy
    assert run.receipt.episodes == 2
    assert policy.identified
    assert str(copy) in policy.files
    assert {"lerobot", "torch"} <= policy.libraries.keys()
    assert run.manifest.signature["execution_steps"] == 4


def test_check_doctor_and_serve_take_a_checkpoint(act, capsys, monkeypatch):
    assert run_trivet("check", "toy", "--policy", f"lerobot://{act}") == 0
    assert "ROTATED_180" in capsys.readouterr().out
    with served(f"lerobot://{act}") as address:
        assert play(address)[1].episode.final_hash == play(act)[1].episode.final_hash
    monkeypatch.setattr("trivet.runs.execution.scheduler.LocalWorkers", trivet.runs.execution.scheduler.InProcess)
    assert run_trivet("doctor", "toy", "--policy", f"lerobot://{act}", "--tasks", "Reach", "--max-steps", 4) in (0, 1)
    assert "Reach" in capsys.readouterr().out


def test_a_hub_id_is_downloaded_at_its_revision(act, monkeypatch):
    asked = []

    def download(name, revision, **_):
        asked.append((name, revision))
        if name != "lab/policy":
            raise OSError("404 Client Error.")
        return str(act / FILES)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert play("lerobot://lab/policy@v2")[0].policy.name == "lerobot://lab/policy@v2"
    assert asked == [("lab/policy", "v2")]
    with pytest.raises(UsageError, match="Hub did not give it: 404"):
        play("lerobot://lab/other")


def without(path, word):
    tensors = safetensors.torch.load_file(path)
    safetensors.torch.save_file({name: each.clone() for name, each in tensors.items() if word not in name}, path)


def test_a_checkpoint_from_other_data_needs_a_signature(copy, dataset, tmp_path):
    without(next(copy.glob("policy_preprocessor*.safetensors")), "trivet_signature")
    with pytest.raises(UsageError, match="does not say in which order"):
        play(copy)
    with pytest.raises(SystemExit, match="does not say in which order"):
        call(lerobot_eval.main, f"--policy.path={copy}", *PLUGIN, f"--output_dir={tmp_path / 'eval'}")
    assert play(copy, signature=str(dataset / "meta/signature.json"))[1].episode.steps


def test_weights_that_lerobot_would_leave_random_are_refused(copy):
    without(copy / "model.safetensors", "action_head")
    with pytest.raises(UsageError, match=r"left some of the weights.*action_head"):
        play(copy)
    (copy / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UsageError, match="copied whole"):
        play(copy)


@pytest.mark.parametrize(("arguments", "cause"), [({"n_action_step": 2}, "n_action_steps"), ({"device": "mps"}, "mps")])
def test_a_bad_argument_is_named(act, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        play(act, policy_args=arguments)


@pytest.mark.parametrize("kind", ["act", "diffusion"])
def test_episodes_share_one_checkpoint(request, kind, tmp_path):
    policy = load_checkpoint(None, checkpoint=str(request.getfixturevalue(kind) / FILES))
    options = {"policy": policy, "tasks": "Reach", "max_steps": 6, "videos": "none", "progress": False}
    one = trivet.evaluate("toy", tmp_path / "one", **options)
    many = trivet.evaluate("toy", tmp_path / "many", batch=3, workers=1, **options)
    for index in range(3):
        assert many.series("Reach", index)["actions"] == pytest.approx(one.series("Reach", index)["actions"], abs=1e-4)
    assert (max(many.receipt.timing.batch_sizes) > 1) == (kind == "act")
    assert many.receipt.warnings == one.receipt.warnings


def test_loading_downloads_no_backbone(copy, monkeypatch):
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"pretrained_backbone_weights": "IMAGENET1K_V1"}))
    monkeypatch.setattr("torchvision.models._api.load_state_dict_from_url", lambda *_, **__: pytest.fail("a download"))
    assert play(copy, max_steps=1)[1].episode.steps == 1
