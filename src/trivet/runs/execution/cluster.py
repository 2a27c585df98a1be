"""Runs jobs on a Dask cluster that need share no file system with this machine.

Each of Dask's threads drives a `WorkerProcess` on its own machine. An episode therefore runs exactly as it does
locally: alone in a process, with that process's random generators and a deadline that can end it.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import itertools
import queue
import secrets
import shutil
import tempfile
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from trivet.contract.errors import TrivetError, UsageError, missing_extra
from trivet.contract.timeouts import timeout_from_environment
from trivet.runs.execution.executors import Notices
from trivet.runs.execution.faults import WorkerDiedError, to_fault
from trivet.runs.execution.jobs import Job, Message, Reply
from trivet.runs.execution.run_jobs import RunDescription
from trivet.runs.execution.shipping import Shipment, pack
from trivet.runs.execution.worker_process import WorkerProcess
from trivet.runs.planning.plan import Plan

try:
    import distributed
except ImportError:
    raise missing_extra("--scheduler", "cluster") from None

Returned = TypeVar("Returned")

CONNECT_SECONDS = 10
ANSWER_SECONDS = 600.0
"""For anything asked of the scheduler. It is twice the time that Dask takes to give up on a silent worker."""
_QUEUE_TIMEOUT = "TRIVET_CLUSTER_TIMEOUT"
_QUEUE_SECONDS = 12 * 3600.0
"""How long a run waits for a worker by default. A batch queue can take a night to supply one."""
IDLE_SECONDS = 120.0
"""A cluster is not told when a run is killed, so a process ends once it has had nothing to do for this long."""


class SilentSchedulerError(TrivetError):
    """The scheduler keeps its connection open, and does not answer."""


class Cluster:
    def __init__(self, plan: Plan) -> None:
        self._address = plan.options.scheduler
        self._queue_seconds = timeout_from_environment(_QUEUE_TIMEOUT, _QUEUE_SECONDS)
        self._run = f"trivet-{uuid.uuid4().hex}"
        self._notices = Notices()
        self._under_way: dict[distributed.Future, Job[Any]] = {}
        self._ended: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        self._starts: dict[str, list[str]] = {}
        self._threads, self._counted = 0, float("-inf")
        self._answers = True
        self._shipment = pack(plan.options)
        pool = _ProcessPool(plan.benchmark.name, self._shipment, IDLE_SECONDS)
        try:
            self._client = _within(
                3 * CONNECT_SECONDS, distributed.Client, self._address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UsageError(
                f"Cannot reach a Dask scheduler at {self._address}: {error}. "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        try:
            self._ask("a subscription to its events", self._client.subscribe_topic, self._run, self._hear)
            # The scheduler gives a plugin to every worker, those that join later included.
            self._ask("a request that its workers load Trivet", self._client.register_plugin, pool, name=self._run)
        except SilentSchedulerError:
            self.close()
            raise
        except Exception as error:
            self.close()
            raise UsageError(
                f"The cluster's workers cannot load Trivet ({error!r}). Install this version of it on every machine."
            ) from None

    @property
    def slots(self) -> int:
        """More than the cluster has threads. The surplus hides the network's delay, and makes an adaptive one grow."""
        return 2 * self._count_threads() + 1

    def submit(self, job: Job[Any]) -> None:
        self._require_connection()
        if not self._count_threads():
            self._notices.show(f"The scheduler at {self._address} has no workers. Waiting for one to join.")
        key = f"trivet-{uuid.uuid4().hex}"
        self._starts[key] = []
        future = self._client.submit(_run_job, self._run, job.to_message(), key=key)
        self._under_way[future] = job
        future.add_done_callback(self._ended.put)

    def next_reply(self) -> Reply[Any]:
        future = self._next_ended()
        job = self._under_way.pop(future)
        # Dask gives a lost worker's job to another by itself, and gives up on one that has killed several.
        lost = self._starts.pop(str(future.key))[:-1]
        restarts = tuple(to_fault(WorkerDiedError(f"The cluster lost its worker {each}.")) for each in lost)
        try:
            message = _within(ANSWER_SECONDS, future.result)
        except Exception as error:
            # A result that never comes was lost with its worker.
            kind = WorkerDiedError if isinstance(error, distributed.KilledWorker | TimeoutError) else TrivetError
            return Reply(job, fault=to_fault(kind(f"The cluster could not run a job: {error!r}.")))
        reply = dataclasses.replace(Reply.from_message(job, message), restarts=restarts)
        if isinstance(reply.value, RunDescription) and message["was_unpacked"]:
            manifest = self._shipment.restore_names(reply.value.manifest)
            return dataclasses.replace(reply, value=dataclasses.replace(reply.value, manifest=manifest))
        return reply

    def close(self) -> None:
        if self._answers and self._client.status == "running":
            with contextlib.suppress(Exception):  # Whatever is left ends once it has been idle.
                _within(CONNECT_SECONDS, self._client.cancel, list(self._under_way))
                _within(3 * CONNECT_SECONDS, self._client.unregister_worker_plugin, self._run)
        with contextlib.suppress(TimeoutError):
            _within(CONNECT_SECONDS, self._client.close)

    def _next_ended(self) -> distributed.Future:
        """A job that is running is bounded where it runs. This bounds the time in which none is."""
        last_at_work = time.monotonic()
        while True:
            future = None
            with contextlib.suppress(queue.Empty):
                future = self._ended.get(timeout=1)
            self._require_connection()
            if future is not None:
                return future
            if self._count_threads() and any(self._starts.values()):
                last_at_work = time.monotonic()
            elif time.monotonic() - last_at_work > self._queue_seconds:
                cause = "its workers are all busy or paused" if self._threads else "it has no workers"
                raise TrivetError(
                    f"The scheduler at {self._address} has run nothing of this run for {self._queue_seconds:g} s: "
                    f"{cause}. Start one with `dask worker {self._address}`, or raise {_QUEUE_TIMEOUT} to wait longer."
                )

    def _count_threads(self) -> int:
        if time.monotonic() - self._counted > 2:
            facts = self._ask("a request to count its workers", self._client.scheduler_info, n_workers=0)
            self._threads, self._counted = facts.get("total_threads", self._threads), time.monotonic()
        return self._threads

    def _ask(self, what: str, method: Callable[..., Returned], *arguments: Any, **keywords: Any) -> Returned:
        try:
            return _within(ANSWER_SECONDS, method, *arguments, **keywords)
        except TimeoutError:
            self._answers = False
            raise SilentSchedulerError(
                f"The Dask scheduler at {self._address} did not answer {what} within {ANSWER_SECONDS:g} s. "
                "See its log and its workers' logs, and restart whichever is stuck."
            ) from None

    def _hear(self, event: tuple[float, Message]) -> None:
        _, news = event
        if "notice" in news:
            self._notices.show(news["notice"])
        else:
            self._starts.get(news["started"], []).append(news["worker"])

    def _require_connection(self) -> None:
        if self._client.status != "running":
            raise TrivetError(f"Lost the connection to the Dask scheduler at {self._address}.")


def _within(seconds: float, function: Callable[..., Returned], /, *arguments: Any, **keywords: Any) -> Returned:
    """Raises `TimeoutError` if the call takes longer, and leaves it behind. Few of Dask's own calls take a timeout."""
    outcome: concurrent.futures.Future[Returned] = concurrent.futures.Future()

    def call() -> None:
        try:
            outcome.set_result(function(*arguments, **keywords))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()  # A pool's thread would be waited for as Python exits.
    if not concurrent.futures.wait([outcome], seconds).done:
        raise TimeoutError(f"no answer in {seconds:g} s")
    return outcome.result()


class _ProcessPool(distributed.WorkerPlugin):
    """One run's processes beside one Dask worker."""

    def __init__(self, benchmark: str, shipment: Shipment, idle_seconds: float) -> None:
        self._benchmark, self._shipment, self._idle_seconds = benchmark, shipment, idle_seconds

    def setup(self, worker: distributed.Worker) -> None:
        self._lock = threading.Lock()
        self._idle: dict[WorkerProcess, threading.Timer] = {}
        self._busy: set[WorkerProcess] = set()
        self._scratch: str | None = None
        # Slots share out the servers of `--policy A,B`. No machine knows of the others, so each starts at random.
        self._slot_numbers = itertools.count(secrets.randbelow(1 << 16))
        self._slots: weakref.WeakKeyDictionary[WorkerProcess, int] = weakref.WeakKeyDictionary()
        self._options, self._local_directory = self._shipment.options, worker.local_directory

    async def teardown(self, worker: distributed.Worker) -> None:
        await asyncio.to_thread(self._end_all)

    def call(self, request: Message, on_notice: Callable[[str], None]) -> Message:
        with self._process() as process:
            return process.call(request, on_notice, self._slots[process]) | {"was_unpacked": self._scratch is not None}

    @contextlib.contextmanager
    def _process(self) -> Iterator[WorkerProcess]:
        with self._lock:
            if self._idle:
                process, timer = self._idle.popitem()
                timer.cancel()
            else:
                process = self._start()
            self._busy.add(process)
        try:
            yield process
        finally:
            with self._lock:
                self._busy.discard(process)
                timer = self._idle[process] = threading.Timer(self._idle_seconds, self._retire, [process])
                timer.daemon = True
                timer.start()

    def _start(self) -> WorkerProcess:
        if self._scratch is None and not self._shipment.is_already_here():
            self._scratch = tempfile.mkdtemp(prefix="trivet-", dir=self._local_directory)
            self._options = self._shipment.unpack(Path(self._scratch))
        process = WorkerProcess(self._benchmark, self._options, self._scratch or self._shipment.working_folder)
        self._slots[process] = next(self._slot_numbers)
        return process

    def _retire(self, process: WorkerProcess) -> None:
        with self._lock:
            timer = self._idle.pop(process, None)
        if timer:
            timer.cancel()
            process.close()

    def _end_all(self) -> None:
        with self._lock:
            busy, idle = list(self._busy), list(self._idle)
        for process in busy:
            process.kill()
        for process in idle:
            self._retire(process)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)


def _run_job(run: str, request: Message) -> Message:
    worker = distributed.get_worker()
    pool = worker.plugins[run]
    assert isinstance(pool, _ProcessPool)
    worker.log_event(run, {"started": worker.get_current_task(), "worker": worker.address})
    return pool.call(request, lambda notice: worker.log_event(run, {"notice": notice}))
