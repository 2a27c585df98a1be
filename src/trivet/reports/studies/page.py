"""A study's page: its answer and one figure, then its tables, and its paired episodes side by side."""

from __future__ import annotations

import base64
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from trivet.reports.episode_browser import VIDEO_BYTES
from trivet.reports.page import render_template
from trivet.reports.privacy import link_to
from trivet.reports.results import Brief
from trivet.reports.studies.loading import Conclusions
from trivet.reports.studies.pairs import MOST_SHOWN, pairs_of


@dataclass(frozen=True)
class _Side:
    run: str
    episode: Brief
    video: str | None
    page: str | None


@dataclass(frozen=True)
class _Group:
    run: str
    description: str
    pairs: int
    lost: int
    won: int
    shown: list[list[_Side]]


def render_study_page(findings: Conclusions, to: Path, downloads: dict[str, tuple[str, bytes]]) -> bytes:
    """`to` is where the page will lie. `downloads` has a file's name and content for each button."""
    links = _Links(findings, to)
    groups = [_group(findings, run, links) for run in findings.paired]
    pages = {run: page for run in findings.results if (page := links.page(run))}
    targets = pages | {group.run: f"#pairs-{group.run}" for group in groups}
    return render_template(
        "study.html", findings=findings, groups=groups, pages=pages, targets=targets, downloads=downloads
    )


class _Links:
    """The first videos that are asked for lie in the page itself, so that it can be sent on without its folder."""

    def __init__(self, findings: Conclusions, to: Path) -> None:
        self._folders = {run: result.runs[0].folder for run, result in findings.results.items()}
        self._ways = {run: link_to(folder.path, to) for run, folder in self._folders.items()}
        self._room_bytes = VIDEO_BYTES

    def page(self, run: str) -> str | None:
        return self._address(run, self._folders[run].report_path)

    def video(self, run: str, episode: Brief) -> str | None:
        path = self._folders[run].video_path(episode.task, episode.index)
        if not path.is_file() or path.stat().st_size > self._room_bytes:
            return self._address(run, path)
        data = path.read_bytes()
        self._room_bytes -= len(data)
        return f"data:video/mp4;base64,{base64.b64encode(data).decode()}"

    def _address(self, run: str, path: Path) -> str | None:
        way = self._ways[run]
        if way is None or not path.is_file():
            return None
        return quote(os.fsencode((way / path.relative_to(self._folders[run].path)).as_posix()))


def _group(findings: Conclusions, run: str, links: _Links) -> _Group:
    def side(name: str, episode: Brief) -> _Side:
        page = links.page(name)
        return _Side(
            name, episode, links.video(name, episode), page and f"{page}#A/{quote(episode.task)}/{episode.index}"
        )

    pairs, reference = pairs_of(findings, run), str(findings.record.reference)
    lost, won = (sum(pair[one].succeeded > pair[1 - one].succeeded for pair in pairs) for one in (0, 1))
    # Where all agree, a pair or two still show what was changed.
    shown = [
        [side(reference, first), side(run, second)] for first, second in pairs[: min(max(lost + won, 2), MOST_SHOWN)]
    ]
    return _Group(run, findings.paired[run], len(pairs), lost, won, shown)
