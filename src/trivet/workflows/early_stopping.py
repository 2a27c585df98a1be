"""`--against`: stops a run once an anytime-valid test tells it from an earlier one."""

from __future__ import annotations

from trivet.contract.errors import UsageError
from trivet.reports.comparability import require_comparable, require_same_start
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.folder import RunFolder, file_sha256
from trivet.runs.storage.records import Decision, Episode, Manifest, Status
from trivet.stats.sequential import SequentialTest


class Against:
    def __init__(self, other: RunFolder, plan: Plan, test: SequentialTest | None = None) -> None:
        """A sweep gives its own `test`. It chooses the other run as it goes, so a manifest cannot name that."""
        manifest = other.manifest
        if other.receipt.status is not Status.COMPLETE:
            raise UsageError(f"--against needs a complete run, but {other.path} is {other.receipt.status}.")
        lacking = {task.name for task in plan.tasks} - {task.name for task in manifest.tasks}
        if lacking:
            raise UsageError(
                f"{other.path} has no episodes of {', '.join(sorted(lacking))}. Narrow --tasks to its own."
            )
        if manifest.count < plan.count:
            raise UsageError(f"{other.path} has {manifest.count} episodes of each task. Give --count {manifest.count}.")
        self.manifest_sha256 = None if test else file_sha256(other.manifest_path)
        self._other, self._tasks = other, len(plan.tasks)
        self._test = test or SequentialTest()
        self._rounds: dict[int, list[tuple[bool, bool]]] = {}
        self._next_round = 0

    def require_comparable(self, manifest: Manifest) -> None:
        require_comparable(self._other.manifest, manifest)

    def add(self, episode: Episode) -> None:
        theirs = self._other.intact_episode(episode.task, episode.index)
        require_same_start(theirs, episode)
        self._rounds.setdefault(episode.index, []).append((theirs.succeeded, episode.succeeded))
        # Successes end sooner than failures, so the test takes whole rounds in their planned order.
        while not self.decided and len(self._rounds.get(self._next_round, ())) == self._tasks:
            self._test.add_round(self._rounds.pop(self._next_round))
            self._next_round += 1

    @property
    def decided(self) -> bool:
        return self._test.decision is not None

    def decision(self) -> Decision:
        counts = self._test.counts
        return Decision(
            against=str(self._other.path),
            better={"better": "this", "worse": "other", None: None}[self._test.decision],
            pairs=counts.pairs,
            difference=counts.difference if counts.pairs else 0.0,
            interval=self._test.interval,
        )
