import base64
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

import trivet
from tests.runs.support import SEEING, episode_files, run
from tests.toy.install import POLICIES
from trivet.contract.errors import UsageError
from trivet.runs.storage.folder import RunFolder

pytestmark = pytest.mark.usefixtures("toy")


def test_two_workers_give_the_episodes_of_one_and_film_a_success_and_a_failure(tmp_path):
    options = {"policy": SEEING, "policy_args": {"skill": 0.5}, "count": 6}
    before = psutil.Process().children()
    folder = trivet.evaluate("toy", tmp_path / "two", workers=2, **options)
    assert psutil.Process().children() == before
    assert episode_files(folder) == episode_files(run(tmp_path / "one", **options))
    for task in ("Reach", "Carry"):
        outcomes = [episode.succeeded for episode in folder.episodes(task)]
        filmed = {int(path.stem) for path in (folder.path / "videos" / task).iterdir()}
        assert filmed == {outcomes.index(True), outcomes.index(False)}
    assert base64.b64encode(folder.video_path("Carry", 0).read_bytes()) in folder.report_path.read_bytes()


def test_a_script_needs_no_main_guard_and_hears_each_notice_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import trivet\n"
        "print('script ran')\n"
        f"run = trivet.evaluate('toy', policy='{POLICIES}:chatty', workers=2, videos='none')\n"
        "print(run.receipt.successes, run.path.parent)\n"
    )
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run([sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout == "script ran\n6 runs\n", done.stderr
    assert done.stderr.count("noise on standard output") == 2
    assert done.stderr.count("Compiling, with 1 BLAS thread.") == 1
    assert "builtin simulator" in done.stderr


def test_a_live_policy_runs_here_and_every_episode_can_be_filmed(tmp_path, capsys):
    seen = []

    def policy(observation):
        seen.append(observation.instruction)
        return np.zeros(7)

    folder = trivet.evaluate("toy", tmp_path, policy=policy, tasks=["Reach"], max_steps=2, videos="all", progress=False)
    assert seen == ["Reach the red block"] * 6
    assert len(list(folder.path.glob("videos/Reach/*.mp4"))) == 3
    assert capsys.readouterr() == ("", "")


def test_a_video_that_fails_costs_no_result(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("trivet_toy.ToyEnvironment.film", lambda *arguments: 1 / 0)
    folder = trivet.evaluate("toy", tmp_path, policy=lambda observation: np.zeros(7), count=1, tasks="Reach")
    assert folder.receipt.status == "complete"
    assert folder.report_path.exists()
    assert "No video of Reach 0" in caplog.text


def test_ctrl_c_while_filming_leaves_a_complete_run_and_its_report(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("trivet_toy.ToyEnvironment.film", interrupt)
    with pytest.raises(KeyboardInterrupt, match="Only videos are missing"):
        trivet.evaluate("toy", tmp_path, policy=lambda observation: np.zeros(7), count=1)
    assert RunFolder(tmp_path).receipt.status == "complete"
    assert RunFolder(tmp_path).report_path.exists()


def test_mistaken_calls_are_explained():
    with pytest.raises(UsageError, match="policy=model"):
        trivet.evaluate("toy", print)
    with pytest.raises(UsageError, match="needs the folder"):
        trivet.evaluate("toy", resume=True)
