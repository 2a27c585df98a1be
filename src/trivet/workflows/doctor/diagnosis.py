"""What the doctor found, and how it reads."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from enum import Enum, auto
from statistics import fmean

from trivet.contract.signature import PolicySignature
from trivet.contract.source import signature_definition, signature_source
from trivet.workflows.columns import columns
from trivet.workflows.doctor.changes import Change

ALPHA = 0.05
"""The chance of accusing a correct declaration, shared among the changes that are confirmed."""
CLEAR_GAIN = 0.1
"""The least gain in mean progress that counts, over the declaration and over a rival diagnosis."""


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

    @property
    def mean(self) -> float:
        return fmean(self.progress)

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the best first."""
        return -self.mean, -self.successes

    def __str__(self) -> str:
        return f"{self.mean:.2f} ({self.successes}/{len(self.progress)} succeed)"


@dataclass(frozen=True)
class Trial:
    change: Change
    screening: TrialScore
    confirmation: TrialScore | None = None
    """On other episodes, for the best few of the screening."""
    p_value: float = 1.0
    """That the change does no better than the declaration there, corrected for the number confirmed."""
    same_as: str | None = None
    """An earlier change that gave the very same actions."""


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    baseline: TrialScore
    """As declared, on every episode."""
    notices: list[str]
    symptoms: list[str]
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
    def helpful(self) -> list[Trial]:
        """The changes that clearly beat the declaration, and that no other clearly beats."""
        if self.confirmation is None:
            return []
        means = {
            trial: trial.confirmation.mean for trial in self.trials if trial.confirmation and trial.p_value < ALPHA
        }
        best = max(means.values(), default=0.0)
        floor = self.confirmation.mean + CLEAR_GAIN
        return [trial for trial, mean in means.items() if mean >= floor and best - mean < CLEAR_GAIN]

    @property
    def cure(self) -> Change | None:
        """The change that clearly wins, if one does."""
        helpful = self.helpful
        return helpful[0].change if len({trial.change.family for trial in helpful}) == 1 else None

    def text(self) -> str:
        observed = list(self.symptoms)
        if self.ignored_inputs:
            observed.append(
                f"Ignored inputs (disturbing them for an episode changed no action): {', '.join(self.ignored_inputs)}."
            )
        elif self.ignored_inputs is None and self.signature is not None:
            observed.append(
                "Could not tell which inputs are read: that needs a policy that repeats itself after a reset, "
                "and has no adapters of its own."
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
        if not self.trials:
            return []
        rows = [
            ("", "Screening", "Confirmation", ""),
            ("as declared", str(self.screening), str(self.confirmation or ""), ""),
        ]
        for trial in self.trials:
            note = f"p = {trial.p_value:.2g}" if trial.confirmation else ""
            note = f"acts as {trial.same_as!r} does" if trial.same_as else note
            rows.append((trial.change.name, str(trial.screening), str(trial.confirmation or ""), note))
        return ["Single changes, by mean task progress on paired episodes", *columns(rows)]

    def _verdict(self) -> list[str]:
        if self.healthy:
            successes, episodes = self.baseline.successes, len(self.baseline.progress)
            return [f"Verdict: nothing to change. {successes} of {episodes} episodes succeeded as declared."]
        if self.signature is None:
            return ["Verdict: inconclusive. A built-in policy has no signature to change: give yours with --policy."]
        if (cure := self.cure) is not None:
            return [f"Verdict: {cure.name}.", *self._edit(cure)]
        if helpful := self.helpful:
            names = " and ".join(repr(trial.change.name) for trial in helpful)
            return [f"Verdict: inconclusive. {names} help about equally. A larger --count may tell them apart."]
        verdict = "Verdict: inconclusive. No single change clearly beats the declaration."
        best = self.trials[0] if self.trials else None
        found, declared = (best.confirmation, self.confirmation) if best else (None, None)
        if best and self.confirmation is None:
            found, declared = best.screening, self.screening
        if best and found and declared and found.mean >= declared.mean + CLEAR_GAIN:
            return [
                verdict,
                f"The best was {best.change.name!r}, but on so few episodes that may be luck. Raise --count.",
            ]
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
