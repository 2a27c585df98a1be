"""Every `trivet` command in the manual."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.docs.pages import PAGES, ROOT, blocks, commands, editions, follow
from tests.needs import TORCH
from tests.reports.command_line import run_trivet
from trivet.runs.storage.folder import RunFolder

RUN_ELSEWHERE = {
    "--sim robocasa": "tests/robocasa365/official",
    "runs/physx": "tests/fallow/physx",
    "audit particles": "tests/fallow/audits/test_particles.py",
    "lerobot://": "tests/lerobot_package",
    "runs/mine": "tests/workflows/test_leaderboard.py",
    "runs/check": "tests/robocasa365/official",
    "--scheduler": "tests/runs/test_cluster.py",
    "run chores": "tests/robocasa365/builtin/test_own_tasks.py",
    "run puck": "tests/catalog/test_own_simulator.py",
    "audit objects": "tests/fallow/audits/test_command.py",
}
"""These take long to set up. Here only their options are checked."""
PREMISES = {
    "reports": ["runs/a --policy zero", "runs/b --policy random"],
    "run-folder": ["runs/a --policy random"],
    "statistics": ["runs/old --policy zero", "runs/new --policy random"],
}
"""The runs that a page takes its reader to have."""
FACTORIES = "\nmake = make_policy\n"


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("my_policy.py", "new.py"):
        Path(name).write_text((ROOT / "examples/my_policy.py").read_text() + FACTORIES)
    Path("model.pt").write_text("weights")
    Path("ckpt").mkdir()
    for step in (9, 10):
        Path(f"ckpt/step_{step}.pt").write_text(str(step))
    Path("measurements.csv").write_text(blocks("fallow-physics", "csv")[0])


def is_run_elsewhere(words):
    return any(sign in " ".join(words) for sign in RUN_ELSEWHERE)


@pytest.mark.parametrize(("page", "pages"), editions(commands, leaving_out=["learning"]))
def test_a_pages_commands_work_in_their_order(page, pages, readers_folder, request):
    if page != "README":
        request.getfixturevalue("without_workers")
    if page == "policies":
        Path("my_policy.py").write_text(blocks(page, "python", pages=pages)[0])
    if page == "fallow":
        shutil.copy("examples/fallow_lid_camera.py", "my_policy.py")
    steps = [shlex.split(f"trivet run robocasa365-atomic-seen {rest}") for rest in PREMISES.get(page, [])]
    for words in commands(page, pages):
        if words[2:3] == ["puck"]:
            continue  # Its options exist only once the page's package is installed.
        if is_run_elsewhere(words):
            assert run_trivet(*words[1:], "--help") == 0, words
        else:
            steps.append(words)
    # A reduced run falls short of the protocol, and `--publish` says so.
    assert follow(steps) == [int("--publish" in words) for words in steps]


def test_a_command_that_has_gone_stale_is_noticed(readers_folder):
    assert follow([["trivet", "list", "robocasa356"]]) == [2]
    assert run_trivet("run", "robocasa365", "--simulator", "robocasa", "--help") == 2
    assert all((ROOT / path).exists() for path in RUN_ELSEWHERE.values())
    assert sum(len(commands(page)) for page in PAGES) > 40


@TORCH
@pytest.mark.parametrize(("page", "pages"), editions(lambda page, pages: commands(page, pages) * (page == "learning")))
def test_a_policy_is_trained_served_and_compared(page, pages, readers_folder, capfd):
    steps = commands(page, pages)
    assert follow(steps) == [0] * len(steps)
    errors = [float(line.split()[-1]) for line in capfd.readouterr().out.splitlines() if line.startswith("Step")]
    assert errors[-1] < 0.7 * errors[0]
    run = RunFolder("runs/learned")
    assert run.manifest.policy.served
    assert np.abs(run.series("TurnOnElectricKettle", 0)["actions"][:, :6]).max() > 0.01
