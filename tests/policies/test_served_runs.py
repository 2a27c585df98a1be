"""Whole runs against servers."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import trivet
from tests.policies.openpi_server import OpenPiServer
from tests.policies.servers import EXAMPLE, port_of, refusing_port, served, serving_process, websocket_server
from trivet.cli import main
from trivet.contract.errors import PolicyConnectionError, TrivetError, UsageError
from trivet.runs.storage.folder import RunFolder

WANDERER = """
import os, random, signal
import numpy as np

class Wanderer:
    def __init__(self, speed=1.0):
        self.speed, self.queries = speed, 0

    def reset(self, seed):
        self.drift = np.random.default_rng(seed).normal(size=7)

    def predict(self, observation):
        self.queries += 1
        if self.queries == int(os.environ.get("DIE_AT_QUERY", 0)):
            os.kill(os.getpid(), signal.SIGKILL)
        self.drift += observation.sensors["top"].mean() / 255 - observation.state["ee_pose"][0]
        return self.speed * np.sin(self.drift + np.random.normal(size=7) + random.random())
"""
SMALL = {"tasks": ["Carry"], "count": 4, "max_steps": 5, "videos": "none", "progress": False}

pytestmark = pytest.mark.usefixtures("toy")


@pytest.fixture
def wanderer(tmp_path):
    (tmp_path / "wanderer.py").write_text(WANDERER)
    return f"{tmp_path}/wanderer.py:Wanderer"


def final_hashes(run):
    return [episode.final_hash for episode in run.episodes()]


def test_a_served_policy_ends_each_episode_as_it_does_in_process(wanderer, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIVET_TOKEN", "sesame")
    local = trivet.evaluate("toy", tmp_path / "local", policy=wanderer, **SMALL)
    with serving_process(wanderer) as (_, address):
        remote = trivet.evaluate("toy", tmp_path / "served", policy=address, workers=2, **SMALL)
    assert final_hashes(remote) == final_hashes(local)
    assert len(set(final_hashes(local))) == 4
    assert not any(b"sesame" in file.read_bytes() for file in remote.path.rglob("*") if file.is_file())


def test_a_killed_server_gives_retries_then_an_error_receipt_and_the_run_resumes(wanderer, tmp_path, monkeypatch):
    monkeypatch.setenv("DIE_AT_QUERY", "8")
    options = {"policy_id": "first", "policy_timeout": 3, **SMALL}
    with serving_process(wanderer) as (_, address), pytest.raises(PolicyConnectionError, match="Cannot connect"):
        trivet.evaluate("toy", tmp_path / "run", policy=address, **options)
    run = RunFolder(tmp_path / "run")
    assert (run.receipt.status, run.receipt.episodes, run.receipt.error.index) == ("error", 1, 1)
    assert len(run.receipt.retries) == 2
    assert "was lost" in run.receipt.retries[0].message

    monkeypatch.delenv("DIE_AT_QUERY")
    with served(wanderer, policy_args={"speed": 0.5}) as address, pytest.raises(UsageError, match="arguments"):
        trivet.evaluate("toy", run.path, policy=address, resume=True, **options)
    with served(wanderer) as address:
        resumed = trivet.evaluate("toy", run.path, policy=address, resume=True, **options)
    assert final_hashes(resumed) == final_hashes(trivet.evaluate("toy", tmp_path / "local", policy=wanderer, **SMALL))


@pytest.mark.parametrize("speed", [1.0, 0.5], ids=["the same policy", "another policy"])
def test_a_server_that_comes_back_mid_run(speed, wanderer, tmp_path, monkeypatch):
    def supervise():
        process.wait()
        with served(wanderer, port=port_of(address), policy_args={"speed": speed}):
            finished.wait(60)

    monkeypatch.setenv("DIE_AT_QUERY", "8")
    finished = threading.Event()
    with serving_process(wanderer, "--policy-arg", "speed=1.0") as (process, address):
        monkeypatch.delenv("DIE_AT_QUERY")
        (supervisor := threading.Thread(target=supervise)).start()
        try:
            outcome = trivet.evaluate("toy", tmp_path / "run", policy=address, **SMALL)
        except TrivetError as error:
            outcome = error
        finished.set()
    supervisor.join()
    receipt = RunFolder(tmp_path / "run").receipt
    assert receipt.retries[0].index == 1
    if speed == 1.0:
        assert final_hashes(outcome) == final_hashes(
            trivet.evaluate("toy", tmp_path / "local", policy=wanderer, **SMALL)
        )
    else:
        assert (receipt.status, receipt.episodes) == ("error", 1)
        assert "no longer serves the policy" in str(outcome)


def test_an_absent_server_leaves_an_error_receipt(tmp_path, capsys):
    with refusing_port() as place, pytest.raises(SystemExit) as stopped:
        main(["run", "toy", str(tmp_path), "--policy", f"trivet://{place}", "--policy-timeout", "0.1"])
    assert stopped.value.code == 1
    assert RunFolder(tmp_path).receipt.error.kind == "PolicyConnectionError"
    assert "Check that the server is running" in capsys.readouterr().err


def test_invalid_values_from_a_server_are_the_policys_failure(tmp_path):
    with served(lambda observation: np.full(7, np.nan)) as address:
        run = trivet.evaluate("toy", tmp_path, policy=address, **SMALL)
    assert {(episode.outcome, episode.reason) for episode in run.episodes()} == {("policy_failure", "invalid_action")}


def test_the_user_sees_the_served_policys_traceback(tmp_path):
    def broken(observation):
        return observation.sensors["no such camera"]

    with served(broken) as address:
        command = [sys.executable, "-m", "trivet", "run", "toy", tmp_path, "--policy", address]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert 'return observation.sensors["no such camera"]' in result.stderr
    receipt = RunFolder(tmp_path).receipt
    assert (receipt.status, receipt.episodes, receipt.error.message) == ("error", 0, "KeyError: 'no such camera'")


def test_a_preset_needs_an_explicit_simulator_and_says_what_the_built_in_one_means(tmp_path, capsys):
    server = OpenPiServer()
    with websocket_server(server) as place:
        command = ["run", "debug-robocasa365", str(tmp_path), "--count", "1", "--max-steps", "6", "--videos", "none"]
        command += ["--policy", f"openpi://{place}", "--signature", "openpi-robocasa365"]
        with pytest.raises(SystemExit, match="2"):
            main(command)
        assert "--sim robocasa" in capsys.readouterr().err
        assert not server.queries
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--sim", "builtin"])
    assert len(server.queries) == 2
    for text in "".join(capsys.readouterr()), RunFolder(tmp_path).report_path.read_text():
        assert "outside its training data" in " ".join(text.split())


def test_the_example_moves_the_robot_alike_served_and_in_process(tmp_path):
    options = {"count": 1, "max_steps": 10, "videos": "none", "progress": False}
    local = trivet.evaluate("debug-robocasa365", tmp_path / "local", policy=EXAMPLE, **options)
    with served(EXAMPLE) as address:
        remote = trivet.evaluate("debug-robocasa365", tmp_path / "served", policy=address, **options)
    assert final_hashes(remote) == final_hashes(local)
    assert local.series("CloseBlenderLid", 0)["actions"][:, :3].all()
