import json
from dataclasses import replace

import pytest

from tests.reports.command_line import run_trivet
from trivet.fallow.audits import objects, physics
from trivet.fallow.audits.checks import AuditReport, holds
from trivet.kitchen.objects.catalogue import make_object


@pytest.fixture(autouse=True)
def few_objects(monkeypatch):
    monkeypatch.setattr(objects, "BODIES", ("lemon", "can"))


def receipt(folder):
    return json.loads((folder / "receipt.json").read_text())


def test_a_passing_audit_leaves_a_receipt_of_every_measurement(tmp_path, capsys):
    assert run_trivet("audit", "objects", tmp_path / "new" / "folder") == 0
    written = receipt(tmp_path / "new" / "folder")
    assert (written["passed"], written["audit"]) == (True, "objects")
    assert "mujoco" in written["versions"]
    fall = next(check for check in written["checks"] if check["name"] == "free_fall")
    assert (fall["subject"], fall["measured"], fall["unit"]) == ("lemon 0", pytest.approx(9.81), "m/s^2")
    assert f"passed all {len(written['checks'])} checks" in capsys.readouterr().out


def test_a_failing_audit_names_the_fault_and_exits_with_1(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(objects, "make_object", lambda *key: replace(make_object(*key), mass_kg=80))
    assert run_trivet("audit", "objects", tmp_path) == 1
    assert receipt(tmp_path)["passed"] is False
    assert "lemon 0, mass_over_bounding_box" in capsys.readouterr().out


def test_an_audit_that_raises_has_not_passed(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "release", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_trivet("audit", "objects", tmp_path)
    assert receipt(tmp_path)["passed"] is False
    assert "ZeroDivisionError" in receipt(tmp_path)["error"]


def test_all_releases_every_instance(tmp_path, monkeypatch):
    monkeypatch.setattr(objects, "CATEGORIES", {"can": objects.CATEGORIES["can"]})
    assert run_trivet("audit", "objects", tmp_path, "--all") == 0
    assert {check["subject"] for check in receipt(tmp_path)["checks"]} == {f"can {number}" for number in range(8)}


def test_documents_lie_beside_the_receipt(tmp_path, monkeypatch):
    monkeypatch.setattr(physics, "audit_physics", lambda: AuditReport([holds("a", "b", True)], {"inventory.json": [1]}))
    assert run_trivet("audit", "physics", tmp_path) == 0
    assert json.loads((tmp_path / "inventory.json").read_text()) == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["object", "new"], "Did you mean 'objects'?"),
        (["inertia", "new", "--all"], "--all applies only"),
        (["objects", "."], "is not empty"),
        (["objects", "notes.txt"], "as a folder"),
    ],
)
def test_bad_usage_writes_nothing(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert run_trivet("audit", *arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
