"""Shortcuts for tests that run the toy benchmark."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import psutil

from tests.toy.install import POLICIES
from trivet.runs.execution.coordinator import Coordinator
from trivet.runs.execution.scheduler import open_scheduler
from trivet.runs.planning.plan import make_plan
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import checksum
from trivet.runs.storage.writer import RunWriter

SEEING, FAULTY = f"{POLICIES}:seeing", f"{POLICIES}:Faulty"


def run(path, *, benchmark="toy", in_workers=False, rule=None, **options):
    """The episodes and receipt of an evaluation, with no videos or report and, unless asked, no process to start."""
    plan, folder = make_plan(benchmark, **options), RunFolder(path)
    with (
        contextlib.closing(RunWriter(folder, resume=plan.options.resume)) as writer,
        open_scheduler(plan, in_process=not in_workers) as scheduler,
    ):
        Coordinator(plan, writer, scheduler, [], rule and rule(plan)).run()
    return folder


def files_under(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def episode_files(folder):
    return files_under(folder.path / "episodes")


def edit_json(path, *, reseal=False, **changes):
    fields = json.loads(path.read_text()) | changes
    path.write_text(json.dumps(fields | {"sha256": checksum(fields)} if reseal else fields))


def start_trivet(*arguments, **popen):
    command = [sys.executable, "-m", "trivet", *map(str, arguments)]
    return psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c, **popen
    )


def heed_ctrl_c():
    """The children of a background job inherit SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def written(path):
    return len(list(path.glob("episodes/*/[0-9]*.json")))


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
