"""Counts a run's outcomes, in memory that does not grow with them."""

from __future__ import annotations

from typing import Any

from trivet.runs.storage.folder import RunFolder
from trivet.runs.storage.records import Episode, Manifest, TaskScore
from trivet.stats.intervals import wilson95


class Tally:
    def __init__(self, manifest: Manifest) -> None:
        self._finished = {task.name: bytearray(manifest.count) for task in manifest.tasks}
        self._successes = dict.fromkeys(self._finished, 0)
        self.episodes = self.successes = 0

    def add(self, episode: Episode) -> None:
        self._finished[episode.task][episode.index] = True
        self._successes[episode.task] += episode.succeeded
        self.episodes += 1
        self.successes += episode.succeeded

    def has(self, task: str, index: int) -> bool:
        return bool(self._finished[task][index])

    def receipt_fields(self, hashed_from: RunFolder | None = None) -> dict[str, Any]:
        tasks = {
            name: TaskScore(
                **_score(self._successes[name], finished.count(True)),
                sha256=hashed_from.task_sha256(name) if hashed_from else None,
            )
            for name, finished in self._finished.items()
        }
        return {**_score(self.successes, self.episodes), "tasks": tasks}


def _score(successes: int, episodes: int) -> dict[str, Any]:
    interval = wilson95(successes, episodes) if episodes else None
    return {"episodes": episodes, "successes": successes, "wilson95": interval}
