"""The example in docs/reference/own-simulator.md as printed, and a simulator for another package's benchmark."""

import os
import re
import sys

import gymnasium
import pytest

import trivet
from tests.docs.pages import PAGES
from tests.reports.command_line import run_trivet
from trivet.catalog.registry import all_benchmarks
from trivet.gym import register_tasks
from trivet.runs.storage.folder import RunFolder


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays files out as an installed package with these entry points."""

    def of(files, entry_points):
        metadata = {"METADATA": "Name: mine\nVersion: 1", "entry_points.txt": entry_points}
        for name, text in (files | {f"mine-1.dist-info/{name}": text for name, text in metadata.items()}).items():
            (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "site" / name).write_text(text)
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    monkeypatch.chdir(tmp_path)
    yield of
    for name in ("puck", "sandpit"):
        sys.modules.pop(name, None)
    for name in ("trivet/Stop-v0", "trivet/puck-v0"):
        gymnasium.registry.pop(name, None)


@pytest.fixture
def puck(install):
    files = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGES["own-simulator"], re.DOTALL))
    install(files, "[trivet.benchmarks]\npuck = puck:PUCK")


def test_the_documented_simulator_runs_in_a_child_with_an_option_of_its_own(puck, capsys):
    command = re.search(r"^    trivet (run .*)$", PAGES["own-simulator"], re.MULTILINE)[1].split()
    assert run_trivet(*command, "out") == 0
    folder = RunFolder("out")
    assert (folder.receipt.successes, folder.manifest.simulator_settings) == (10, {"friction": 0.3})
    assert folder.video_path("Stop", 0).exists()
    assert run_trivet("verify", "out", "--resimulate", "--workers", 1, "--engine-python", sys.executable) == 0
    assert run_trivet("verify", "out", "--resimulate", "--workers", 1, "--friction", 0.1) == 1

    other = trivet.evaluate("puck", "other", policy=lambda observation: [0.0], friction=0.1, videos="none")
    capsys.readouterr()
    assert run_trivet("compare", "out", other.path) == run_trivet(*command[:-1], 0.4, "out", "--resume") == 2
    errors = capsys.readouterr().err
    assert "the simulator's own options" in errors
    assert "simulator_settings.friction was 0.3, and is now 0.4" in errors


def test_its_options_are_listed_checked_and_reach_gymnasium(puck, capsys, caplog):
    assert run_trivet("run", "--help") == 0
    assert re.search(r"--friction VALUE +For --sim rink\. The share", capsys.readouterr().out)
    assert run_trivet("check", "puck", "--policy", "zero", "--friction", 2) == 2
    assert "--friction cannot be '2': it should be less than or equal to 1" in capsys.readouterr().err
    with pytest.raises(trivet.TrivetError, match="Did you mean 'friction'"):
        trivet.evaluate("puck", policy="zero", frictoin=0.1)
    assert run_trivet("check", "puck", "--policy", "zero", "--robocasa-python", "python") == 0
    assert "Ignoring --robocasa-python, which is for --sim robocasa" in caplog.text

    register_tasks()
    with gymnasium.make("trivet/puck-v0", friction=1.0, disable_env_checker=True) as environment:
        start = environment.reset(seed=0)[0]["joint_pos"]
        environment.step([1.0])
        assert environment.step([0.0])[0]["joint_pos"] == pytest.approx(start + 0.05)


def test_a_simulator_is_added_to_a_benchmark_and_to_its_parts(toy, install, caplog):
    source = "import trivet_toy\nSANDPIT = trivet_toy.ToySimulator('sandpit', has_expert=True)"
    entries = [
        "toy = sandpit:SANDPIT",
        "fallow = sandpit:SANDPIT",
        "nothing = sandpit:SANDPIT",
        "robocasa365 = sandpit",
    ]
    install({"sandpit.py": source}, "\n".join(["[trivet.simulators]", *entries]))
    offered = [name for name, each in all_benchmarks().items() if each.simulators[-1].name == "sandpit"]
    assert offered == ["fallow", *(f"fallow-{task}" for task in ("lid", "pan", "drawer", "pour", "oven")), "toy"]
    assert "'nothing', which is no benchmark" in caplog.text
    assert "a trivet.Simulator has `name`" in caplog.text

    folder = trivet.evaluate("toy", "out", sim="sandpit", count=1, workers=1, videos="none")
    assert (folder.manifest.simulator, folder.receipt.successes) == ("sandpit", 2)
    assert b"sandpit.py" in folder.source_path.read_bytes()
