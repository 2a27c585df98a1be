"""Where a run's jobs are done: in this process, in local workers or on a cluster."""

from __future__ import annotations

import contextlib
import logging
import queue
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from trivet.policies.object_graph import torch_modules_of
from trivet.policies.randomness import keeping_generators
from trivet.policies.torch_models import keeping_running_statistics
from trivet.runs.execution.context import JobContext, Message
from trivet.runs.execution.deadlines import call_within
from trivet.runs.execution.faults import to_error, to_fault
from trivet.runs.execution.worker import WorkerProcess
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.records import Fault


@dataclass(frozen=True)
class Reply:
    tag: Any
    """Whatever the request was submitted with."""
    message: Message
    original_error: BaseException | None = None
    """Where the job ran in this process."""
    restarts: tuple[Fault, ...] = ()
    """What made a cluster start the job again by itself."""

    @property
    def fault(self) -> Fault | None:
        return Fault(**self.message["fault"]) if "fault" in self.message else None

    def result(self) -> Any:
        if fault := self.fault:
            raise self.original_error or to_error(fault)
        return self.message["result"]


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many requests keep every worker busy."""

    def submit(self, request: Message, tag: Any = None) -> None: ...

    def next_reply(self) -> Reply:
        """Wait for whichever request ends first."""

    def close(self) -> None:
        """Abandon any requests, and leave no process behind."""


class InProcess:
    """For a live policy, which cannot be sent anywhere. Jobs run in the caller's thread, when it waits for them.

    Closing it leaves the caller's random generators and model as it found them.
    """

    slots = 1

    def __init__(self, plan: Plan) -> None:
        self._host = JobContext(plan, call_within)
        self._waiting: deque[tuple[Message, Any]] = deque()
        self._as_found = contextlib.ExitStack()
        self._as_found.enter_context(keeping_generators())
        self._as_found.enter_context(keeping_running_statistics(torch_modules_of(plan.live_policy)))

    def submit(self, request: Message, tag: Any = None) -> None:
        self._waiting.append((request, tag))

    def next_reply(self) -> Reply:
        request, tag = self._waiting.popleft()
        message = self._host.handle(request)
        if "fault" in message and isinstance(self._host.last_error, KeyboardInterrupt):
            raise self._host.last_error
        return Reply(tag, message, self._host.last_error if "fault" in message else None)

    def close(self) -> None:
        with self._as_found:
            self._host.close()


class Notices:
    """Logs each of the workers' notices once, however many of them send it."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._lock = threading.Lock()

    def show(self, text: str) -> None:
        with self._lock:
            if text not in self._seen:
                self._seen.add(text)
                logging.getLogger("trivet").warning("%s", text)


class LocalWorkers:
    def __init__(self, plan: Plan) -> None:
        self.slots = plan.workers
        self._workers = [WorkerProcess(plan.benchmark.name, plan.options) for _ in range(self.slots)]
        self._idle = list(self._workers)
        self._replies: queue.SimpleQueue[tuple[WorkerProcess, Reply]] = queue.SimpleQueue()
        self._notices = Notices()

    def submit(self, request: Message, tag: Any = None) -> None:
        threading.Thread(target=self._call, args=(self._idle.pop(), request, tag), daemon=True).start()

    def next_reply(self) -> Reply:
        worker, reply = self._replies.get()
        self._idle.append(worker)
        return reply

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss() if worker in self._idle else worker.kill()
        for worker in self._workers:
            worker.close()

    def _call(self, worker: WorkerProcess, request: Message, tag: Any) -> None:
        try:
            message = worker.call(request, self._notices.show)
        except Exception as error:  # Such as no memory to start a process in. Unreported, it would hang the run.
            message = {"fault": to_fault(error).model_dump()}
        self._replies.put((worker, Reply(tag, message)))


def open_executor(plan: Plan) -> contextlib.closing[Executor]:
    executor: Executor
    if plan.options.policy is None:
        executor = InProcess(plan)
    elif plan.options.scheduler:
        from trivet.runs.execution.cluster import Cluster  # Dask is an optional extra.

        executor = Cluster(plan)
    else:
        executor = LocalWorkers(plan)
    return contextlib.closing(executor)


def open_replayer(plan: Plan) -> contextlib.closing[Executor]:
    """For jobs on recorded episodes. They run no policy, so a single worker needs no process of its own."""
    executor: Executor = InProcess(plan) if plan.workers == 1 else LocalWorkers(plan)
    return contextlib.closing(executor)


def call(executor: Executor, request: Message) -> Reply:
    executor.submit(request)
    return executor.next_reply()


def replies_to(executor: Executor, requests: Iterable[tuple[Message, Any]]) -> Iterator[Reply]:
    """In the order that they finish. Requests are drawn only as workers come free."""
    under_way = 0
    for request, tag in requests:
        while under_way >= executor.slots:
            yield executor.next_reply()
            under_way -= 1
        executor.submit(request, tag)
        under_way += 1
    for _ in range(under_way):
        yield executor.next_reply()
