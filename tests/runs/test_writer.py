import contextlib
import errno
import fcntl
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.runs.support import FAULTY, files_under, has_ended, run, wait_until
from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.replay.verification import verify
from trivet.runs.storage import lock
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.lock import FolderLock
from trivet.runs.storage.writer import RunWriter, write_whole

HOLDS = """
import sys
from pathlib import Path
from trivet.runs.storage import lock
lock.HEARTBEAT_SECONDS = 0.02
if sys.argv[2] == "elsewhere":
    lock._this_machine = lambda: "another"
held = lock.FolderLock(Path(sys.argv[1]))
held.acquire()
print(flush=True)
sys.stdin.readline()
held.require_held()
"""


@contextlib.contextmanager
def holder(folder, place):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", HOLDS, folder, place], text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "\n"
            yield process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.fixture
def quick_expiry(monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.02)
    monkeypatch.setattr(lock, "EXPIRY_SECONDS", 1.0)


@pytest.mark.parametrize("place", ["here", "elsewhere"])
def test_with_no_flock_a_live_run_keeps_its_folder_and_a_killed_one_does_not(
    tmp_path, monkeypatch, quick_expiry, place
):
    def flock(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", flock)
    run(tmp_path).episode_path("Reach", 1).unlink()
    (tmp_path / ".lock").touch()
    with holder(tmp_path, place) as process:
        with pytest.raises(UsageError, match="Another run is writing"):
            run(tmp_path, resume=True)
        process.kill()
        wait_until(lambda: has_ended(process))
        assert run(tmp_path, resume=True).receipt.status == "complete"
    assert not list(tmp_path.glob(".lock-*"))


def test_a_suspended_run_keeps_its_folder_from_its_own_machine(tmp_path, quick_expiry):
    with holder(tmp_path, "here") as process:
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(UsageError, match="Another run is writing"):
            FolderLock(tmp_path).acquire()


def test_a_run_that_was_taken_for_dead_writes_no_more(tmp_path, quick_expiry):
    with holder(tmp_path, "elsewhere") as process:
        process.send_signal(signal.SIGSTOP)
        run(tmp_path, count=1)
        process.send_signal(signal.SIGCONT)
        assert "has lost its lock" in process.communicate("\n")[1]
    with contextlib.closing(RunWriter(RunFolder(tmp_path), resume=True)) as writer:
        next(tmp_path.glob(".lock-*")).unlink()
        with pytest.raises(TrivetError, match="has lost its lock"):
            writer.write(writer.folder.receipt_path, b"")
    assert verify(tmp_path).problems == []


def test_runs_that_arrive_together_never_both_get_in(tmp_path):
    def contend(folder, start):
        start.wait()
        with contextlib.suppress(UsageError):
            (held := FolderLock(folder)).acquire()
            return held

    for number in range(5):
        with ThreadPoolExecutor(4) as threads:
            holders = threads.map(contend, [tmp_path / str(number)] * 4, [threading.Barrier(4)] * 4)
        (only,) = filter(None, holders)
        only.release()


@pytest.mark.parametrize("resume", [False, True])
def test_a_run_with_no_episode_gives_way_to_the_mended_command(tmp_path, fault, resume):
    out = tmp_path / "run"
    fault("raise")
    with pytest.raises(Exception, match="0 of 6 episodes"):
        run(out, policy=FAULTY, policy_args={"at": 0})
    (out / ".cut.partial").touch()
    before = files_under(out)
    with holder(out, "here"), pytest.raises(UsageError, match="Another run is writing"):
        RunWriter(RunFolder(out), resume=resume)
    assert before.items() <= files_under(out).items()

    folder = run(out, seed=5, resume=resume)
    assert (folder.manifest.seed, folder.receipt.status, folder.receipt.retries) == (5, "complete", ())
    assert verify(out).problems == []
    assert not list(out.glob(".*"))


@pytest.mark.parametrize("names", [["source.zip"], ["receipt.json"], ["manifest.json", "source.zip"]])
def test_files_that_only_have_trivets_names_are_never_cleared(tmp_path, names):
    for name in names:
        (tmp_path / name).write_text('{"status": "error"}')
    before = files_under(tmp_path)
    for resume in (False, True):
        with pytest.raises(TrivetError):
            run(tmp_path, resume=resume)
    assert files_under(tmp_path) == before


def test_the_summary_of_a_run_whose_episodes_were_removed_is_kept(tmp_path):
    run(tmp_path / "run", count=1)
    (tmp_path / "run/episodes").rename(tmp_path / "archive")
    with pytest.raises(UsageError, match="already holds a run"):
        run(tmp_path / "run", count=1)


def test_two_writers_of_one_path_each_write_it_whole(tmp_path, monkeypatch):
    both_have_written = threading.Barrier(2)
    monkeypatch.setattr(os, "fsync", lambda descriptor: both_have_written.wait(10))
    contents = [b"a" * 9, b"b" * 5]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write_whole, [tmp_path / "file"] * 2, contents))
    assert [path.read_bytes() in contents for path in tmp_path.iterdir()] == [True]
