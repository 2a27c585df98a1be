"""Finds what blind policies score on each built-in task, and writes the floors that reports show.

Run `python -m benchmarks.floors JOURNAL`. Wherever one of them succeeds, it is played in the official simulator too.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

from scipy.stats import fisher_exact

from benchmarks._ladder import ATOMIC, BLIND, STEPS, Trial, outcomes
from trivet.robocasa365.builtin.simulator import FLOORS_FILE

Count = tuple[int, int]
"""Successes and episodes."""


def counts(journal: Path, simulator: str, episodes: Mapping[tuple[str, str], int]) -> dict[tuple[str, str], Count]:
    """`episodes` is by task and policy."""
    trials = {key: [Trial(simulator, key[1], key[0], each) for each in range(count)] for key, count in episodes.items()}
    found = outcomes(journal, (trial for of_one in trials.values() for trial in of_one))
    return {key: (sum(map(found.__getitem__, of_one)), len(of_one)) for key, of_one in trials.items()}


def chance_of_such_a_lead(ours: Count, official: Count) -> float:
    """Fisher's exact test, one-sided."""
    table = [[won, played - won] for won, played in (ours, official)]
    return float(fisher_exact(table, alternative="greater").pvalue)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("journal", type=Path)
    parser.add_argument("--atomic", type=int, default=10, help="episodes of each policy on an atomic task")
    parser.add_argument("--composite", type=int, default=2, help="and on a composite one")
    parser.add_argument("--closer", type=int, default=30, help="in both simulators, where a policy has succeeded")
    parser.add_argument("--tasks", nargs="+", choices=STEPS, default=list(STEPS), help="the others keep their floors")
    options = parser.parse_args()
    first = {task: options.atomic if task in ATOMIC else options.composite for task in options.tasks}
    ours = counts(
        options.journal, "builtin", {(task, each): first[task] for task in first for each in BLIND if first[task]}
    )
    closer = {key: options.closer for key, (won, _) in ours.items() if won}
    ours |= counts(options.journal, "builtin", closer)
    tasks = dict.fromkeys(task for task, _ in ours)
    floors = json.loads(FLOORS_FILE.read_text()) | {task: {each: ours[task, each] for each in BLIND} for task in tasks}
    lines = [f'  "{task}": {json.dumps(floors[task])}' for task in STEPS if task in floors]
    FLOORS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    best = [max(((task, each) for each in BLIND), key=lambda key: ours[key][0] / ours[key][1]) for task in tasks]
    # A replay needs an expert, which the official simulator has only for the atomic tasks.
    comparable = [key for key in best if key in closer and (key[0] in ATOMIC or key[1] != "replay")]
    official = counts(options.journal, "robocasa", dict.fromkeys(comparable, options.closer))
    print("| Task | Best blind policy | Built in | Official | p |\n|---|---|---|---|---|")
    for key, theirs in official.items():
        cells = [*key, *("{} of {}".format(*each) for each in (ours[key], theirs))]
        print(f"| {' | '.join(cells)} | {chance_of_such_a_lead(ours[key], theirs):.2f} |")


if __name__ == "__main__":
    main()
