"""Where a run's jobs are done: in this process, in local workers or on a cluster."""

from __future__ import annotations

import contextlib
import logging
import os
import queue
import threading
from collections import Counter, deque
from typing import Any, Protocol

from trivet.policies.object_graph import torch_modules_of
from trivet.policies.randomness import keeping_generators
from trivet.policies.torch_models import keeping_running_statistics
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.deadlines import call_within
from trivet.runs.execution.faults import to_fault
from trivet.runs.execution.jobs import Job, Message, Reply, attempt
from trivet.runs.execution.worker_process import CAMERA_THREADS, COMPACT_HEAP, WorkerProcess
from trivet.runs.planning.layout import count_cores, visible_device
from trivet.runs.planning.plan import Plan


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs keep every worker busy."""

    def submit(self, job: Job[Any]) -> None: ...

    def next_reply(self) -> Reply[Any]:
        """Wait for whichever job ends first."""

    def close(self) -> None:
        """Abandon any jobs, and leave no process behind."""


class InProcess:
    """For a live policy, which cannot be sent anywhere. Jobs run in the caller's thread, when it waits for them.

    Closing it leaves the caller's random generators and model as it found them.
    """

    slots = 1

    def __init__(self, plan: Plan) -> None:
        self.context = JobContext(plan, call_within)
        self._waiting: deque[Job[Any]] = deque()
        self._as_found = contextlib.ExitStack()
        self._as_found.enter_context(keeping_generators())
        self._as_found.enter_context(keeping_running_statistics(torch_modules_of(plan.live_policy)))

    def submit(self, job: Job[Any]) -> None:
        self._waiting.append(job)

    def next_reply(self) -> Reply[Any]:
        reply = attempt(self._waiting.popleft(), self.context)
        if isinstance(reply.original_error, KeyboardInterrupt):
            raise reply.original_error
        return reply

    def close(self) -> None:
        with self._as_found:
            self.context.close()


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
    """Slot s is in worker s modulo their number."""

    def __init__(self, plan: Plan) -> None:
        layout = plan.layout
        self.slots = layout.slots
        heap = COMPACT_HEAP if layout.slots > layout.workers else {}
        idle_cores = {CAMERA_THREADS: os.environ.get(CAMERA_THREADS) or str(max(count_cores() // layout.workers, 1))}
        self._workers = [
            # A worker that draws with OpenGL does so on the GPU that its copy of the policy has.
            WorkerProcess(
                plan.benchmark.name, plan.options, environment=heap | idle_cores | visible_device(plan.options, number)
            )
            for number in range(layout.workers)
        ]
        # A batch may yet be refused for want of memory, so it starts no more at once than there are cores.
        for worker in self._workers[: count_cores() if plan.options.batch > 1 else None]:
            worker.start()
        self._idle = list(reversed(range(self.slots)))
        self._replies: queue.SimpleQueue[tuple[int, Reply[Any]]] = queue.SimpleQueue()
        self._notices = Notices()

    def submit(self, job: Job[Any]) -> None:
        threading.Thread(target=self._do, args=(self._take_slot(), job), daemon=True).start()

    def next_reply(self) -> Reply[Any]:
        slot, reply = self._replies.get()
        self._idle.append(slot)
        return reply

    def close(self) -> None:
        busy = self._jobs_by_worker()
        for number, worker in enumerate(self._workers):
            worker.kill() if busy[number] else worker.dismiss()
        for worker in self._workers:
            worker.close()

    def _jobs_by_worker(self) -> Counter[int]:
        return Counter(slot % len(self._workers) for slot in set(range(self.slots)) - set(self._idle))

    def _take_slot(self) -> int:
        """In the worker with the least to do, and of those the latest used, which has its policy and task at hand."""
        busy = self._jobs_by_worker()
        slot = min(reversed(self._idle), key=lambda slot: busy[slot % len(self._workers)])
        self._idle.remove(slot)
        return slot

    def _do(self, slot: int, job: Job[Any]) -> None:
        try:
            reply = self._reply_to(job, slot)
        except Exception as error:  # Such as no memory to start a process in. Unreported, it would hang the run.
            reply = Reply(job, fault=to_fault(error))
        self._hand_in(slot, reply)

    def _reply_to(self, job: Job[Any], slot: int, hosting: Message | None = None) -> Reply[Any]:
        worker = self._workers[slot % len(self._workers)]
        return Reply.from_message(job, worker.call(job.to_message(), self._notices.show, slot, hosting))

    def _hand_in(self, slot: int, reply: Reply[Any]) -> None:
        self._replies.put((slot, reply))
