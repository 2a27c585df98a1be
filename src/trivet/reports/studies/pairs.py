"""Chooses the paired episodes that a study's page shows side by side."""

from __future__ import annotations

from trivet.reports.comparison import paired_episodes
from trivet.reports.results import Brief
from trivet.reports.studies.loading import Conclusions

MOST_SHOWN = 6
_MOST_RUNS_WITH_TWO_FILMED = 12

Pair = tuple[Brief, Brief]
"""The reference's episode, and the other run's."""


def pairs_of(findings: Conclusions, run: str) -> list[Pair]:
    """Those that the run lost, then those that it won, then the rest; each kind taken evenly over the tasks."""
    assert findings.record.reference
    by_task = paired_episodes(findings.results[findings.record.reference], findings.results[run])
    order = {(True, False): 0, (False, True): 1, (True, True): 2, (False, False): 3}
    places = []
    for pairs in by_task.values():
        seen = [0] * len(order)
        for pair in pairs:
            kind = order[pair[0].succeeded, pair[1].succeeded]
            places.append((kind, seen[kind], pair))
            seen[kind] += 1
    return [pair for *_, pair in sorted(places, key=lambda place: place[:2])]


def to_be_filmed(findings: Conclusions) -> dict[str, list[tuple[str, int]]]:
    """By run, the task and index of each episode."""
    wanted: dict[str, list[tuple[str, int]]] = {}
    each = 2 if len(findings.paired) <= _MOST_RUNS_WITH_TWO_FILMED else 1
    for run in findings.paired:
        for episode, _ in pairs_of(findings, run)[:each]:
            for side in (str(findings.record.reference), run):
                wanted.setdefault(side, []).append((episode.task, episode.index))
    return wanted
