import json
import re

import pytest

from tests.reports.command_line import run_trivet
from tests.reports.made_runs import make_run
from trivet.robocasa365.official.submission import as_submission, read_answers, unanswered
from trivet.robocasa365.task_sets import TASK_SETS
from trivet.runs.planning import provenance
from trivet.runs.storage.records import FullProtocol, PolicyRecord

SOURCE = {"trivet/__init__.py": b""}
DETAILS = {"robocasa_version": "1.0.0", "robocasa_source_sha256": "ab" * 32, "placeholder_assets": False}
ANSWERS = {
    "code_url": "https://example.org/code?a=b",
    "commit_hash": "0123abc",
    "checkpoint_url": "N/A",
    "paper_link": "N/A",
    "open_source": "no",
    "batch_size": 128,
    "num_training_steps": 75000,
}


def official_run(path, task_set="atomic-seen", letters="Sn", tasks=slice(None), **changes):
    """The first task of the set has a success fewer than the others."""
    names = [task.name for task in TASK_SETS[task_set]]
    outcomes = {name: letters.replace("S", "n", name == names[0]) for name in names[tasks]}
    manifest = {
        "benchmark": f"robocasa365-{task_set}",
        "simulator": "robocasa",
        "renderer": "gl",
        "split": "pretrain",
        "horizon": "1.0.1",
        "protocol": FullProtocol(tasks=names, count=50, split="pretrain", horizon="1.0.1"),
        "policy": PolicyRecord(name="policy.py:make", id="Søren-1"),
        "assets": {"robocasa/source": "ab" * 32},
        "simulator_details": DETAILS,
        "source_sha256": provenance.source_sha256(SOURCE),
    }
    make_run(path, outcomes, measured=False, episode=lambda task, index: {"steps": 0}, **manifest | changes)
    (path / "source.zip").write_bytes(provenance.archive(SOURCE))
    return path


@pytest.fixture(scope="module")
def full_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaderboard")
    successes = {"atomic-seen": 40, "composite-seen": 20, "composite-unseen": 5}
    return [official_run(folder / name, name, "S" * count + "n" * (50 - count)) for name, count in successes.items()]


def export(runs, to, **answers):
    return run_trivet("export", "leaderboard", *runs, "--to", to, *(f"--set={k}={v}" for k, v in answers.items()))


def test_three_official_runs_make_the_submission(full_runs, tmp_path, capsys):
    assert export(full_runs, tmp_path / "entry.json", **ANSWERS, model_type="VLA") == 0
    submission = json.loads((tmp_path / "entry.json").read_text("utf-8"))
    assert "extra-sensors" not in submission["notes"]
    assert "RoboCasa 1.0.0 (source abababababab): split pretrain, 50 episodes a task" in submission.pop("notes")
    assert submission == {
        "model_name": "Søren-1",
        "model_type": "VLA",
        "date": "2026-03-01",
        "robocasa_version": "1.0.1",
        "atomic_seen_success": round(100 * 719 / 900, 2),
        "composite_seen_success": round(100 * 319 / 800, 2),
        "composite_unseen_success": round(100 * 79 / 800, 2),
        **{name: ANSWERS[name] for name in ("code_url", "commit_hash", "checkpoint_url", "paper_link", "open_source")},
        "training_config": {"batch_size": 128, "num_training_steps": 75000},
    }
    assert "submissions/standard/" in capsys.readouterr().out


def test_extra_sensors_are_accepted_and_named_even_in_the_authors_own_notes(full_runs, tmp_path, capsys):
    runs = [official_run(tmp_path / name, name, "S" * 50, extra_sensors=True) for name in TASK_SETS]
    assert export(runs, tmp_path / "entry.json", notes="Ours.") == 0
    notes = json.loads((tmp_path / "entry.json").read_text("utf-8"))["notes"]
    assert notes.startswith("Ours. Run with Trivet's --extra-sensors") and "calibration" in notes
    assert export([runs[0], *full_runs[1:]], tmp_path / "mixed.json") == 1
    assert "does not continue" in capsys.readouterr().err


def test_a_draft_has_no_nulls_names_what_it_lacks_and_is_completed_in_place(full_runs, tmp_path, capsys):
    path = tmp_path / "entry.json"
    assert export(full_runs, path, batch_size=128) == 0
    draft, said = json.loads(path.read_text("utf-8")), capsys.readouterr().out
    assert None not in draft.values() and draft["training_config"] == {"batch_size": 128}
    assert "would reject" in said
    assert re.findall(r"--set (\w+)=", said) == ["model_type", "open_source", "paper_link", "num_training_steps"]

    assert export(full_runs, path, **ANSWERS, model_type="VLA", base_policy="pi0", submitter="Lab") == 0
    assert "submissions/agentic/" in capsys.readouterr().out
    complete = path.read_text("utf-8")
    assert export(full_runs, path, batch_size=128) == 2
    assert path.read_text("utf-8") == complete


@pytest.mark.parametrize(
    ("answers", "lacking"),
    [
        ({"open_source": "no"}, "batch_size num_training_steps"),
        ({"open_source": "yes"}, "batch_size num_training_steps code_url commit_hash checkpoint_url"),
        ({"open_source": "no", "base_policy": "pi0"}, "submitter code_url commit_hash"),
        ({"open_source": "yes", "base_policy": "pi0"}, "submitter code_url commit_hash checkpoint_url"),
        (
            {"open_source": "no", "base_policy": "pi0", "batch_size": "8"},
            "submitter code_url commit_hash num_training_steps",
        ),
    ],
)
def test_each_leaderboard_requires_its_own_fields(answers, lacking):
    submission = as_submission(read_answers({"model_type": "WAM", "paper_link": "N/A", **answers}))
    assert list(unanswered(submission)) == lacking.split()


@pytest.mark.parametrize(
    "text",
    [
        "/home/ada/PRIVATE.pt",
        "Trained from ~/PRIVATE/base",
        "file:///PRIVATE",
        "https://ada:PRIVATE@example.org/code",
        "https://example.org/weights?access_token=PRIVATE",
    ],
)
def test_a_path_or_a_token_is_refused_and_not_repeated(tmp_path, capsys, text):
    assert export([tmp_path], tmp_path / "entry.json", checkpoint_url=text) == 2
    error = capsys.readouterr().err
    assert "a submission is public" in error and "PRIVATE" not in error


def test_an_edited_outcome_is_refused(full_runs, tmp_path, capsys):
    path = full_runs[2] / "episodes/ArrangeTea/0049.json"
    recorded = path.read_text()
    try:
        path.write_text(recorded.replace("policy_failure", "success"))
        assert export(full_runs, tmp_path / "entry.json") == 1
    finally:
        path.write_text(recorded)
    assert "0049.json" in capsys.readouterr().err


DEPARTURES = {
    "ran in Trivet's builtin simulator": {"simulator": "builtin"},
    "ran on placeholder assets": {"simulator_details": DETAILS | {"placeholder_assets": True}},
    "--renderer raster": {"renderer": "raster"},
    "--horizon v1.0": {"horizon": "v1.0"},
    "--max-steps 9000": {"max_steps": 9000},
    "--latency-ms 100": {"latency_ms": 100},
    "on the split target": {"split": "target"},
    "is incomplete": {"count": 51},
    "has 2 episodes of each task, not 50": {"letters": "Sn"},
    "a protocol of its own": {"protocol": FullProtocol(tasks=(), count=50, split="easy", horizon="1.0.1")},
    "only for debugging": {"benchmark": "debug-robocasa365"},
}


@pytest.mark.parametrize("departure", [None, *DEPARTURES])
def test_each_departure_is_named_when_it_is_there_and_only_then(tmp_path, capsys, departure):
    run = official_run(tmp_path / "run", tasks=slice(1), **{"letters": "Sn" * 25} | DEPARTURES.get(departure, {}))
    assert export([run], tmp_path / "entry.json") == 1
    error = capsys.readouterr().err
    assert [each for each in DEPARTURES if each in error] == ([departure] if departure else [])
    assert "lack 16 of the 16 tasks of robocasa365-composite-unseen" in error
    assert not (tmp_path / "entry.json").exists()


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        ({"task_set": "composite-seen", "policy": "another.py:make"}, "b does not continue a"),
        ({"seed": 7}, "b does not continue a"),
        ({"task_set": "composite-seen", "assets": {"robocasa/source": "cd" * 32}}, "different RoboCasa source"),
    ],
    ids=["another policy", "a second try at the same tasks", "another RoboCasa"],
)
def test_runs_that_are_not_one_evaluation_are_refused(tmp_path, capsys, second, problem):
    assert export([official_run(tmp_path / "a"), official_run(tmp_path / "b", **second)], tmp_path / "entry.json") == 1
    assert problem in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answers", "problem"),
    [
        ({"batchsize": 8}, "Did you mean 'batch_size'?"),
        ({"atomic_seen_success": 99}, "Unknown field"),
        ({"batch_size": 0}, "batch_size cannot be '0'"),
        ({"open_source": "maybe"}, "'yes' or 'no'"),
        ({"date": "3/1/2026"}, "date cannot be"),
        ({"notes": " "}, "notes cannot be"),
        ({"policy_family": "VLA"}, "Unknown field"),
        ({"submission_source": "external"}, "Unknown field"),
        ({"base_policy": "pi0", "wandb": "N/A"}, "has no field wandb"),
    ],
)
def test_an_answer_that_the_leaderboard_would_reject_is_refused(tmp_path, capsys, answers, problem):
    assert export([tmp_path], tmp_path / "entry.json", **answers) == 2
    assert problem in capsys.readouterr().err


def test_no_file_is_replaced(full_runs, tmp_path):
    (tmp_path / "entry.json").write_text("filled in by hand")
    assert export(full_runs, tmp_path / "entry.json") == 2
    assert (tmp_path / "entry.json").read_text() == "filled in by hand"
