"""Places an official result among the entries of the RoboCasa365 leaderboard, read from its submission files."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from trivet.contract.errors import UsageError
from trivet.contract.text import printable_line
from trivet.reports.exhibits.model import Chart, Line, Mark, Table
from trivet.reports.publication import shortfalls_of
from trivet.reports.results import Result, Run
from trivet.reports.scores import score
from trivet.reports.wording import clipped, percent, words
from trivet.robocasa365.official.submission import board
from trivet.robocasa365.task_sets import HORIZONS, TASK_SETS
from trivet.runs.storage.folder import read_bytes

RELEASE, SPLIT, EPISODES = HORIZONS[0], "pretrain", 50
MOST_FILES, LARGEST_FILE_BYTES = 5000, 1 << 20
_Percent = Annotated[float, Field(ge=0, le=100)]


class _Submission(BaseModel):
    model_config = {"protected_namespaces": ()}

    model_name: str
    robocasa_version: str | float = ""
    atomic_seen_success: _Percent
    composite_seen_success: _Percent
    composite_unseen_success: _Percent


@dataclass(frozen=True)
class Entry:
    name: str
    version: str
    """Of RoboCasa, whose releases have different horizons."""
    rates: dict[str, float]
    """By task set."""
    overall: float
    """Over the sets that are compared, weighted by their numbers of tasks as the leaderboard does."""
    interval: tuple[float, float] | None = None
    """Only a result of the user's has one."""


@dataclass(frozen=True)
class Standing:
    board: str
    sets: list[str]
    entries: list[Entry]
    """The best first."""
    is_provisional: bool
    """Whether a result departs from the leaderboard's protocol."""

    def rank(self, rate: float) -> int:
        """Among the submissions. As on the leaderboard, scores are compared to a tenth of a point."""
        return 1 + sum(round(each.overall, 3) > round(rate, 3) for each in self.entries if not each.interval)

    @property
    def sentence(self) -> str:
        places = []
        for own in (each for each in self.entries if each.interval):
            assert own.interval
            best, worst = self.rank(own.interval[1]), self.rank(own.interval[0])
            spread = f"from {best} to {worst}" if best != worst else "the same"
            places.append(f"{own.name} would rank {self.rank(own.overall)} ({spread} within its 95% interval)")
        others = sum(not each.interval for each in self.entries)
        scope = "" if len(self.sets) == len(TASK_SETS) else f", on {' and '.join(self.sets)} alone"
        caveat = " That is provisional: see the limits of its protocol." * self.is_provisional
        return f"Among {others} entries of the {self.board} leaderboard{scope}, {' and '.join(places)}.{caveat}"

    @property
    def table(self) -> Table:
        sets = self.sets if len(self.sets) > 1 else []
        lines = [
            Line(
                [
                    clipped(each.name, 24),
                    *(percent(each.rates[name]) for name in sets),
                    percent(each.overall),
                    each.version,
                ],
                is_strong=bool(each.interval),
            )
            for each in self.entries
        ]
        return Table(self.sentence, ["Model", *map(words, sets), "Overall", "Release"], lines, list(map(words, sets)))

    @property
    def chart(self) -> Chart:
        marks = [
            Mark(f"{number}. {each.name}", each.overall, each.interval, "This run" if each.interval else "Leaderboard")
            for number, each in enumerate(self.entries, start=1)
        ]
        return Chart("rates", "Success rate, %", marks)

    @property
    def data(self) -> dict[str, Any]:
        entries = [{**vars(each), "rank": self.rank(each.overall)} for each in self.entries]
        return {"board": self.board, "sets": self.sets, "provisional": self.is_provisional, "entries": entries}


def standing(results: Sequence[Result], folder: Path) -> Standing:
    """Raises `UsageError` unless each result is an official one with a whole set of tasks."""
    for result in results:
        _require_official(result)
    sets = [
        name
        for name, tasks in TASK_SETS.items()
        if all(task.name in result.tasks for task in tasks for result in results)
    ]
    if not sets:
        raise UsageError(
            f"The leaderboard has scores of whole sets alone ({', '.join(TASK_SETS)}), and these runs cover none. "
            "Run a set without --tasks, or leave out --leaderboard."
        )
    boards = _read_submissions(folder)
    name = "standard" if "standard" in boards else "agentic"
    entries = [
        *(_of_result(result, sets) for result in results),
        *(_of_submission(each, sets) for each in boards[name]),
    ]
    is_provisional = any(any(departures(run)) or any(shortfalls_of(run)) for each in results for run in each.runs)
    return Standing(name, sets, sorted(entries, key=lambda each: -each.overall), is_provisional)


def departures(run: Run) -> Iterator[str]:
    """From the leaderboard's protocol, beyond those that keep any run from being published."""
    manifest = run.manifest
    if manifest.simulator != "robocasa":
        yield f"{run.name} ran in Trivet's {manifest.simulator} simulator. Run it with --sim robocasa."
        return
    if manifest.simulator_details.get("placeholder_assets") is not False:
        yield f"{run.name} ran on placeholder assets. Download RoboCasa's own."
    if manifest.renderer != "gl":
        yield f"{run.name} was drawn with --renderer {manifest.renderer}, not the official gl."
    if (manifest.protocol.split, manifest.protocol.count) != (SPLIT, EPISODES):
        yield f"{run.name} is a run of {manifest.benchmark}, which has a protocol of its own."
    if manifest.horizon != RELEASE:
        yield f"{run.name} used --horizon {manifest.horizon}, not the leaderboard's {RELEASE}."


def _require_official(result: Result) -> None:
    manifest = result.manifest
    obstacles = {
        f"ran in the {manifest.simulator} simulator, not with --sim robocasa": manifest.simulator != "robocasa",
        "is a branch": manifest.origin,
        "was perturbed": manifest.perturbations,
        "read the simulator's state": manifest.privileged,
        f"is on the split {manifest.split}, not {SPLIT}": manifest.split != SPLIT,
        f"is {result.status}": result.status != "complete",
    }
    if found := [text for text, holds in obstacles.items() if holds]:
        raise UsageError(
            f"{result.runs[0].name} {found[0]}, so it has no place among the leaderboard's entries. "
            "Leave out --leaderboard."
        )


def _of_result(result: Result, sets: Sequence[str]) -> Entry:
    tasks = {name: [result.tasks[task.name] for task in TASK_SETS[name]] for name in sets}
    overall = score(itertools.chain(*tasks.values()))
    rates = {name: score(of_set).rate or 0.0 for name, of_set in tasks.items()}
    return Entry(result.label, result.manifest.horizon, rates, overall.rate or 0.0, overall.interval)


def _of_submission(submission: _Submission, sets: Sequence[str]) -> Entry:
    rates = {name: getattr(submission, f"{name.replace('-', '_')}_success") / 100 for name in sets}
    overall = fmean(rates.values(), weights=[len(TASK_SETS[name]) for name in sets])
    return Entry(
        printable_line(submission.model_name), printable_line(str(submission.robocasa_version)), rates, overall
    )


def _read_submissions(folder: Path) -> dict[str, list[_Submission]]:
    """By board. Given a clone of the leaderboard's repository, it reads only the folder of submissions."""
    folder = folder / "submissions" if (folder / "submissions").is_dir() else folder
    files = list(itertools.islice(folder.rglob("[!.]*.[jJ][sS][oO][nN]"), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise UsageError(f"{folder} has over {MOST_FILES:,} JSON files. Give the leaderboard's folder submissions/.")
    boards: dict[str, list[_Submission]] = {}
    for file in sorted(files):
        if file.stat().st_size > LARGEST_FILE_BYTES:
            raise UsageError(f"{file} is over 1 MB, so it is no submission. Move it out of {folder}.")
        try:
            fields = json.loads(read_bytes(file))
            submission = _Submission.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
            raise UsageError(f"{file} is not a submission ({cause}). Mend it, or move it out of {folder}.") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not JSON ({error}). Mend it, or move it out of {folder}.") from None
        boards.setdefault(board(fields), []).append(submission)
    if not boards:
        raise UsageError(
            f"There are no .json files in {folder}. Give the folder submissions/ of the leaderboard's repository."
        )
    return boards
