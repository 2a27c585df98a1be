"""Shows a run as it goes: a bar in a terminal or notebook, and now and then a line in a log."""

from __future__ import annotations

import time
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

from trivet.contract.text import printable_line
from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Episode, Manifest

_LINE_EVERY_SECONDS = 30.0


class Progress:
    def __init__(self, folder: RunFolder, *, shown: bool) -> None:
        self._folder = folder
        self._console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False)
        self._drawn = shown and (self._console.is_terminal or self._console.is_jupyter)
        self._bar = rich.progress.Progress(
            rich.progress.SpinnerColumn(),
            rich.progress.BarColumn(bar_width=24),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._row = self._bar.add_task("Loading", total=None)
        self._episodes = self._successes = self._steps_done = 0

    def __enter__(self) -> Self:
        if self._drawn:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._drawn:
            self._bar.stop()

    def began(self, manifest: Manifest, notices: list[str]) -> None:
        self._planned = manifest.planned_episodes
        # Horizons differ tenfold between tasks, so the time left is reckoned in steps and not in episodes.
        self._horizons = {task.name: task.max_steps for task in manifest.tasks}
        self._steps_left = manifest.count * sum(self._horizons.values())
        self._started = self._last_line = time.monotonic()
        self._say(
            f"Running {manifest.policy_label} on {manifest.benchmark}, in the {manifest.simulator} simulator: "
            f"{len(manifest.tasks)} x {manifest.count} episodes into {self._folder.path}"
        )
        for notice in [*notices, *manifest.limits]:
            self._say(f"  {notice}")
        self._bar.update(self._row, total=self._planned, description=f"0/{self._planned} episodes")

    def finished(self, episode: Episode, *, earlier: bool) -> None:
        self._episodes += 1
        self._successes += episode.succeeded
        self._steps_left -= self._horizons[episode.task]
        text = f"{self._episodes}/{self._planned} episodes, {self._successes} succeeded"
        if not earlier:
            self._steps_done += self._horizons[episode.task]
            seconds = (time.monotonic() - self._started) * self._steps_left / self._steps_done
            text += f", {timedelta(seconds=round(seconds))} left"
        self._show(text, self._episodes, self._planned)

    def filming(self, total: int) -> None:
        if total:
            self._say(f"{self._successes}/{self._episodes} episodes succeeded. Filming {total} of them.")
            self._last_line = time.monotonic()
            self.filmed(0, total)

    def filmed(self, videos: int, total: int) -> None:
        self._show(f"{videos}/{total} videos", videos, total)

    def _show(self, text: str, completed: int, total: int) -> None:
        if self._drawn:
            self._bar.update(self._row, description=text, completed=completed, total=total)
        elif time.monotonic() - self._last_line > _LINE_EVERY_SECONDS:
            self._last_line = time.monotonic()
            self._say(text)

    def _say(self, text: str) -> None:
        self._console.print(printable_line(text), soft_wrap=True)
