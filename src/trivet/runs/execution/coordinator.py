"""Hands a plan's episodes to workers, writes each as it ends, and keeps the receipt true."""

from __future__ import annotations

import contextlib
import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Protocol

from trivet.contract.errors import TrivetError, UsageError
from trivet.policies.driver import warnings_from
from trivet.policies.redaction import Secrets
from trivet.runs.execution.context import Message
from trivet.runs.execution.executors import Executor, Reply, call
from trivet.runs.execution.faults import is_usage, needs_a_mend, retries_allowed, to_fault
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

    manifest_sha256: str
    """Of the other run."""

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
        self, plan: Plan, writer: RunWriter, executor: Executor, watcher: RunObserver, rule: StoppingRule | None = None
    ) -> None:
        self._plan, self._writer, self._executor, self._watcher, self._rule = plan, writer, executor, watcher, rule
        self._folder = writer.folder
        self._started = self._receipt_written = time.monotonic()
        self._earlier = Receipt(status=Status.INCOMPLETE)
        self._retries: list[Fault] = []
        self._attempts: Counter[tuple[str, int] | None] = Counter()
        self._warned = False
        self._warnings: dict[str, None] = {}
        """In the order that they were first given."""
        self._fatal: Fault | None = None

    def run(self) -> Receipt:
        """Returns when the run is complete or decided. Otherwise raises, having left a receipt that says why."""
        self._begin(self._describe())
        try:
            self._take_stock()
            self._write_receipt(Status.INCOMPLETE)
            self._run_episodes()
            decided = self._rule and self._rule.decision().pairs < self._manifest.planned_episodes
            return self._write_receipt(Status.DECIDED if decided else Status.COMPLETE, final=True)
        except BaseException as error:
            self._stop(error)
            raise

    def _describe(self) -> Message:
        while True:
            reply = call(self._executor, {"job": "describe"})
            fault = reply.fault
            if fault is None or not self._may_retry(None, fault):
                break
        if fault and not is_usage(fault) and not self._writer.resuming:
            self._writer.claim()
            receipt = Receipt(status=Status.ERROR, error=fault, retries=tuple(self._retries), **self._labels())
            self._writer.write(self._folder.receipt_path, receipt.to_bytes())
        description: Message = reply.result()
        return description

    def _begin(self, description: Message) -> None:
        manifest = Manifest.model_validate_json(description["manifest"])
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
            self._writer.write(self._folder.source_path, description["source"])
        self._manifest, self._fingerprint = self._folder.manifest, description["fingerprint"]
        self._tally = Tally(self._manifest)
        self._retries[:0] = [*self._earlier.retries, *filter(None, [self._earlier.error])]
        self._machines = list(self._earlier.other_machines)
        self._note_machine(manifest.machine)
        self._watcher.began(self._manifest, [*description["notices"], *filter(None, [self._why_no_resuming])])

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
        waiting = self._unfinished()
        under_way = 0
        failed: Reply | None = None
        ended: Reply | None = None
        while True:
            # Workers get their next episode before the last is written, so that none waits for the disk.
            while not failed and under_way < self._executor.slots and (key := next(waiting, None)):
                self._submit(key)
                under_way += 1
            if ended:
                self._keep(ended)
            if not under_way:
                break
            reply, ended = self._executor.next_reply(), None
            under_way -= 1
            self._retries += [_placed(fault, reply.tag) for fault in reply.restarts]
            if reply.fault is None:
                ended = reply
            elif not failed and self._may_retry(reply.tag, reply.fault):
                self._write_receipt(Status.INCOMPLETE)
                self._submit(reply.tag)
                under_way += 1
            elif not failed:  # The episodes that are under way may still finish, and are kept.
                failed, self._fatal = reply, _placed(reply.fault, reply.tag)
        if failed and not (self._rule and self._rule.decided):
            failed.result()

    def _unfinished(self) -> Iterator[tuple[str, int]]:
        for episode in self._plan.episodes(interleaved=self._rule is not None):
            if self._rule and self._rule.decided:
                return
            if not self._tally.has(episode.task, episode.index):
                yield episode.task, episode.index

    def _submit(self, key: tuple[str, int]) -> None:
        self._executor.submit(
            {"job": "episode", "task": key[0], "index": key[1], "fingerprint": self._fingerprint}, key
        )

    def _may_retry(self, key: tuple[str, int] | None, fault: Fault) -> bool:
        allowed = retries_allowed(fault, self._plan.options.retries)
        self._attempts[key] += 1
        if self._attempts[key] > allowed:
            return False
        self._retries.append(_placed(fault, key))
        what = f"{key[0]} {key[1]}" if key else "the policy"
        logger.warning("Starting %s again (%d of %d). %s", what, self._attempts[key], allowed, fault.message)
        return True

    def _keep(self, reply: Reply) -> None:
        result = reply.result()
        files = result["files"]
        self._note_machine(result["machine"])
        for warning in result["warnings"]:
            if warning not in self._warnings:
                self._warnings[warning] = None
                logger.warning("Warning: %s", warning)
                self._write_receipt(Status.INCOMPLETE)  # Before the episode that it is about, whatever happens next.
        episode = Episode.model_validate_json(files["record"])
        self._writer.write_episode(episode, files)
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
        self._watcher.finished(episode, earlier=earlier)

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
        advice = (
            f"{where}The run is incomplete: {self._tally.episodes} of {self._manifest.planned_episodes} episodes "
            f"are kept in {self._folder.path}. {next_step}"
        )
        if isinstance(error, TrivetError):
            error.args = (f"{error}\n{advice}",)
        else:
            error.add_note(advice)

    def _labels(self) -> dict[str, str]:
        return {"benchmark": self._plan.benchmark.name, "simulator": self._plan.simulator.name}

    def _write_receipt(self, status: Status, *, error: Fault | None = None, final: bool = False) -> Receipt:
        measured = final and not self._plan.policy_is_built_in
        statistics = (episode.policy_statistics for episode in self._folder.episodes()) if measured else None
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
            manifest_sha256=file_sha256(self._folder.manifest_path),
        )
        self._writer.write(self._folder.receipt_path, receipt.to_bytes())
        self._receipt_written = time.monotonic()
        return receipt


def _placed(fault: Fault, key: tuple[str, int] | None) -> Fault:
    return fault.model_copy(update={"task": key[0], "index": key[1]}) if key else fault
