"""A real Dask scheduler and real worker processes, all on loopback."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import distributed
import psutil
import pytest

from tests.policies.servers import served
from tests.runs.support import SEEING, episode_files, has_ended, run, wait_until, written
from tests.toy.install import POLICIES, toy_installed
from trivet.contract.errors import TrivetError, UsageError
from trivet.runs.execution import cluster
from trivet.runs.execution.run_jobs import DescribeRun
from trivet.runs.planning.plan import make_plan
from trivet.runs.replay.verification import verify

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Machines:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        contact = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        self.processes.append(psutil.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_worker(self):
        return self.start("worker", self.address, "--nthreads", 1, "--no-nanny", "--local-directory", self.folder)

    def close(self):
        for process in self.processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    with toy_installed(), contextlib.closing(Machines(tmp_path_factory.mktemp("cluster"))) as started:
        started.survivor = started.add_worker()
        yield started


def test_one_served_model_batches_the_queries_of_a_whole_cluster(machines, tmp_path):
    policy = f"{POLICIES.with_name('batched.py')}:Keyed"
    second = machines.add_worker()
    with distributed.Client(machines.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        with served(policy, policy_args={"pause": 0.03}, batch=4) as address:
            folder = run(tmp_path / "cluster", policy=address, count=8, scheduler=machines.address, in_workers=True)
        second.kill()
        wait_until(lambda: len(client.nthreads()) == 1)
    assert max(folder.receipt.timing.batch_sizes) == 2
    assert episode_files(folder) == episode_files(run(tmp_path / "local", policy=policy, count=8))


def test_a_cluster_that_loses_a_worker_gives_the_episodes_of_a_local_run(machines, tmp_path):
    doomed = machines.add_worker()
    with distributed.Client(machines.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    options = {"policy": SEEING, "count": 12}
    slowly = {"policy_args": {"skill": 0.7, "pause": 0.3}, "scheduler": machines.address, "in_workers": True}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, tmp_path / "cluster", **options, **slowly)
        wait_until(lambda: running.done() or (written(tmp_path / "cluster") >= 4 and doomed.children()))
        orphans = doomed.children()
        doomed.kill()
        folder = running.result()

    local = run(tmp_path / "local", **options, policy_args={"skill": 0.7})
    assert episode_files(folder) == episode_files(local)
    assert verify(folder.path).problems == []
    assert {fault.kind for fault in folder.receipt.retries} <= {"WorkerDiedError"}
    assert orphans
    wait_until(lambda: all(map(has_ended, orphans)) and not machines.survivor.children())


def test_workers_need_none_of_the_users_files(machines, tmp_path, monkeypatch, caplog):
    home = tmp_path / "home"
    home.mkdir()
    (home / "skill.txt").write_text("1.0")
    reader = "\n\ndef from_file(path):\n    chatty()\n    return Seeing(float(Path(path).read_text()))\n"
    (home / "mine.py").write_text(POLICIES.read_text() + reader)
    options = {"policy": f"{home}/mine.py:from_file", "policy_args": {"path": f"{home}/skill.txt"}}
    local = run(tmp_path / "local", **options)
    caplog.clear()

    def pack_and_hide(options, pack=cluster.pack):
        shipment = pack(options)
        shutil.rmtree(home)
        return shipment

    monkeypatch.setattr(cluster, "pack", pack_and_hide)
    folder = run(tmp_path / "cluster", **options, scheduler=machines.address, in_workers=True)

    assert episode_files(folder) == episode_files(local)
    # The toy's own module has another name from the workers' folder.
    assert folder.manifest.policy.identity.changes_since(local.manifest.policy.identity) == []
    assert folder.manifest.policy.arguments == local.manifest.policy.arguments
    assert folder.manifest.policy.name == local.manifest.policy.name
    assert verify(folder.path).problems == []
    assert caplog.text.count("Compiling") == 1


def test_an_address_with_no_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="Cannot reach a Dask scheduler"):
            run(tmp_path / "run", scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}", in_workers=True)
    assert not (tmp_path / "run").exists()


def test_losing_the_scheduler_ends_the_run_with_an_error_receipt_and_its_processes(tmp_path):
    options = {"policy": SEEING, "policy_args": {"pause": 0.1}, "count": 100, "in_workers": True}
    with contextlib.closing(Machines(tmp_path)) as machines, ThreadPoolExecutor(1) as thread:
        worker = machines.add_worker()
        running = thread.submit(run, tmp_path / "run", scheduler=machines.address, **options)
        wait_until(lambda: running.done() or written(tmp_path / "run"))
        children = worker.children()
        machines.scheduler.kill()
        with pytest.raises(TrivetError, match=r"(?s)scheduler.*--resume"):
            running.result()
        wait_until(lambda: all(map(has_ended, children)))
    assert json.loads((tmp_path / "run/receipt.json").read_text())["status"] == "error"


def test_a_scheduler_with_no_workers_or_no_answer_is_not_waited_for_for_ever(tmp_path, monkeypatch):
    with contextlib.closing(Machines(tmp_path)) as machines:
        options = {"policy": SEEING, "scheduler": machines.address, "in_workers": True}
        monkeypatch.setenv("TRIVET_CLUSTER_TIMEOUT", "0.5")
        with pytest.raises(TrivetError, match=r"for 0\.5 s: it has no workers.*TRIVET_CLUSTER_TIMEOUT"):
            run(tmp_path / "idle", **options)

        monkeypatch.delenv("TRIVET_CLUSTER_TIMEOUT")
        with contextlib.closing(cluster.Cluster(make_plan("toy", policy=SEEING, scheduler=machines.address))) as frozen:
            frozen.submit(DescribeRun())
            machines.scheduler.suspend()
            monkeypatch.setattr(cluster, "ANSWER_SECONDS", 0.5)
            monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
            with pytest.raises(TrivetError, match=r"did not answer .* within 0\.5 s"):
                frozen.next_reply()


def test_a_frozen_worker_does_not_hold_up_the_start_for_ever(machines, tmp_path, monkeypatch):
    with distributed.Client(machines.address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=120)
    monkeypatch.setattr(cluster, "ANSWER_SECONDS", 1.5)
    machines.survivor.suspend()
    try:
        with pytest.raises(TrivetError, match="did not answer a request that its workers load Trivet"):
            run(tmp_path / "run", policy=SEEING, scheduler=machines.address, in_workers=True)
    finally:
        machines.survivor.resume()
