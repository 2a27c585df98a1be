import os
import subprocess
import sys

import pytest

KERNEL = "from trivet.compiled import kernel\n\n@kernel()\ndef doubled(x):\n    return 2 * x\n"
WITHOUT_FLOCK = """
import errno, fcntl, os
def flock(*_):
    raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
fcntl.flock = flock
"""
READ_ONLY = """
import errno, os, sys
def refuse_writes(event, arguments):
    if event == "open" and str(arguments[0]).startswith(os.environ["TRIVET_CACHE"]) and arguments[2] & os.O_ACCMODE:
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))
sys.addaudithook(refuse_writes)
"""
SAVES_TOGETHER = """
import json, os, sys, time
from pathlib import Path
from doubling import doubled

def late(*names, replace=os.replace):
    Path(f"ready{sys.argv[1]}").touch()
    while len(list(Path().glob("ready*"))) < 2:
        time.sleep(0.01)
    replace(*names)

os.replace = late
doubled(json.loads(sys.argv[1]))
"""


@pytest.fixture
def where(tmp_path):
    (tmp_path / "doubling.py").write_text(KERNEL)
    return {"cwd": tmp_path, "env": os.environ | {"TRIVET_CACHE": str(tmp_path / "cache")}}


def cache_hits(where, prelude=""):
    """Of two signatures of one kernel in a new process, which must give the right answers and say nothing."""
    check = "from doubling import doubled as f; assert (f(3), f(1.5)) == (6, 3.0); print(len(f.stats.cache_hits))"
    done = subprocess.run([sys.executable, "-c", prelude + check], capture_output=True, text=True, timeout=60, **where)
    assert (done.returncode, done.stderr) == (0, "")
    return int(done.stdout)


def test_two_processes_that_fill_an_empty_cache_at_once_spoil_nothing(where):
    racers = [subprocess.Popen([sys.executable, "-c", SAVES_TOGETHER, number], **where) for number in ("3", "1.5")]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert cache_hits(where) == 2


def test_the_cache_needs_no_flock_and_once_warm_no_writing(where, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/compiled.lock").touch()
    assert cache_hits(where, WITHOUT_FLOCK) == 0
    assert cache_hits(where, WITHOUT_FLOCK + READ_ONLY) == 2


def test_damaged_files_are_made_again_in_silence(where, tmp_path):
    assert cache_hits(where) == 0
    for damage in (
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[: len(data) // 8] + bytes(byte ^ 0x55 for byte in data[len(data) // 8 :]),
    ):
        for file in filter(os.path.isfile, (tmp_path / "cache").rglob("*")):
            file.write_bytes(damage(file.read_bytes()))
        assert cache_hits(where) == 0
    assert cache_hits(where) == 2


def test_a_cache_folder_that_cannot_be_made_names_the_fix(tmp_path):
    (tmp_path / "file").touch()
    command = [sys.executable, "-m", "trivet", "run", "debug-robocasa365", tmp_path / "run"]
    done = subprocess.run(command, env=os.environ | {"TRIVET_CACHE": f"{tmp_path}/file/cache"}, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)
    assert b"Set TRIVET_CACHE" in done.stderr
