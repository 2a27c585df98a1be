"""`--track`: logs a run's or a study's scores at their training steps. No failure of a tracker reaches the run."""

from __future__ import annotations

import contextlib
import importlib.util
import logging
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from trivet.contract.errors import missing_extra
from trivet.contract.perturbations import as_option
from trivet.integrations.trackers import ScoreLog
from trivet.policies.checkpoints import inputs_named_by, training_step
from trivet.policies.lerobot.checkpoint import names_a_checkpoint
from trivet.policies.redaction import Secrets
from trivet.runs.planning.options import RunOptions
from trivet.runs.storage.folder import RunFolder, as_record, read_json
from trivet.runs.storage.records import Episode, Manifest, Record, Status
from trivet.runs.storage.writer import write_whole

_MODULES = {"tensorboard": "tensorboardX", "wandb": "wandb"}
_MOST_VIDEOS = 4
_PROGRESS_EVERY_SECONDS = 30.0


class _Logged(Record):
    """What `tracking.json` holds, so that a later sitting goes on with the same log."""

    run_id: str
    """For W&B."""
    place: tuple[str | None, str | None] = (None, None)
    """The tracker, and `--track-to`."""
    runs: tuple[str, ...] = ()


@dataclass(frozen=True)
class TrackedRun:
    folder: RunFolder
    step: int
    suffix: str = ""
    """Added to the benchmark's name in each tag, for one of several runs at the same step."""


def step_of(options: RunOptions) -> int:
    if options.track_step is not None:
        return options.track_step
    policy = options.policy or ""
    paths = [*inputs_named_by(options.policy_args), *[policy] * names_a_checkpoint(policy)]
    return next((step for step in map(training_step, paths) if step is not None), 0)


class Tracking:
    """Does nothing without `--track`. It writes nothing until there is an episode, so an empty folder stays empty."""

    def __init__(self, options: RunOptions, folder: Path) -> None:
        """Raises `UsageError` if the tracker is not installed, which is better known now than after the run."""
        if options.track and importlib.util.find_spec(_MODULES[options.track]) is None:
            raise missing_extra(f"--track {options.track}", options.track)
        self._options, self._folder, self._path = options, folder, folder / "tracking.json"
        self._is_on = options.track is not None
        self._log: ScoreLog | None = None
        self._newly_logged: list[str] = []
        self._episodes = self._successes = self._episodes_logged = 0
        self._progress_logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._log_progress()
        if self._log is not None:
            with self._guarded():
                self._log.close()
                # Only now, so that what may not have arrived is sent again by the next sitting.
                self._remember(runs=tuple(dict.fromkeys([*self._logged.runs, *self._newly_logged])))

    def began(self, manifest: Manifest, notices: list[str]) -> None:
        self._benchmark = manifest.benchmark

    def finished(self, episode: Episode, *, earlier: bool) -> None:
        self._episodes, self._successes = self._episodes + 1, self._successes + episode.succeeded
        self._episodes_logged += earlier
        if time.monotonic() - self._progress_logged > _PROGRESS_EVERY_SECONDS:
            self._log_progress()

    def log_scores(self, runs: Sequence[TrackedRun]) -> None:
        """Of those that are finished and have not been logged."""
        if not self._is_on:
            return
        with self._guarded():
            finished = [each for each in runs if each.folder.receipt.status in (Status.COMPLETE, Status.DECIDED)]
            logged = self._logged.runs
            fresh = [each for each in finished if self._name(each) not in logged]
            # TensorBoard forgets the points of a tag that lie after a newly written one, so those are written again.
            again = [old for old in finished if any(new.suffix == old.suffix and new.step < old.step for new in fresh)]
            for each in sorted({*fresh, *again}, key=lambda each: (each.step, each.suffix)):
                self._opened().write("step", each.step, *_scores_and_videos(each))
                self._newly_logged.append(self._name(each))

    def _name(self, run: TrackedRun) -> str:
        return f"{run.folder.path.relative_to(self._folder)} at {run.step}"

    def _log_progress(self) -> None:
        if self._is_on and self._episodes > self._episodes_logged:
            self._episodes_logged, self._progress_logged = self._episodes, time.monotonic()
            tag = f"{self._benchmark}-progress/{self._folder.resolve().name}"
            with self._guarded():
                self._opened().write("episodes", self._episodes, {tag: self._successes / self._episodes}, {})

    @property
    def _logged(self) -> _Logged:
        place = self._options.track, self._options.track_to
        found = as_record(_Logged, read_json(self._path), self._path) if self._path.exists() else None
        return found if found and found.place == place else _Logged(run_id=secrets.token_hex(4), place=place)

    def _remember(self, **changes: object) -> _Logged:
        logged = self._logged.model_copy(update=changes)
        write_whole(self._path, logged.to_bytes())
        return logged

    def _opened(self) -> ScoreLog:
        if self._log is None:
            place, logged = self._options.track_to, self._remember()
            if self._options.track == "tensorboard":
                from trivet.integrations.trackers.tensorboard import TensorBoardLog

                self._log = TensorBoardLog(Path(place).expanduser() if place else self._folder / "tensorboard")
            else:
                from trivet.integrations.trackers.wandb import WandbLog

                name = None if place else self._folder.resolve().name  # A run of the user's keeps its own.
                self._log = WandbLog(place or logged.run_id, name, self._folder, may_join=place is None)
        return self._log

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = Secrets(self._options.policy_args).removed_from(f"{type(error).__name__}: {error}")
            if self._is_on:
                logging.getLogger("trivet").warning(
                    "Logging to %s failed, and has stopped (%s). The episodes are safe: --resume logs their scores.",
                    self._options.track,
                    cause,
                )
            self._is_on, self._newly_logged = False, []


def _scores_and_videos(run: TrackedRun) -> tuple[dict[str, float], dict[str, Path]]:
    manifest, receipt = run.folder.manifest, run.folder.receipt
    # A perturbed score must not land on the plain one's curve.
    prefix = "-".join(filter(None, [manifest.benchmark, run.suffix or as_option(manifest.perturbations)]))
    scalars = {f"{prefix}/success_rate": receipt.successes / receipt.episodes, f"{prefix}/episodes": receipt.episodes}
    if receipt.status is Status.COMPLETE and receipt.wilson95:
        scalars[f"{prefix}/wilson95_low"], scalars[f"{prefix}/wilson95_high"] = receipt.wilson95
        scalars |= {f"{prefix}-tasks/{name}": task.successes / task.episodes for name, task in receipt.tasks.items()}
    filmed: dict[str, Path] = {}
    for episode in run.folder.episodes():
        if (video := run.folder.video_path(episode.task, episode.index)).is_file():
            filmed.setdefault(f"{prefix}-videos/{episode.task}-{'success' if episode.succeeded else 'failure'}", video)
        if len(filmed) == _MOST_VIDEOS:
            break
    return scalars, filmed
