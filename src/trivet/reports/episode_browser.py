"""What the page's episode browser shows, within a budget of bytes."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import shlex
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trivet.catalog.registry import find_benchmark
from trivet.contract.benchmark import Contract
from trivet.contract.errors import UsageError
from trivet.reports.events import ToldEvent, final_water, peak_force, told
from trivet.reports.plots import PLOTTED, plot_data
from trivet.reports.privacy import link_to
from trivet.reports.results import Brief, Result, ScoredTask
from trivet.runs.storage.folder import DamagedRunError

VIDEO_BYTES = 9_000_000
DETAIL_BYTES = 3_500_000
"""After compression. With the videos, in base64, the page stays small enough to send by email."""
INPUT_BYTES = 1_000_000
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
    video_bytes = input_bytes = linked = without_details = 0
    contracts = {name: _contract_of(name) for result in results for name in result.benchmarks}
    for entry in sorted(entries, key=lambda entry: entry.priority):
        fields = _summary(entry)
        if len(packed) < DETAIL_BYTES + input_bytes:
            contract = contracts[entry.task.run.manifest.benchmark]
            fields["details"] = _details(entry, contract, with_inputs=input_bytes < INPUT_BYTES)
            input_bytes += len(fields["details"]["pictures"]) * 3 // 4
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
        "run": shlex.quote(entry.task.run.name),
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


def _contract_of(benchmark: str) -> Contract | None:
    """To name the values of an action. Another package's benchmark may not be installed here."""
    with contextlib.suppress(UsageError):
        return find_benchmark(benchmark).contract
    return None


def _details(entry: _Entry, contract: Contract | None, *, with_inputs: bool) -> dict[str, Any]:
    folder, public = entry.task.run.folder, entry.task.run.public
    episode = folder.episode(entry.task.plan.name, entry.episode.index)
    events, series, plots = told(episode.events), {}, None
    # The scores need only the episodes' JSON, and people leave the large arrays behind when they copy a run.
    with contextlib.suppress(DamagedRunError):
        series = folder.series(entry.task.plan.name, episode.index, [*PLOTTED, *["input_pictures"] * with_inputs])
        plots = plot_data(series, contract)
    shown = events if len(events) <= MOST_EVENTS else events[: MOST_EVENTS // 2] + events[-MOST_EVENTS // 2 :]
    added = peak_force(series)
    if episode.origin:
        added.append(ToldEvent(episode.origin.step, "handover", "The branch's policy took over"))
    record = episode.model_dump(mode="json", include={"configuration", "measurements", "policy_statistics"})
    return {
        "detail": _clipped(public.text(episode.detail or "")),
        "strict": entry.episode.strict,
        "startHash": episode.base_hash[:12],
        "events": [
            [each.step, each.kind, _clipped(each.text)] for each in sorted(shown + added, key=lambda each: each.step)
        ],
        "eventsLeftOut": len(events) - len(shown),
        "plots": plots,
        "facts": final_water(series),
        "inputs": public.data([each.model_dump() for each in episode.policy_inputs]) if with_inputs else [],
        "pictures": base64.b64encode(series["input_pictures"].tobytes()).decode() if "input_pictures" in series else "",
        "record": {name: _clipped(_listing(public.data(values))) for name, values in record.items() if values},
    }


def _listing(values: dict[str, Any]) -> str:
    """A line for each key. Four decimals are enough to read, and half the size."""
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), 4))
    return "\n".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in rounded.items())


def _clipped(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
