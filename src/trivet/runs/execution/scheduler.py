"""Keeps an executor's workers busy with jobs, and starts a job again after a fault that may pass."""

from __future__ import annotations

import logging
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from trivet.runs.execution.executors import Executor, InProcess, LocalWorkers
from trivet.runs.execution.faults import retries_allowed
from trivet.runs.execution.hosted_workers import HostedWorkers
from trivet.runs.execution.jobs import Job, JobResult, Reply
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.records import Fault

OnRetry = Callable[[Job[Any], Fault], None]


class Scheduler:
    def __init__(self, executor: Executor, retries: int | None = None) -> None:
        """`retries` is the user's `--retries`, if they gave it."""
        self._executor, self._retries = executor, retries

    def run(self, job: Job[JobResult]) -> JobResult:
        """Raises the job's fault, once no retry is left."""
        (reply,) = self.as_completed([job])
        return reply.result()

    def results(self, jobs: Iterable[Job[JobResult]]) -> Iterator[JobResult]:
        """In the order of the jobs, whichever ends first. Raises the first fault for which no retry is left."""
        awaited: deque[Job[JobResult]] = deque()
        ended: dict[int, JobResult] = {}

        def noted() -> Iterator[Job[JobResult]]:
            for job in jobs:
                awaited.append(job)
                yield job

        for reply in self.as_completed(noted()):
            ended[id(reply.job)] = reply.result()
            while awaited and id(awaited[0]) in ended:
                yield ended.pop(id(awaited.popleft()))

    def as_completed(
        self, jobs: Iterable[Job[JobResult]], *, keep_going: bool = False, on_retry: OnRetry = lambda job, fault: None
    ) -> Iterator[Reply[JobResult]]:
        """Each job's last reply, as it ends. Jobs are drawn only as workers come free.

        After a fault for which no retry is left, only the jobs under way are waited for, unless `keep_going`.
        """
        waiting, under_way, stopping = iter(jobs), 0, False
        faults: Counter[int] = Counter()
        ended: Reply[JobResult] | None = None
        while True:
            # Workers get their next job before the last is handed over, so that none waits for the disk.
            while not stopping and under_way < self._executor.slots and (job := next(waiting, None)):
                self._executor.submit(job)
                under_way += 1
            if ended:
                yield ended
            if not under_way:
                return
            reply = self._executor.next_reply()
            for fault in reply.restarts:
                on_retry(reply.job, fault)
            if reply.fault and not stopping and self._may_retry(reply.job, reply.fault, faults):
                on_retry(reply.job, reply.fault)
                self._executor.submit(reply.job)
                ended = None
            else:
                faults.pop(id(reply.job), None)
                ended, under_way = reply, under_way - 1
                stopping |= reply.fault is not None and not keep_going

    def close(self) -> None:
        """Abandon any jobs, and leave no process behind."""
        self._executor.close()

    def _may_retry(self, job: Job[Any], fault: Fault, faults: Counter[int]) -> bool:
        allowed = retries_allowed(fault, self._retries)
        faults[id(job)] += 1
        if (count := faults[id(job)]) <= allowed:
            logging.getLogger("trivet").warning(
                "Starting %s again (%d of %d). %s", job.label, count, allowed, fault.message
            )
        return count <= allowed


def open_scheduler(plan: Plan, *, in_process: bool = False) -> closing[Scheduler]:
    """A live policy's jobs run in this process unless it is batched, and so do any if `in_process`."""
    executor: Executor
    if plan.layout.is_hosted and not in_process:
        executor = HostedWorkers(plan)
    elif in_process or plan.options.policy is None:
        executor = InProcess(plan)
    elif plan.options.scheduler:
        from trivet.runs.execution.cluster import Cluster  # Dask is an optional extra.

        executor = Cluster(plan)
    else:
        executor = LocalWorkers(plan)
    return closing(Scheduler(executor, plan.options.retries))


def open_replay_scheduler(plan: Plan) -> closing[Scheduler]:
    """For jobs on recorded episodes. They run no policy, so a single worker needs no process of its own."""
    return open_scheduler(plan, in_process=plan.workers == 1)
