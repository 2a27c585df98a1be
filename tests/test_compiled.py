import os
import subprocess
import sys

SAVES_SLOWLY = """
import json, sys, time
from pathlib import Path
from numba.core.caching import IndexDataCacheFile
from doubling import doubled

save_index = IndexDataCacheFile._save_index

def late(self, overloads):
    time.sleep(1.0)
    save_index(self, overloads)

IndexDataCacheFile._save_index = late
Path(f"ready{sys.argv[1]}").touch()
while len(list(Path().glob("ready*"))) < 2:
    time.sleep(0.01)
doubled(json.loads(sys.argv[1]))
"""


def test_two_processes_that_fill_an_empty_cache_at_once_spoil_nothing(tmp_path):
    source = "from trivet.compiled import kernel\n\n@kernel()\ndef doubled(x):\n    return 2 * x\n"
    (tmp_path / "doubling.py").write_text(source)
    where = {"cwd": tmp_path, "env": os.environ | {"TRIVET_CACHE": str(tmp_path / "cache")}}
    racers = [subprocess.Popen([sys.executable, "-c", SAVES_SLOWLY, number], **where) for number in ("3", "1.5")]
    assert [racer.wait() for racer in racers] == [0, 0]
    check = "from doubling import doubled as f; print(f(3), f(1.5), len(f.stats.cache_hits))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True, **where).split() == ["6", "3.0", "2"]


def test_a_cache_folder_that_cannot_be_made_names_the_fix(tmp_path):
    (tmp_path / "file").touch()
    command = [sys.executable, "-m", "trivet", "run", "debug-robocasa365", tmp_path / "run"]
    done = subprocess.run(command, env=os.environ | {"TRIVET_CACHE": f"{tmp_path}/file/cache"}, capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (2, False)
    assert b"Set TRIVET_CACHE" in done.stderr
