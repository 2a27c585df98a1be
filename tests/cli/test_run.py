import importlib
import subprocess
import sys

import pytest

from tests.runs.support import FAULTY, SEEING, edit_json
from trivet.cli import main
from trivet.cli.options import parse_policy_arguments
from trivet.runs.planning.options import OPTION_NAMES, flag
from trivet.runs.storage.folder import RunFolder


@pytest.fixture
def trivet(toy, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(each) for each in arguments])
        return exit_.value.code, *capsys.readouterr()

    return command


def test_run_verify_and_replay(trivet):
    flags = ["--policy", SEEING, "--policy-arg", "skill=0", "--policy-id", "[bold]v1", "--tasks", "Carry", "--seed", 4]
    status, out, errors = trivet("run", "toy", "out", *flags, "--sim", "other", "--latency-ms", 60, "--sensors")
    assert status == 0
    assert "[bold]v1 on toy, other simulator: 0/3 succeeded, 0.0% (Wilson 95% interval 0.0% to 56.1%)" in out
    assert "Running [bold]v1" in errors
    assert "Arm units" in errors
    folder = RunFolder("out")
    manifest = folder.manifest
    assert (manifest.seed, manifest.latency_ms, manifest.sensors, manifest.policy.arguments) == (
        4,
        60,
        True,
        {"skill": 0},
    )
    assert folder.episode("Carry", 0).progress is None

    assert trivet("replay", "out", "Carry", 2, "--width", 64, "--height", 64)[:2] == (0, "out/videos/Carry/0002.mp4\n")
    status, out, _ = trivet("verify", "out")
    assert (status, out) == (0, "out is intact and complete: 0/3 succeeded on toy, other simulator.\n")
    edit_json(folder.episode_path("Carry", 1), outcome="success")
    status, out, _ = trivet("verify", "out")
    assert status == 1
    assert "Carry/0001.json was edited" in out


def test_a_policys_exception_keeps_its_traceback_and_exits_with_1(trivet, monkeypatch):
    monkeypatch.setenv("TOY_COUNTER", "counter")
    monkeypatch.setenv("TOY_FAULT", "raise")
    status, out, errors = trivet("run", "toy", "out", "--policy", FAULTY)
    assert (status, out) == (1, "")
    assert 'in predict\n    raise ZeroDivisionError("the policy\'s own bug")' in errors
    assert "runs/episode.py" not in errors
    assert "The same command will start it afresh" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "toi"], "Did you mean 'toy'"),
        (["run", "toy", "--tasks", "Cary", "--tasks", "Reach"], "Did you mean 'Carry'"),
        (["run", "toy", "--count", "0"], "greater than 0"),
        (["run", "toy", "--count", "many"], "--count"),
        (["run", "toy", "--policy", "a:b", "--policy-arg", "oops"], "checkpoint=model.pt"),
        (["run", "toy", "--against", "nowhere"], "no such folder"),
        (["verify", "."], "has no manifest.json"),
        (["replay", "nowhere", "Carry", "0"], "no such folder"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(trivet, tmp_path, arguments, message):
    status, _, errors = trivet(*arguments)
    assert status == 2
    assert message in errors
    assert "Traceback" not in errors
    assert not list(tmp_path.iterdir())


def test_a_missing_dependency_of_trivets_is_explained(trivet, monkeypatch):
    for name in ("trivet.reports.page", "trivet.workflows.evaluation"):
        monkeypatch.setattr(name, importlib.import_module(name))  # Its package must get the first one back.
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    status, _, errors = trivet("run", "toy")
    assert status == 2
    assert "needs jinja2, which is not installed" in errors


def test_every_option_is_a_flag(trivet, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    _, out, _ = trivet("run", "--help")
    assert [name for name in [*OPTION_NAMES, "robocasa_python"] if flag(name) not in out] == []


def test_policy_arguments_are_json_or_text():
    pairs = ["n=3", "on=False", "sizes=[1, 2.5]", "path=a=b.pt", "step=0100", 'text="7"', "empty=", "word=NaN"]
    expected = [3, False, [1, 2.5], "a=b.pt", "0100", "7", "", "NaN"]
    assert list(parse_policy_arguments(pairs).values()) == expected


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "trivet", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "verify" in done.stdout
    assert "typer" in imported
    assert not imported & {"mujoco", "numba", "scipy", "matplotlib", "av", "distributed", "websockets", "trivet.runs"}


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("Camera(name='top', shape=(32, 32, 3), flipp=True)", "Unknown field 'flipp'"),
        ("Camera(shape=(32, 32, 3))", "`name` is required"),
        ("JointActionSpace(dof=-1)", "`dof` cannot be -1: it should be greater than 0"),
    ],
)
@pytest.mark.parametrize(
    "command", [["run", "toy", "out", "--policy"], ["check", "toy", "--policy"], ["serve", "--port", 0]]
)
def test_an_invalid_declaration_is_explained_once(trivet, tmp_path, command, declaration, expected):
    (tmp_path / "mine.py").write_text(f"import trivet\n\ntrivet.{declaration}\n")
    status, _, errors = trivet(*command, "mine.py:make")
    assert (status, errors.count(expected)) == (2, 1), errors
    assert "mine.py, line 3" in errors
    assert not [text for text in ("Traceback", "pydantic", "ValidationError") if text in errors]
