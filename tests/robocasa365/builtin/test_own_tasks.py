"""The example in docs/guides/own-tasks.md, as it is printed there."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

from tests.docs.pages import editions
from tests.robocasa365.builtin.support import episode_id
from trivet.contract.errors import UsageError
from trivet.kitchen.fixtures.sink import Sink
from trivet.robocasa365.authoring import Goal, kitchen_benchmark, task
from trivet.robocasa365.builtin.episode import sample_episode


def package_files(page, pages):
    return re.findall(r"```\w+\n# (\S+)\n(.*?)```", pages[page], re.DOTALL) if page == "own-tasks" else []


@pytest.mark.parametrize(("page", "pages"), editions(package_files))
def test_the_documented_package_installs_runs_and_is_neither_resumed_nor_compared_once_edited(page, pages, tmp_path):
    package, site, out = tmp_path / "package", tmp_path / "site", tmp_path / "out"
    package.mkdir()
    for name, text in package_files(page, pages):
        (package / name).write_text(text, encoding="utf-8")
    install = ["pip", "install", "--quiet", "--no-index", "--no-build-isolation", "--target", site, package]
    subprocess.run([sys.executable, "-m", *install], check=True)

    def trivet(*arguments):
        command = [sys.executable, "-m", "trivet", *arguments]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True)

    run = [*re.search(r"^    trivet (run .*)$", pages[page], re.MULTILINE)[1].split(), "--videos", "none"]
    finished = trivet(*run, out)
    assert finished.returncode == 0, finished.stderr
    episode = json.loads((out / "episodes" / "RinseFruit" / "0000.json").read_text(encoding="utf-8"))
    assert (episode["outcome"], episode["final_state"]["memory"]["task_0"]) == ("success", {"steps": 10})

    assert zipfile.ZipFile(out / "source.zip").read("benchmark/chores.py") == (package / "chores.py").read_bytes()

    (site / "chores.py").write_text((package / "chores.py").read_text().replace("steps=10", "steps=1"))
    refused = trivet(*run, out, "--resume")
    assert refused.returncode == 2 and "the benchmark's code changed" in refused.stderr
    assert trivet(*run, tmp_path / "looser").returncode == 0
    refused = trivet("compare", out, tmp_path / "looser")
    assert refused.returncode == 2 and "the code of chores" in refused.stderr


def test_a_function_that_was_not_declared_as_a_task_is_refused():
    with pytest.raises(UsageError, match=r"@task"):
        kitchen_benchmark("chores", "", {print: 100})


def test_two_tasks_of_one_name_are_refused():
    def declared():
        @task("done")
        def wipe(scene): ...

        return wipe

    with pytest.raises(UsageError, match="two tasks named Wipe"):
        kitchen_benchmark("chores", "", {declared(): 100, declared(): 200})


@pytest.mark.parametrize(
    ("faces", "message"), [(False, "where the robot starts. Call scene.face"), (True, "names 2 stages.* It has 0")]
)
def test_an_incomplete_declaration_is_explained(faces, message):
    @task("begun done")
    def careless(scene):
        if faces:
            scene.face(scene.fixture(Sink))
        return Goal("Do it.", handled=[], success=[], stages=[], solve=None)

    with pytest.raises(UsageError, match=message):
        sample_episode(careless, episode_id("Careless"))
