import hashlib
import json
import shutil
import zipfile

import pytest

from tests.runs.support import FAULTY, SEEING, edit_json, files_under, run
from tests.toy.install import toy_installed
from trivet import Event
from trivet.contract.errors import UsageError
from trivet.runs.planning import provenance
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify
from trivet.runs.storage.folder import RunFolder, encode_series

SUCCESS = {"outcome": "success", "ending": "success", "reason": None}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with toy_installed():
        return run(tmp_path_factory.mktemp("run"), policy=SEEING, horizon="short", record_images=True)


@pytest.fixture
def folder(original, tmp_path):
    assert not original.episode("Carry", 1).succeeded
    return RunFolder(shutil.copytree(original.path, tmp_path / "run"))


def truncate(path):
    path.write_bytes(path.read_bytes()[:-20])


def duplicate(folder, to):
    for suffix in (".json", ".npz"):
        shutil.copy(folder.episode_path("Carry", 0).with_suffix(suffix), folder.path / f"episodes/{to}{suffix}")


def edit_task(folder, **changes):
    tasks = json.loads(folder.receipt_path.read_text())["tasks"]
    edit_json(folder.receipt_path, tasks=tasks | {"Carry": tasks["Carry"] | changes})


def add_to_source(folder):
    with zipfile.ZipFile(folder.source_path, "a") as zipped:
        zipped.writestr("trivet/extra.py", "")


def test_an_untouched_run_passes_and_is_left_untouched(folder):
    before = files_under(folder.path)
    result = verify(folder.path, resimulate=True, workers=1)
    assert (result.problems, result.episodes, result.resimulated) == ([], 6, 6)
    assert files_under(folder.path) == before


DAMAGE = {
    "does not match its own checksum": lambda f: edit_json(f.episode_path("Carry", 1), outcome="success"),
    "contradicts itself": lambda f: edit_json(f.episode_path("Carry", 1), outcome="success", reseal=True),
    "but the episodes give": lambda f: edit_json(f.episode_path("Carry", 1), **SUCCESS, reseal=True),
    "edited or replaced": lambda f: edit_json(f.episode_path("Carry", 1), progress=0.99, reseal=True),
    "0001.json is missing": lambda f: f.episode_path("Carry", 1).unlink(),
    "0001.npz is missing": lambda f: f.series_path("Carry", 1).unlink(),
    "is a duplicate of another episode": lambda f: duplicate(f, "Carry/0001"),
    "0003.json is a duplicate or a stray": lambda f: duplicate(f, "Carry/0003"),
    "00.json is a duplicate or a stray": lambda f: duplicate(f, "Carry/00"),
    "same start as episode 0": lambda f: edit_json(
        f.episode_path("Carry", 1), start_hash=f.episode("Carry", 0).start_hash, reseal=True
    ),
    "0001.json is truncated": lambda f: truncate(f.episode_path("Carry", 1)),
    "0001.npz is truncated": lambda f: truncate(f.series_path("Carry", 1)),
    ".raw is truncated": lambda f: truncate(next(f.images_path("Carry", 1).iterdir())),
    "manifest.json is truncated": lambda f: truncate(f.manifest_path),
    "receipt.json is truncated": lambda f: truncate(f.receipt_path),
    "source.zip is missing or truncated": lambda f: truncate(f.source_path),
    "does not hold the source": add_to_source,
    "manifest.json was edited": lambda f: edit_json(f.manifest_path, privileged=True),
    "receipt.json is missing": lambda f: f.receipt_path.unlink(),
    "For the whole run, the receipt says 6 of 6": lambda f: edit_json(f.receipt_path, successes=6),
    "For Carry, the receipt says 3 of 3": lambda f: edit_task(f, successes=3),
    "interval does not follow": lambda f: edit_task(f, wilson95=[0.4, 1.0]),
    "another benchmark or simulator": lambda f: edit_json(f.receipt_path, simulator="robocasa"),
    "status is incomplete": lambda f: edit_json(f.receipt_path, status="incomplete"),
    "no test against another run": lambda f: edit_json(f.receipt_path, status="decided"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_caught_and_named(folder, message):
    DAMAGE[message](folder)
    assert message in "\n".join(verify(folder.path).problems)


def test_a_forgery_with_every_hash_made_good_is_caught_by_resimulating(folder, original):
    edit_json(folder.episode_path("Carry", 1), **SUCCESS, reseal=True)
    series = folder.series("Reach", 0)
    series["actions"][0, 0] *= -1
    folder.series_path("Reach", 0).write_bytes(data := encode_series(series))
    edit_json(folder.episode_path("Reach", 0), series_sha256=hashlib.sha256(data).hexdigest(), reseal=True)
    run(folder.path, policy=SEEING, horizon="short", record_images=True, resume=True)  # Writes a matching receipt.
    assert verify(folder.path).problems == []
    outcome, actions = verify(folder.path, resimulate=True, workers=2).problems
    assert "Carry/0001.json does not repeat: outcome is policy_failure, not success" in outcome
    assert "Reach/0000.json does not repeat" in actions
    assert "final_hash" in actions


@pytest.mark.parametrize("way", ["nan", "dive"])
def test_episodes_that_ended_early_repeat_too(tmp_path, fault, way):
    fault(way)
    folder = run(tmp_path / "run", policy=FAULTY, tasks="Carry", count=1)
    assert verify(folder.path, resimulate=True, workers=1).problems == []


def test_events_must_repeat_only_under_the_code_that_measured_them(folder, monkeypatch):
    monkeypatch.setattr("trivet_toy.ToyEnvironment.note", note_twice)
    assert "the events differ" in "".join(verify(folder.path, resimulate=True, workers=1).problems)
    read_source = provenance.read_source
    monkeypatch.setattr(provenance, "read_source", lambda *suite: read_source(*suite) | {"trivet/new.py": b""})
    assert verify(folder.path, resimulate=True, workers=1).problems == []


def note_twice(environment, kind, subject):
    event = Event(step=len(environment.rows) - 1, kind=kind, subject=subject)
    environment.events += [event, event.replace(kind="appliance")]


def test_a_run_of_other_scenes_still_verifies_but_is_not_resimulated(folder, monkeypatch):
    monkeypatch.setattr(make_plan("toy").simulator, "scene_version", 2)
    assert verify(folder.path).problems == []
    with pytest.raises(UsageError, match="scene_version 1"):
        verify(folder.path, resimulate=True)


def test_a_later_release_may_add_fields_but_a_later_format_is_refused(folder):
    edit_json(folder.episode_path("Carry", 1), novelty=1, reseal=True)
    assert folder.intact_episode("Carry", 1).index == 1
    edit_json(folder.manifest_path, format_version=2)
    with pytest.raises(UsageError, match="Upgrade Trivet"):
        verify(folder.path)
