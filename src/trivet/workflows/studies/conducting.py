"""Plays the runs of any study into one folder, and keeps its record, page and videos true."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.contract.errors import TrivetError, UsageError
from trivet.contract.text import printable
from trivet.policies.addresses import is_address
from trivet.policies.redaction import concealed
from trivet.reports.formats import StudyReport
from trivet.reports.results import Brief, Result
from trivet.reports.studies.loading import StudyRuns
from trivet.reports.studies.pairs import to_be_filmed
from trivet.runs.execution.coordinator import StoppingRule
from trivet.runs.execution.run_jobs import DescribeRun
from trivet.runs.execution.scheduler import open_replay_scheduler, open_scheduler
from trivet.runs.planning.manifests import differences_between
from trivet.runs.planning.options import BUILT_IN_POLICIES, RunOptions, flag
from trivet.runs.planning.plan import Plan, plan_of_run
from trivet.runs.storage.folder import DamagedRunError, RunFolder
from trivet.runs.storage.lock import FolderLock
from trivet.runs.storage.records import Manifest, Status
from trivet.runs.storage.studies import Role, Study, StudyKind, StudyRecord, StudyRow
from trivet.runs.storage.writer import is_a_run_without_episodes, lasting_files, write_whole
from trivet.workflows.evaluation import run_plan, write_run_report
from trivet.workflows.progress import Progress
from trivet.workflows.tracking import TrackedRun, Tracking, step_of
from trivet.workflows.videos import film_episodes

_ONLY_HOW_IT_RUNS = {
    *("workers", "batch", "devices", "scheduler", "resume", "videos", "retries", "policy_timeout", "settings"),
    *("track", "track_step", "track_to", "watch"),
}
"""Options that a resumed study may change. The simulator's own are compared in the manifests."""
OF_THE_POLICY = ("policy", "privileged", "signature", "adapted_signature", "adapters", "execution_steps")
"""The fields of a manifest that follow from which policy it is."""


@dataclass(frozen=True)
class Arm:
    """One run of a study."""

    row: StudyRow
    plan: Plan
    varies: tuple[str, ...]
    """The fields of its manifest that may differ from those of the study's other runs."""


@dataclass(frozen=True)
class StudyDesign:
    kind: StudyKind
    plan: Plan
    """Of any one run, for what the defaults came to."""
    options: RunOptions
    """As they were given, without what varies."""
    arms: Sequence[Arm]
    announcement: str
    """How many episodes it will play."""


def study_at(out: str | os.PathLike[str]) -> Study:
    if not isinstance(out, str | os.PathLike):
        raise UsageError("Give a benchmark's name, the study's folder, and then keywords.")
    return Study(Path(out).expanduser())


def refuse_options(options: dict[str, Any], command: str, *names: str) -> None:
    if options.get("watch"):
        raise UsageError("--watch shows a single run. Leave it out, and use `trivet view` on the study's runs.")
    for name in names:
        if options.get(name) is not None:
            raise UsageError(f"{flag(name)} does not apply to `trivet {command}`, which chooses that. Leave it out.")


def earlier_rows(study: Study) -> tuple[StudyRow, ...]:
    return study.rows if study.record_path.is_file() else ()


def status_of(folder: RunFolder) -> Status:
    with contextlib.suppress(DamagedRunError):  # Resuming the run writes its receipt again.
        return folder.receipt.status
    return Status.INCOMPLETE


def is_finished(folder: RunFolder) -> bool:
    return status_of(folder) in (Status.COMPLETE, Status.DECIDED)


@contextlib.contextmanager
def conducting(
    design: StudyDesign, study: Study, progress: bool, order: Callable[[StudyRow], Any] = lambda row: 0
) -> Iterator[Conductor]:
    """However the block ends, the record and the page then say how far the study has got. `order` sorts its rows."""
    with Tracking(design.options, study.path) as tracking:
        _require_usable(design, study)
        lock = FolderLock(study.path)
        lock.acquire()
        try:
            conductor = Conductor(design, study, progress, order)
            try:
                conductor.recheck()
                yield conductor
                conductor.film_pairs()
            except BaseException as error:
                conductor.give_up(error)
                raise
            finally:
                tracking.log_scores(conductor.tracked_runs())
        finally:
            lock.release()


class Conductor:
    def __init__(self, design: StudyDesign, study: Study, progress: bool, order: Callable[[StudyRow], Any]) -> None:
        self._design, self.study, self._progress, self._order = design, study, progress, order
        _require_usable(design, study)  # Another may have come and gone before the lock was taken.
        # What was finished stays in the study even if it is no longer asked for, as a deleted checkpoint is not.
        kept = [row.as_planned() for row in earlier_rows(study) if is_finished(study.run(row.run))]
        self._rows = {row.run: row for row in [*(arm.row for arm in design.arms), *kept]}
        self._results: dict[str, Result] = {}
        self._say(design.announcement)
        self._write()

    @property
    def rows(self) -> list[StudyRow]:
        return sorted(self._rows.values(), key=self._order)

    def play_all(self) -> None:
        for arm in self._design.arms:
            if not is_finished(self.study.run(arm.row.run)):
                self.play(arm)

    def recheck(self) -> None:
        """Refuses to go on if the policy of a finished run is no longer what was played.

        To load every checkpoint again would take too long, so only those whose files look newer are loaded.
        """
        checked = set()
        for arm in self._design.arms:
            folder = self.study.run(arm.row.run)
            if not is_finished(folder) or (policy := folder.manifest.policy.model_dump_json()) in checked:
                continue
            checked.add(policy)
            if not (folder.manifest.policy.identified or folder.manifest.policy.id):
                raise UsageError(
                    "Cannot resume. Trivet cannot tell whether this policy's weights are the same, so its study can "
                    "be resumed only if it began with --policy-id TEXT."
                )
            if _may_have_changed(folder):
                with open_scheduler(arm.plan) as scheduler:
                    present = scheduler.run(DescribeRun()).manifest
                unvaried = {"candidate": folder.manifest.candidate}
                _refuse_changes(arm.row.run, differences_between(folder.manifest, present.model_copy(update=unvaried)))

    def episodes(self, run: str) -> list[Brief]:
        return self._results[run].episodes if run in self._results else []

    def play(self, arm: Arm, *, rounds: int | None = None, rule: StoppingRule | None = None, like: str = "") -> None:
        """`like` names the run that it must equal but for what it varies. By default that is the study's first."""
        self._rows.setdefault(arm.row.run, arm.row)
        folder, names = self.study.run(arm.row.run), [row.run for row in self.rows]
        is_candidate = self._design.kind is StudyKind.SELECTION and arm.row.role is Role.MEASURED

        def admit(manifest: Manifest) -> Manifest:
            manifest = manifest.model_copy(update={"candidate": is_candidate})
            self._require_alike(arm, manifest, like)
            return manifest

        videos = "all" if arm.plan.options.videos == "all" and rounds is None else "none"
        plan = dataclasses.replace(arm.plan, options=arm.plan.options.replace(resume=True, videos=videos))
        self._say(f"Run {names.index(arm.row.run) + 1} of {len(names)}: {arm.row.run}")
        run_plan(plan, folder, progress=self._progress, rule=rule, admit=admit, rounds=rounds)
        self._results.pop(arm.row.run, None)
        self._write()

    def film_pairs(self) -> None:
        options, findings = self._design.plan.options, self._write().findings
        if options.videos == "none":
            return
        for run, episodes in to_be_filmed(findings).items():
            folder = self.study.run(run)
            if lacking := [key for key in dict.fromkeys(episodes) if not folder.video_path(*key).exists()]:
                self._say(f"Filming the pairs of {run}.")
                # A worker would take longer to start than a few videos take.
                workers = 1 if len(lacking) <= 2 else None
                plan = plan_of_run(folder.manifest, workers=workers, **options.settings)
                with open_replay_scheduler(plan) as scheduler:
                    film_episodes(folder, lacking, plan, scheduler, Progress(folder, shown=False))
                write_run_report(folder)
        self._write()

    def give_up(self, error: BaseException) -> None:
        """A study that has played nothing leaves nothing that would keep the mended command from starting afresh."""
        begun = [row for row in self.rows if (self.study.run(row.run).path / "episodes").exists()]
        if not begun:
            for path in (self.study.record_path, self.study.report_path):
                path.unlink(missing_ok=True)
            return
        with contextlib.suppress(TrivetError):
            self._write()
        advice = f"The study in {self.study.path} is unfinished. To finish it, give the same command with --resume."
        if isinstance(error, TrivetError):
            error.args = (f"{error}\n{advice}",)
        else:
            error.add_note(advice)

    def tracked_runs(self) -> list[TrackedRun]:
        is_a_curve, tracked = self._design.kind is StudyKind.SELECTION, []
        for number, row in enumerate(self.rows):
            folder = self.study.run(row.run)
            if is_a_curve:
                step = number if row.step is None or row.step % 1 else int(row.step)
                tracked.append(TrackedRun(folder, step, "confirmed" * (row.role is Role.CONFIRMATION)))
            elif row.role is Role.MEASURED:
                tracked.append(TrackedRun(folder, step_of(self._design.plan.options), row.run))
        return tracked

    def _require_alike(self, arm: Arm, manifest: Manifest, like: str) -> None:
        others = [like] if like else [row.run for row in self.rows if row.role is Role.MEASURED and row != arm.row]
        name = next((name for name in others if (self.study.run(name).path / "episodes").exists()), None)
        if name is None:
            return
        first = self.study.run(name).manifest
        unvaried = manifest.model_copy(update={field: getattr(first, field) for field in (*arm.varies, "candidate")})
        _refuse_changes(name, differences_between(first, unvaried))

    def _write(self) -> StudyReport:
        design = self._design
        record = StudyRecord(
            kind=design.kind,
            benchmark=design.plan.benchmark.name,
            options=_shared_options(design),
            rows=tuple(self.rows),
        )
        runs = StudyRuns(self.study, record, self._results)
        self._results, report = runs.results, StudyReport(runs)
        write_whole(self.study.record_path, report.findings.record.to_bytes())
        write_whole(self.study.report_path, report.page(self.study.report_path))
        return report

    def _say(self, text: str) -> None:
        if self._progress:
            print(printable(text), file=sys.stderr)


def _may_have_changed(folder: RunFolder) -> bool:
    policy, begun = folder.manifest.policy, folder.manifest_path.stat().st_mtime
    if policy.name in BUILT_IN_POLICIES:
        return False
    files = [path for path in map(Path, policy.files) if path.is_file()]
    return policy.served or not policy.identified or any(path.stat().st_mtime > begun for path in files)


def _refuse_changes(run: str, changes: Sequence[str]) -> None:
    if changes:
        raise UsageError(
            f"The runs of a study may differ in only one thing, but since {run} was played:\n"
            + "".join(f"  - {change}\n" for change in changes)
            + "Undo the changes, or start a new study in another folder."
        )


def _shared_options(design: StudyDesign) -> dict[str, Any]:
    plan, given = design.plan, design.options.model_dump(mode="json", exclude=_ONLY_HOW_IT_RUNS)
    chosen = {"count": plan.count, "split": plan.split, "horizon": plan.horizon, "renderer": plan.renderer}
    chosen |= {"sim": plan.simulator.name, "tasks": [task.name for task in plan.tasks]}
    if is_address(given.get("policy") or ""):  # The same checkpoint may come back at another address.
        given["policy"] = "a server"
    return dict(json.loads(json.dumps(concealed(given | chosen))))


def _require_usable(design: StudyDesign, study: Study) -> None:
    if not study.record_path.is_file():
        if not all(each.is_dir() and is_a_run_without_episodes(RunFolder(each)) for each in lasting_files(study.path)):
            raise UsageError(f"{study.path} is not empty, and is not a study. Choose a new or empty folder.")
        return
    if not design.options.resume:
        raise UsageError(f"{study.path} already holds a study. Choose a new or empty folder, or add --resume.")
    record, now = study.record, _shared_options(design)
    changed = [flag(name) for name in record.options if now.get(name) != record.options[name]]
    is_same_question = (record.kind, record.benchmark) == (design.kind, design.plan.benchmark.name)
    if not is_same_question or record.rows[0].varied.keys() != design.arms[0].row.varied.keys():
        changed = ["the benchmark, or what varies,"]
    if changed:
        raise UsageError(
            f"Cannot resume, because {' and '.join(changed)} changed since the study began. {study.record_path} has "
            "its options. Give those again, or start a new study in another folder."
        )
