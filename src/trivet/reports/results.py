"""Loads runs, and joins those that are parts of one evaluation."""

from __future__ import annotations

import functools
import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from trivet.contract.environment import EventKind, Outcome
from trivet.contract.errors import UsageError
from trivet.contract.perturbations import as_option
from trivet.contract.text import printable_line
from trivet.policies.redaction import concealed
from trivet.reports.privacy import PublicView
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Episode, Manifest, PlannedTask, Receipt, Status

_CONDITIONS = {
    "signature",
    "execution_steps",
    "latency_ms",
    "perturbations",
    "origin",
    "simulator",
    "simulator_settings",
    "scene_version",
    "renderer",
    "extra_sensors",
    "step_seconds",
    "split",
    "horizon",
    "max_steps",
}


@dataclass(frozen=True, slots=True)
class Brief:
    """What scores and lists need of an episode. Its whole record takes a hundred times the memory."""

    task: str
    index: int
    outcome: Outcome
    reason: str | None
    """None for a success."""
    ending: str
    steps: int
    progress: float | None
    strict: bool | None
    """None where the task has no stricter rule."""
    stages_done: tuple[str, ...]
    start_hash: str
    base_hash: str
    instruction: str

    @classmethod
    def of(cls, episode: Episode) -> Brief:
        return cls(
            task=sys.intern(episode.task),
            index=episode.index,
            outcome=episode.outcome,
            reason=None if episode.succeeded else sys.intern(episode.reason or episode.ending),
            ending=sys.intern(episode.ending),
            steps=episode.steps,
            progress=episode.progress,
            strict=episode.measurements.get("strict"),
            stages_done=tuple(sys.intern(each.subject) for each in episode.events if each.kind is EventKind.STAGE),
            start_hash=episode.start_hash,
            base_hash=episode.base_hash,
            instruction=sys.intern(episode.instruction),
        )

    @property
    def succeeded(self) -> bool:
        return self.outcome is Outcome.SUCCESS


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    manifest: Manifest
    receipt: Receipt
    episodes: dict[str, list[Brief]]
    """By task."""
    altered: bool
    """Whether the episodes are no longer those that the receipt counted."""

    @classmethod
    def load(cls, path: Path) -> Run:
        folder = RunFolder(path)
        manifest, receipt = folder.manifest, folder.receipt
        episodes = {task.name: list(map(Brief.of, folder.episodes(task.name))) for task in manifest.tasks}
        altered = receipt.status in (Status.COMPLETE, Status.DECIDED) and any(
            score.sha256 not in (None, folder.task_sha256(task)) for task, score in receipt.tasks.items()
        )
        return cls(folder, manifest, receipt, episodes, altered)

    @property
    def name(self) -> str:
        """The folder's own name: a page that is sent on should not give away where it was made."""
        return printable_line(self.folder.path.resolve().name)

    @functools.cached_property
    def public(self) -> PublicView:
        """Whatever a report shows of the user's own text passes through this."""
        return PublicView(self.manifest)

    @property
    def finished_episodes(self) -> int:
        return sum(map(len, self.episodes.values()))

    @property
    def complete(self) -> bool:
        return self.receipt.status is Status.COMPLETE and self.finished_episodes == self.manifest.planned_episodes

    @property
    def decided(self) -> bool:
        return self.receipt.status is Status.DECIDED


@dataclass(frozen=True, eq=False)
class ScoredTask:
    run: Run
    plan: PlannedTask
    episodes: list[Brief]


@dataclass(eq=False)
class Result:
    """One policy under one set of conditions. Each task comes from one of its runs."""

    runs: list[Run] = field(default_factory=list)
    tasks: dict[str, ScoredTask] = field(default_factory=dict)
    distinction: str = ""
    """What tells it from another in the same report that would have the same label, as a second seed's would."""

    def add(self, run: Run) -> None:
        self.runs.append(run)
        self.tasks |= {task.name: ScoredTask(run, task, run.episodes[task.name]) for task in run.manifest.tasks}

    def is_continued_by(self, run: Run) -> bool:
        is_worded_alike = bool(self.manifest.instructions) == bool(run.manifest.instructions)
        return (
            is_worded_alike
            and same_evaluation(self.manifest, run.manifest)
            and self.tasks.keys().isdisjoint(run.episodes)
        )

    @property
    def manifest(self) -> Manifest:
        """For the policy and the conditions, which all of the runs share."""
        return self.runs[0].manifest

    @property
    def label(self) -> str:
        policy = self.runs[0].public.manifest.policy
        arguments = ", ".join(
            f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in policy.arguments.items()
        )
        label = policy.id or (f"{policy.name}({arguments})" if arguments else policy.name)
        return f"{label} [{self.distinction}]" if self.distinction else label

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(run.manifest.benchmark for run in self.runs))

    @property
    def episodes(self) -> list[Brief]:
        return [episode for task in self.tasks.values() for episode in task.episodes]

    @property
    def status(self) -> str:
        """`complete`, or else the first thing that makes it no result."""
        for run in self.runs:
            if run.altered:
                return "altered"
            if not run.complete:
                return "decided" if run.decided else "incomplete"
        return "complete"


def same_evaluation(a: Manifest, b: Manifest) -> bool:
    """Whether the runs are of one policy under the same conditions, whatever their tasks and seeds."""
    return same_policy(a, b) and all(getattr(a, name) == getattr(b, name) for name in _CONDITIONS)


def same_policy(a: Manifest, b: Manifest) -> bool:
    """Whether the manifests show it. For a live model or a foreign server, only the user's `--policy-id` can."""
    first, second = a.policy, b.policy
    if not (first.id or (first.identified and second.identified)):
        return False
    if a.privileged and a.source_sha256 != b.source_sha256:
        return False  # The expert is a part of that source.
    said = [(each.name, each.id, concealed(each.arguments), each.served, each.takes_seed) for each in (first, second)]
    changes = first.identity.changes_since(second.identity) + second.identity.changes_since(first.identity)
    return said[0] == said[1] and not changes


def load_result(run_folder: Path) -> Result:
    return load_results([run_folder])[0]


def load_results(run_folders: Iterable[Path]) -> list[Result]:
    """Runs of one policy on different tasks make one result. Any other run makes its own."""
    results: list[Result] = []
    for run in map(Run.load, run_folders):
        result = next((result for result in results if result.is_continued_by(run)), None)
        if result is None:
            results.append(result := Result())
        result.add(run)
    if not results:
        raise UsageError("There is nothing to report. Give at least one run folder.")
    namesakes: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        namesakes[result.label].append(result)
    for group in namesakes.values():
        _tell_apart(group)
    return results


def _tell_apart(namesakes: list[Result]) -> None:
    """By their seeds and perturbations where that is all that differs, and otherwise by their folders."""
    manifests = [result.manifest for result in namesakes]
    by_condition = [
        [f"seed {each.seed}" for each in manifests],
        [as_option(each.perturbations) or "plain" for each in manifests],
    ]
    differing = [words for words in by_condition if len(set(words)) > 1]
    distinctions = [", ".join(words[number] for words in differing) for number in range(len(namesakes))]
    if len(set(distinctions)) < len(namesakes) or len({each.policy.model_dump_json() for each in manifests}) > 1:
        distinctions = [result.runs[0].name for result in namesakes]
    for result, distinction in zip(namesakes, distinctions, strict=True):
        result.distinction = distinction
