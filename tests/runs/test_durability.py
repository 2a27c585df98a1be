import contextlib
import errno
import os
import signal

import msgpack
import numpy as np
import pytest

from tests.policies.servers import websocket_server
from tests.runs.support import (
    FAULTY,
    SEEING,
    edit_json,
    episode_files,
    files_under,
    has_ended,
    run,
    start_trivet,
    wait_until,
    written,
)
from tests.toy.install import POLICIES
from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.planning import provenance
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify
from trivet.runs.storage.folder import RunFolder


def test_kills_at_random_moments_lose_and_double_nothing(tmp_path):
    out, generator = tmp_path / "run", np.random.default_rng(6)
    command = ["run", "toy", out, "--policy", SEEING, "--count", 100, "--workers", 2, "--retries", 0, "--resume"]
    arguments = {"skill": 0.6, "pause": 0.005}
    command += [word for key, value in arguments.items() for word in ("--policy-arg", f"{key}={value}")]
    for victim in ("run as it begins", "worker", "run", "run"):
        process = start_trivet(*command)
        moment = written(out) + generator.integers(1, 25)
        if victim == "run as it begins":
            wait_until(out.exists)
        else:
            wait_until(lambda moment=moment: written(out) >= moment)
        workers = process.children()
        for each in workers if victim == "worker" else [process]:
            each.kill()
        process.communicate()  # Returns only when the workers, too, have let go of its standard error.
        assert len(workers) == 2
        wait_until(lambda workers=workers: all(map(has_ended, workers)))
        assert RunFolder(out).receipt.status == ("error" if victim == "worker" else "incomplete")

    resumed = run(out, policy=SEEING, policy_args=arguments, count=100, resume=True)
    calm = run(tmp_path / "calm", policy=SEEING, policy_args={"skill": 0.6}, count=100)
    assert episode_files(resumed) == episode_files(calm)
    assert resumed.receipt.tasks == calm.receipt.tasks
    assert [fault.kind for fault in resumed.receipt.retries] == ["WorkerDiedError"]
    assert verify(out).problems == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_holds_its_folder_and_takes_a_stuck_worker_with_it(tmp_path, fault, number):
    fault("hang")
    out = tmp_path / "run"
    process = start_trivet(
        *("run", "toy", out, "--policy", FAULTY, "--policy-arg", "at=2"),
    )
    try:
        wait_until(lambda: written(out) == 2 and (tmp_path / "counter").stat().st_size == 3)
        with pytest.raises(UsageError, match="Another run is writing"):
            run(out, policy=FAULTY, policy_args={"at": 2}, resume=True)
        (worker,) = process.children()
    finally:
        process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    wait_until(lambda: has_ended(worker))
    assert RunFolder(out).receipt.status == "incomplete"
    if number != signal.SIGKILL:
        assert process.returncode == 1
        assert "episodes are kept" in errors
        assert "Traceback" not in errors
    fault(None)
    assert run(out, policy=FAULTY, policy_args={"at": 2}, resume=True).receipt.successes == 6


@pytest.mark.parametrize("writes_that_fit", range(8))
def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, monkeypatch, writes_that_fit):
    room = iter(range(writes_that_fit))

    def fsync(descriptor):
        if next(room, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(TrivetError, match="No space left on device"):
        patch.setattr(os, "fsync", fsync)
        run(tmp_path / "run", count=1)
    assert RunFolder(tmp_path / "run").receipt.status != "complete"
    assert not list(tmp_path.rglob("*.partial"))
    resumed = run(tmp_path / "run", count=1, resume=True)
    assert episode_files(resumed) == episode_files(run(tmp_path / "calm", count=1))
    assert verify(resumed.path).problems == []


def test_resuming_runs_only_missing_and_damaged_episodes(tmp_path, fault):
    fault(None)
    folder = run(tmp_path / "run", policy=FAULTY)
    whole = episode_files(folder)
    folder.episode_path("Reach", 1).unlink()
    folder.series_path("Carry", 0).write_bytes(b"PK")
    edit_json(folder.episode_path("Carry", 2), outcome="policy_failure")
    folder.receipt_path.write_text("{")
    assert episode_files(run(folder.path, policy=FAULTY, resume=True)) == whole
    assert (tmp_path / "counter").stat().st_size == 6 + 3
    assert len(folder.receipt.retries) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"count": 4, "split": "train"}, "(?s)count was 3.*split was 'test'"),
        ({"tasks": "Reach"}, "tasks was 'Reach,Carry'"),
        ({"latency_ms": 50}, "latency_ms"),
        ({"policy_id": "v2"}, "--policy-id was not given, and is now 'v2'"),
        ({"policy_args": {"checkpoint": "weights.bin", "skill": 0.5}}, "policy.arguments.skill"),
        ({"policy": "zero", "policy_args": {}}, "policy.name"),
        ("mine.py", "the file mine.py changed"),
        ("weights.bin", "the file weights.bin changed"),
        ("source", "Trivet's source changed"),
    ],
)
def test_resuming_refuses_a_change_and_names_it(tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(POLICIES.read_text())
    (tmp_path / "weights.bin").write_text("1")
    options = {"policy": "mine.py:seeing", "policy_args": {"checkpoint": "weights.bin"}}
    run("run", **options).episode_path("Carry", 1).unlink()
    before = files_under(tmp_path / "run")
    if change == "source":
        read_source = provenance.read_source
        monkeypatch.setattr(provenance, "read_source", lambda *suite: read_source(*suite) | {"trivet/new.py": b""})
    elif isinstance(change, str):
        with (tmp_path / change).open("a") as file:
            file.write("# edited")
    else:
        options |= change
    with pytest.raises(UsageError, match=message):
        run("run", **options, resume=True)
    assert files_under(tmp_path / "run") == before


def test_a_live_policy_resumes_only_under_its_id(tmp_path):
    def policy(observation):
        return np.zeros(7)

    run(tmp_path / "unnamed", policy=policy, count=1)
    with pytest.raises(UsageError, match="only if it began with --policy-id"):
        run(tmp_path / "unnamed", policy=policy, count=1, resume=True)
    run(tmp_path / "named", policy=policy, count=1, policy_id="v1")
    assert run(tmp_path / "named", policy=policy, count=1, policy_id="v1", resume=True).receipt.status == "complete"


def test_a_server_that_takes_no_seed_says_so_and_needs_an_id_to_resume(tmp_path):
    def openpi(connection):
        connection.send(msgpack.packb({}))
        for _ in connection:
            actions = {b"__ndarray__": True, b"data": np.zeros((1, 7)).tobytes(), b"dtype": "<f8", b"shape": [1, 7]}
            connection.send(msgpack.packb({"actions": actions}))

    signature = make_plan("toy").benchmark.contract.signature
    with websocket_server(openpi) as address:
        options = {"policy": f"openpi://{address}", "signature": signature, "count": 1, "max_steps": 2}
        manifest = run(tmp_path, **options).manifest
        with pytest.raises(UsageError, match="give --policy-id TEXT as your word"):
            run(tmp_path, **options, resume=True)
        assert run(tmp_path, **options, policy_id="v1", resume=True).receipt.status == "complete"
    assert not manifest.policy.takes_seed
    assert "takes no seed" in manifest.limits[-1]


@pytest.mark.parametrize(
    ("name", "resume", "message"),
    [
        ("notes.txt", False, "is not empty"),
        ("notes.txt", True, "is not a run"),
        ("manifest.json", False, "add --resume"),
        ("manifest.json", True, "manifest.json"),
    ],
)
def test_a_used_folder_is_refused_untouched(tmp_path, name, resume, message):
    (tmp_path / name).write_text("mine")
    with pytest.raises(TrivetError, match=message):
        run(tmp_path, resume=resume)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}
    with contextlib.chdir(tmp_path), pytest.raises(UsageError, match="Not a directory"):
        run(name, resume=resume)


def test_a_policy_edited_during_a_run_is_not_mixed_in(tmp_path, fault):
    fault("kill")
    mine = tmp_path / "mine.py"
    mine.write_text(POLICIES.read_text().replace("os.kill(", "Path(__file__).open('ab', 0).write(b'#'); os.kill("))
    with pytest.raises(TrivetError, match=r"the file .*mine\.py changed"):
        run(tmp_path / "run", policy=f"{mine}:Faulty", policy_args={"at": 1, "times": 1}, in_workers=True)
    assert written(tmp_path / "run") == 1


def test_a_run_is_not_resumed_on_another_opengl(tmp_path, monkeypatch):
    monkeypatch.setattr("trivet_toy.ToySimulator.gl_backend", lambda *_: "egl", raising=False)
    assert run(tmp_path, count=1).manifest.gl_backend == "egl"
    monkeypatch.setattr("trivet_toy.ToySimulator.gl_backend", lambda *_: "osmesa")
    with pytest.raises(UsageError, match=r"\(MUJOCO_GL\) was 'egl', and is now 'osmesa'"):
        run(tmp_path, count=1, resume=True)
