"""What the page's episode browser shows, within a budget of bytes."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trivet.reports.plots import PLOTS, plot_data
from trivet.reports.privacy import link_to
from trivet.reports.results import Brief, Result, ScoredTask
from trivet.runs.storage.folder import DamagedRunError

VIDEO_BYTES = 9_000_000
DETAIL_BYTES = 3_500_000
"""After compression. With the videos, in base64, the page stays small enough to send by email."""
MOST_EVENTS = 100
LONGEST_TEXT = 4_000


@dataclass(frozen=True, eq=False)
class Video:
    result: int
    episode: Brief
    mp4: bytes


@dataclass(frozen=True)
class BrowserData:
    episodes: bytes
    """Compressed lines of JSON, one for each episode."""
    videos: list[Video]
    linked_videos: int
    """How many more there are, which play only while the page and the run folders stay where they are."""
    without_details: int

    @property
    def highlights(self) -> list[Video]:
        """For the top of the page: a success and a failure where there are both, and otherwise the first two."""
        first = {video.episode.succeeded: video for video in reversed(self.videos)}
        return [first[True], first[False]] if len(first) == 2 else self.videos[:2]


@dataclass(frozen=True, slots=True)
class _Entry:
    position: int
    result: int
    task: ScoredTask
    episode: Brief
    video: Path | None

    @property
    def priority(self) -> tuple[Any, ...]:
        """Filmed episodes first, and then evenly over tasks and results."""
        return self.video is None, self.episode.index, self.episode.succeeded, self.position


def browser_data(results: Sequence[Result], page: Path) -> BrowserData:
    entries: list[_Entry] = []
    for number, result in enumerate(results):
        for task in result.tasks.values():
            for episode in task.episodes:
                video = task.run.folder.video_path(task.plan.name, episode.index)
                entries.append(_Entry(len(entries), number, task, episode, video if video.is_file() else None))

    compressor, packed = zlib.compressobj(), bytearray()
    videos: list[Video] = []
    video_bytes = linked = without_details = 0
    for entry in sorted(entries, key=lambda entry: entry.priority):
        fields = _summary(entry)
        if len(packed) < DETAIL_BYTES:
            fields["details"] = _details(entry)
        else:
            without_details += 1
        if entry.video and video_bytes + entry.video.stat().st_size <= VIDEO_BYTES:
            fields["video"] = {"embedded": len(videos)}
            videos.append(Video(entry.result, entry.episode, entry.video.read_bytes()))
            video_bytes += len(videos[-1].mp4)
        elif entry.video and (link := link_to(entry.task.run.folder.path, page)) is not None:
            relative = link / entry.video.relative_to(entry.task.run.folder.path)
            fields["video"] = {"link": quote(os.fsencode(relative.as_posix()))}
            linked += 1
        packed += compressor.compress(json.dumps(fields, separators=(",", ":")).encode() + b"\n")
    return BrowserData(bytes(packed + compressor.flush()), videos, linked, without_details)


def _summary(entry: _Entry) -> dict[str, Any]:
    episode = entry.episode
    return {
        "position": entry.position,
        "result": entry.result,
        "run": entry.task.run.name,
        "task": entry.task.plan.name,
        "index": episode.index,
        "outcome": episode.outcome,
        "reason": episode.reason,
        "ending": episode.ending,
        "steps": episode.steps,
        "stepSeconds": entry.task.run.manifest.step_seconds,
        "progress": episode.progress,
        "instruction": _clipped(episode.instruction),
    }


def _details(entry: _Entry) -> dict[str, Any]:
    folder, public = entry.task.run.folder, entry.task.run.public
    episode = folder.episode(entry.task.plan.name, entry.episode.index)
    events = episode.events
    try:
        plots = plot_data(folder.series(entry.task.plan.name, episode.index, PLOTS))
    except DamagedRunError:
        # The scores need only the episodes' JSON, and people leave the large arrays behind when they copy a run.
        plots = None
    shown = events if len(events) <= MOST_EVENTS else events[: MOST_EVENTS // 2] + events[-MOST_EVENTS // 2 :]
    record = episode.model_dump(mode="json", include={"configuration", "measurements", "policy_statistics"})
    return {
        "detail": _clipped(public.text(episode.detail or "")),
        "strict": entry.episode.strict,
        "startHash": episode.base_hash[:12],
        "events": [[event.step, event.kind, _clipped(event.subject)] for event in shown],
        "eventsLeftOut": len(events) - len(shown),
        "plots": plots,
        "record": {name: _clipped(_listing(public.data(values))) for name, values in record.items() if values},
    }


def _listing(values: dict[str, Any]) -> str:
    """A line for each key. Four decimals are enough to read, and half the size."""
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), 4))
    return "\n".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in rounded.items())


def _clipped(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
