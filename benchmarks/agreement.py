"""Plays a ladder of policies in both simulators, and prints how well the built-in scores predict the official ones.

Run `python -m benchmarks.agreement JOURNAL`. It covers the 18 atomic tasks, which both have an expert for. The
official episodes take most of the time: an hour or more on two cores.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from benchmarks._ladder import ATOMIC, FLAWED, Trial, outcomes

LADDER = ["expert", *FLAWED, "ones", "random", "replay"]
_RESAMPLES = 2000


def mmrv(proxy: np.ndarray, true: np.ndarray) -> float:
    """The mean over policies of the largest true gap to another that the proxy puts in the wrong order."""
    true_gaps, proxy_gaps = true[:, None] - true, proxy[:, None] - proxy
    return float((np.abs(true_gaps) * ((true_gaps < 0) != (proxy_gaps < 0))).max(axis=1).mean())


def agreement(ours: np.ndarray, official: np.ndarray) -> tuple[float, float]:
    """Pearson's r and MMRV, of successes that are indexed by policy, task and episode."""
    proxy, true = ours.mean(axis=(1, 2)), official.mean(axis=(1, 2))
    return float(np.corrcoef(proxy, true)[0, 1]), mmrv(proxy, true)


def intervals(ours: np.ndarray, official: np.ndarray) -> np.ndarray:
    """95% intervals of both, by drawing each task's starts again. All policies keep the same starts."""
    rng = np.random.default_rng(0)

    def resampled(successes: np.ndarray) -> np.ndarray:
        _, tasks, episodes = successes.shape
        return np.take_along_axis(successes, rng.integers(episodes, size=(1, tasks, episodes)), axis=2)

    return np.percentile([agreement(resampled(ours), resampled(official)) for _ in range(_RESAMPLES)], [2.5, 97.5], 0).T


def play(journal: Path, simulator: str, episodes: int) -> np.ndarray:
    trials = [Trial(simulator, each, task, number) for number in range(episodes) for task in ATOMIC for each in LADDER]
    return np.reshape(list(outcomes(journal, trials).values()), (episodes, len(ATOMIC), len(LADDER))).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("journal", type=Path)
    parser.add_argument("--builtin", type=int, default=10, help="episodes of each policy on each task")
    parser.add_argument("--official", type=int, default=4)
    options = parser.parse_args()
    ours, official = (
        play(options.journal, "builtin", options.builtin),
        play(options.journal, "robocasa", options.official),
    )
    for heading, names, axes in (("Policy", LADDER, (1, 2)), ("Task", ATOMIC, (0, 2))):
        print(f"| {heading} | Built in | Official | Gap |\n|---|---|---|---|")
        for name, here, there in zip(names, 100 * ours.mean(axis=axes), 100 * official.mean(axis=axes), strict=True):
            print(f"| {name} | {here:.0f}% | {there:.0f}% | {here - there:+.0f} |")
        print()
    for name, value, (low, high) in zip(
        ("r", "MMRV"), agreement(ours, official), intervals(ours, official), strict=True
    ):
        print(f"{name} = {value:.3f} (95% interval {low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()
