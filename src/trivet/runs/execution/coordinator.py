"""Hands a plan's episodes to workers, writes each as it ends, and keeps the receipt true."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from trivet.contract.errors import TrivetError, UsageError
from trivet.policies.driver import warnings_from
from trivet.policies.redaction import Secrets
from trivet.runs.execution.advice import advice
from trivet.runs.execution.capacity import require_room
from trivet.runs.execution.faults import is_usage, needs_a_mend, to_fault
from trivet.runs.execution.jobs import Job, JobResult, Reply
from trivet.runs.execution.run_jobs import DescribeRun, PlayedEpisode, PlayEpisode, RunDescription
from trivet.runs.execution.scheduler import Scheduler
from trivet.runs.execution.timing import RunTimes
from trivet.runs.planning.manifests import require_same_run
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.folder import DamagedRunError, file_sha256
from trivet.runs.storage.records import Decision, Episode, Fault, Manifest, Receipt, Status
from trivet.runs.storage.tally import Tally
from trivet.runs.storage.writer import RunWriter

_RECEIPT_EVERY_SECONDS = 10.0
_HOW_TO_RESUME = "To finish it, run the same command on that folder with --resume."
_NO_POLICY_ID = (
    "Trivet cannot hash this policy's weights, so a run of it can be resumed only if it began with --policy-id TEXT."
)
_NO_SERVER_ID = (
    "This server does not say which weights it holds. To resume a run against it, or to go on after it has been "
    "restarted, give --policy-id TEXT as your word that they are the same."
)
logger = logging.getLogger("trivet")


class StoppingRule(Protocol):
    """Ends a run as soon as it can be told from another."""

    manifest_sha256: str | None
    """Of the other run, unless that was chosen only after this one had begun."""

    def require_comparable(self, manifest: Manifest) -> None: ...

    def add(self, episode: Episode) -> None:
        """Called once for each episode, in any order."""

    @property
    def decided(self) -> bool: ...

    def decision(self) -> Decision: ...


class RunObserver(Protocol):
    def began(self, manifest: Manifest, notices: list[str]) -> None: ...

    def finished(self, episode: Episode, *, earlier: bool) -> None:
        """`earlier` is for one that a resumed run already had."""


class Coordinator:
    def __init__(
        self,
        plan: Plan,
        writer: RunWriter,
        scheduler: Scheduler,
        observers: Sequence[RunObserver],
        rule: StoppingRule | None = None,
        *,
        admit: Callable[[Manifest], Manifest] = lambda manifest: manifest,
        rounds: int | None = None,
        feed_port: int | None = None,
    ) -> None:
        """`admit` may amend or refuse the manifest before any episode. With `rounds`, later indices wait."""
        self._admit, self._rounds, self._feed_port = admit, rounds or plan.count, feed_port
        self._plan, self._writer, self._scheduler, self._rule = plan, writer, scheduler, rule
        self._observers = observers
        self._folder = writer.folder
        self._started = self._receipt_written = time.monotonic()
        self._earlier = Receipt(status=Status.INCOMPLETE)
        self._retries: list[Fault] = []
        self._warned = False
        self._warnings: dict[str, None] = {}
        """In the order that they were first given."""
        self._fatal: Fault | None = None
        self._times = RunTimes(plan.layout)

    def run(self) -> Receipt:
        """Returns when the run is decided, or has played its rounds. Otherwise raises, with a receipt that says why."""
        description = self._prepare(DescribeRun())
        require_room(self._plan, self._prepare)
        self._begin(description)
        try:
            self._take_stock()
            self._write_receipt(Status.INCOMPLETE)
            self._run_episodes()
            decided = self._rule and self._rule.decision().pairs < self._manifest.planned_episodes
            if not decided and self._tally.episodes < self._manifest.planned_episodes:
                return self._write_receipt(Status.INCOMPLETE)
            return self._write_receipt(Status.DECIDED if decided else Status.COMPLETE, final=True)
        except BaseException as error:
            self._stop(error)
            raise

    def _prepare(self, job: Job[JobResult]) -> JobResult:
        """Does a job that comes before any episode."""
        (reply,) = self._scheduler.as_completed([job], on_retry=lambda _, fault: self._retries.append(fault))
        if reply.fault and not is_usage(reply.fault) and not self._writer.resuming:
            self._writer.claim()
            receipt = Receipt(status=Status.ERROR, error=reply.fault, retries=tuple(self._retries), **self._labels())
            self._writer.write(self._folder.receipt_path, receipt.to_bytes())
        return reply.result()

    def _begin(self, description: RunDescription) -> None:
        manifest = self._admit(description.manifest)
        if self._rule:
            self._rule.require_comparable(manifest)
            manifest = manifest.model_copy(update={"against": self._rule.manifest_sha256})
        self._writer.claim()
        with contextlib.suppress(DamagedRunError):  # All that matters in a receipt is counted again from the episodes.
            self._earlier = self._folder.receipt
        self._why_no_resuming = None
        if not (manifest.policy.identified or manifest.policy.id):
            self._why_no_resuming = _NO_SERVER_ID if manifest.policy.served else _NO_POLICY_ID
        if self._writer.resuming:
            require_same_run(self._folder.manifest, manifest)
            if self._why_no_resuming:
                raise UsageError(f"Cannot resume. {self._why_no_resuming}")
            self._warnings = dict.fromkeys(self._earlier.warnings)
        else:
            self._writer.write(self._folder.manifest_path, manifest.to_bytes())
        # From another working folder, the policy's files would be archived under names that the manifest lacks.
        if manifest.policy.archived == self._folder.manifest.policy.archived or not self._folder.source_path.exists():
            self._writer.write(self._folder.source_path, description.source_zip)
        self._manifest, self._fingerprint = self._folder.manifest, description.fingerprint
        self._tally = Tally(self._manifest)
        self._retries[:0] = [*self._earlier.retries, *filter(None, [self._earlier.error])]
        self._machines = list(self._earlier.other_machines)
        self._note_machine(manifest.machine)
        for observer in self._observers:
            observer.began(self._manifest, [*description.notices, *filter(None, [self._why_no_resuming])])

    def _take_stock(self) -> None:
        for task in self._manifest.tasks:
            for index in self._folder.indices(task.name):
                try:
                    episode = self._folder.intact_episode(task.name, index)
                except DamagedRunError as error:
                    logger.warning("%s That episode will run again.", error)
                    self._retries.append(to_fault(error).model_copy(update={"task": task.name, "index": index}))
                    self._folder.episode_path(task.name, index).unlink()
                    self._folder.video_path(task.name, index).unlink(missing_ok=True)
                else:  # Counting also reads the run of --against, whose damage is no reason to discard this episode.
                    self._count(episode, earlier=True)

    def _run_episodes(self) -> None:
        failed: Reply[PlayedEpisode] | None = None
        self._times = RunTimes(self._plan.layout)
        for reply in self._scheduler.as_completed(self._unfinished(), on_retry=self._note_retry):
            if reply.fault is None:  # Also after a fault: the episodes that were under way are kept.
                self._keep(reply.result())
            elif not failed:
                failed, self._fatal = reply, _placed(reply.fault, reply.job)
        if failed and not (self._rule and self._rule.decided):
            failed.result()

    def _unfinished(self) -> Iterator[PlayEpisode]:
        for episode in self._plan.episodes(interleaved=self._rule is not None):
            if self._rule and self._rule.decided:
                return
            if episode.index < self._rounds and not self._tally.has(episode.task, episode.index):
                yield PlayEpisode(episode.task, episode.index, self._fingerprint, self._plan.lead_in, self._feed_port)

    def _note_retry(self, job: Job[Any], fault: Fault) -> None:
        self._retries.append(_placed(fault, job))
        self._write_receipt(Status.INCOMPLETE)

    def _keep(self, played: PlayedEpisode) -> None:
        self._note_machine(played.machine)
        self._times.add(played.times)
        for warning in played.warnings:
            if warning not in self._warnings:
                self._warnings[warning] = None
                logger.warning("Warning: %s", warning)
                self._write_receipt(Status.INCOMPLETE)  # Before the episode that it is about, whatever happens next.
        episode = played.files.episode
        self._writer.write_episode(episode, played.files)
        self._count(episode, earlier=False)
        if not self._warned:  # A wrong convention should be heard of now, not when the run ends.
            for warning in warnings_from([episode.policy_statistics]):
                self._warned = True
                logger.warning("Warning, from %s %d: %s", episode.task, episode.index, warning)
        if time.monotonic() - self._receipt_written > _RECEIPT_EVERY_SECONDS:
            self._write_receipt(Status.INCOMPLETE)

    def _note_machine(self, machine: Mapping[str, str]) -> None:
        if machine != self._manifest.machine and machine not in self._machines:
            self._machines.append(machine)

    def _count(self, episode: Episode, *, earlier: bool) -> None:
        self._tally.add(episode)
        if self._rule:
            self._rule.add(episode)
        for observer in self._observers:
            observer.finished(episode, earlier=earlier)

    def _stop(self, error: BaseException) -> None:
        interrupted = isinstance(error, KeyboardInterrupt)
        fault = None if interrupted else self._fatal or to_fault(error, Secrets(self._plan.options.policy_args))
        with contextlib.suppress(TrivetError):  # On a full disk, the earlier receipt stays, and is not complete either.
            self._write_receipt(Status.INCOMPLETE if interrupted else Status.ERROR, error=fault)
        where = f"{fault.task} {fault.index} has no outcome. " if fault and fault.task else ""
        next_step = self._why_no_resuming or _HOW_TO_RESUME
        if not self._tally.episodes:
            next_step = "The same command will start it afresh."
        elif fault and needs_a_mend(fault) and not self._plan.policy_is_built_in:
            next_step += " If you change the policy, run it in a new folder instead: one score is of one policy."
        explanation = (
            f"{where}The run is incomplete: {self._tally.episodes} of {self._manifest.planned_episodes} episodes "
            f"are kept in {self._folder.path}. {next_step}"
        )
        if isinstance(error, TrivetError):
            error.args = (f"{error}\n{explanation}",)
        else:
            error.add_note(explanation)

    def _labels(self) -> dict[str, str]:
        return {"benchmark": self._plan.benchmark.name, "simulator": self._plan.simulator.name}

    def _write_receipt(self, status: Status, *, error: Fault | None = None, final: bool = False) -> Receipt:
        measured = final and not self._plan.policy_is_built_in
        statistics = (episode.policy_statistics for episode in self._folder.episodes()) if measured else None
        timing = self._times.timing()
        receipt = Receipt(
            status=status,
            **self._labels(),
            **self._tally.receipt_fields(self._folder if final else None),
            error=error,
            retries=tuple(self._retries),
            decision=self._rule.decision() if self._rule else None,
            warnings=tuple(self._warnings | dict.fromkeys(warnings_from(statistics) if statistics else ())),
            other_machines=tuple(self._machines),
            wall_seconds=round(self._earlier.wall_seconds + time.monotonic() - self._started, 3),
            timing=timing.model_copy(update={"advice": advice(timing, self._plan)}) if timing else self._earlier.timing,
            manifest_sha256=file_sha256(self._folder.manifest_path),
        )
        self._writer.write(self._folder.receipt_path, receipt.to_bytes())
        self._receipt_written = time.monotonic()
        return receipt


def _placed(fault: Fault, job: Job[Any]) -> Fault:
    assert isinstance(job, PlayEpisode)
    return fault.model_copy(update={"task": job.task, "index": job.index})
