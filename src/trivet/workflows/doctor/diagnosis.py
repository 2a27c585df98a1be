"""What the doctor found, and how it reads."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import fmean, median

from trivet.contract.signature import PolicySignature
from trivet.contract.source import signature_definition, signature_source
from trivet.workflows.columns import columns
from trivet.workflows.doctor.changes import Change
from trivet.workflows.doctor.confirmation import CLEAR_GAIN, Confirmation
from trivet.workflows.doctor.estimates import Attempt


class Origin(Enum):
    """Where the examined signature came from, which decides how a user changes it."""

    POLICY = auto()
    PRESET = auto()
    BENCHMARK = auto()
    """The policy has none."""


@dataclass(frozen=True)
class TrialScore:
    """A signature's results on some episodes."""

    progress: tuple[float, ...]
    successes: int
    nearest_m: float | None
    """The median of how near the hand came, where the simulator measures it."""

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> TrialScore:
        attempts = list(attempts)
        distances_m = [each.nearest_m for each in attempts if each.nearest_m is not None]
        progress, successes = tuple(each.progress for each in attempts), sum(each.succeeded for each in attempts)
        return cls(progress, successes, median(distances_m) if distances_m else None)

    @property
    def mean(self) -> float:
        return fmean(self.progress)

    def __str__(self) -> str:
        return f"{self.mean:.2f} ({self.successes}/{len(self.progress)} succeed)"


@dataclass(frozen=True)
class Trial:
    change: Change
    screening: TrialScore
    confirmation: TrialScore | None
    """On the new episodes of its test, if it had one."""
    test: Confirmation | None
    same_as: str | None
    """Another signature that gave the very same actions."""
    lead: float | None
    """Its estimated gain in merit over the cure, or else over the declaration. None once it is out of contention."""


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    baseline: TrialScore
    """As declared, on the first episodes."""
    notices: list[str]
    symptoms: list[str]
    budget: int
    spent: int = 0
    """Episodes played, of the budget."""
    ignored_inputs: list[str] | None = None
    """None where that could not be told."""
    signature: PolicySignature | None = None
    """None for a built-in policy."""
    origin: Origin = Origin.POLICY
    screening: TrialScore | None = None
    confirmation: TrialScore | None = None
    trials: list[Trial] = field(default_factory=list)
    """The best first."""

    @property
    def healthy(self) -> bool:
        """Whether so few episodes fail that no change could clearly gain."""
        episodes = len(self.baseline.progress)
        return episodes - self.baseline.successes < CLEAR_GAIN * episodes

    @property
    def cure(self) -> Change | None:
        """The best of the changes that passed their tests."""
        return next((trial.change for trial in self.trials if trial.test and trial.test.passed), None)

    def text(self) -> str:
        observed = list(self.symptoms)
        if self.ignored_inputs:
            observed.append(
                f"Ignored inputs (disturbing them for an episode changed no action): {', '.join(self.ignored_inputs)}."
            )
        elif self.ignored_inputs is None and self.signature is not None:
            observed.append(
                "Could not tell which inputs are read: that needs a policy that repeats itself after a reset, "
                "and has no adapters of its own, and an episode of the budget for each input."
            )
        sections = [
            [self.headline],
            [f"As declared: mean progress {self.baseline}.", *(f"  {line}" for line in self.notices)],
            ["Observed", *(f"  - {line}" for line in observed or ["Nothing unusual."])],
            self._ranking(),
            self._verdict(),
        ]
        return "\n\n".join("\n".join(section) for section in sections if section)

    def _ranking(self) -> list[str]:
        if not self.trials or self.screening is None:
            return []

        def row(name: str, screening: TrialScore, confirmation: TrialScore | None, note: str) -> list[str]:
            nearest = "" if screening.nearest_m is None else f"{100 * screening.nearest_m:.0f} cm"
            return [name, str(screening), nearest, str(confirmation or ""), note]

        rows = [
            ["", "Screening", "Nearest" * (self.screening.nearest_m is not None), "Confirmation", ""],
            row("as declared", self.screening, self.confirmation, ""),
        ]
        for trial in self.trials:
            note = f"acts as {trial.same_as!r} does" if trial.same_as else ""
            note = f"{trial.test.gain:+.2f}, p = {trial.test.p_value:.2g}" if trial.test else note
            rows.append(row(trial.change.name, trial.screening, trial.confirmation, note))
        return [
            "Single changes, by mean task progress on paired episodes",
            *columns(rows),
            f"It played {self.spent} episodes, of a budget of {self.budget}.",
        ]

    def _verdict(self) -> list[str]:
        if self.healthy:
            successes, episodes = self.baseline.successes, len(self.baseline.progress)
            return [f"Verdict: nothing to change. {successes} of {episodes} episodes succeeded as declared."]
        if self.signature is None:
            return ["Verdict: inconclusive. A built-in policy has no signature to change: give yours with --policy."]
        leads = {trial.change.name: trial.lead for trial in self.trials if trial.lead is not None}
        if (cure := self.cure) is not None:
            rivals = " and ".join(repr(name) for name, lead in leads.items() if lead > -CLEAR_GAIN / 2)
            doubt = [f"{rivals} did about as well. A larger --budget may tell them apart."] if rivals else []
            return [f"Verdict: {cure.name}.", *doubt, *self._edit(cure)]
        verdict = "Verdict: inconclusive. No single change clearly beats the declaration."
        if not self.trials and self.spent == self.budget:
            return [verdict, "The budget left no episode to try one on. Raise --budget."]
        if leads and leads[best := max(leads, key=leads.__getitem__)] >= CLEAR_GAIN:
            return [verdict, f"The best was {best!r}, but on so few episodes that may be luck. Raise --budget."]
        return [verdict, "The signature may be right, or wrong in two ways at once, or in a way that was not tried."]

    def _edit(self, change: Change) -> list[str]:
        assert self.signature is not None
        before, after = (signature_definition(each).splitlines() for each in (self.signature, change.signature))
        diff = ["  ..." if line.startswith("@@") else line for line in difflib.unified_diff(before, after, lineterm="")]
        if self.origin is Origin.POLICY:
            return ["Make this edit to the signature:", "", *diff[3:]]
        lead, advice = {
            Origin.PRESET: (
                "The preset needs this edit:",
                "So save this in a file, and give it as --signature path/file.py:POLICY_SIGNATURE:",
            ),
            Origin.BENCHMARK: (
                "The policy has no signature. Against the benchmark's own, it needs this edit:",
                "So put this beside it, with its chunk_size and execution_steps if it returns chunks:",
            ),
        }[self.origin]
        return [lead, "", *diff[3:], "", advice, "", signature_source(change.signature)]
