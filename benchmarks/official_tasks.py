"""Plays all 50 tasks in the official simulator for a few steps: `python -m benchmarks.official_tasks`.

One process plays them in order with `gl`, and another backwards with `raster`. Every episode must come out the same in
both, and the memory of each must stay flat over its 50 resets. It takes minutes, so `make bench` leaves it out.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import psutil

from benchmarks._episodes import episode, images, moving_action, opened
from trivet.contract.values import Action
from trivet.robocasa365.task_sets import TASK_SETS

TASKS = [task.name for tasks in TASK_SETS.values() for task in tasks]
STEPS = 5
MOST_GROWTH = 1.05


def play(tasks: Sequence[str], renderer: str) -> tuple[dict[str, tuple[str, str]], dict[str, np.ndarray], list[str]]:
    """Each task's hashes, its last images, and what went wrong."""
    hashes, seen, problems, megabytes = {}, {}, [], []
    with opened("robocasa", renderer, tasks[0]) as environment:
        for task in tasks:
            environment.reset(episode(task))
            if verdict := next(filter(None, [environment.step(Action(moving_action(n))) for n in range(STEPS)]), None):
                problems.append(f"{task} ended at once: {verdict}")
            evidence, seen[task] = environment.evidence(), images(environment)
            hashes[task] = evidence.start_hash, evidence.final_hash
            processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
            resident = sum(process.memory_info().rss for process in processes)
            megabytes.append((resident - sum(each.nbytes for each in seen.values())) / 1e6)
            print(f"{renderer}, {megabytes[-1]:.0f} MB, {task}: {evidence.instruction}", flush=True)
    # Kitchens differ in size, and the first few fill the caches.
    medians = np.median(np.reshape(megabytes, (5, 10)), axis=1)
    print(f"{renderer}: resident MB, median of each ten resets: {medians.round().tolist()}")
    if medians[-1] > MOST_GROWTH * medians[1]:
        problems.append(f"Memory grew with {renderer}.")
    return hashes, seen, problems


def main() -> int:
    hashes, gl, problems = play(TASKS, "gl")
    again, raster, more_problems = play(TASKS[::-1], "raster")
    problems += more_problems + [f"{task} did not repeat." for task in TASKS if hashes[task] != again[task]]
    differences = np.array([np.abs(gl[task].astype(np.int16) - raster[task]) for task in TASKS])
    by_image = differences.mean(axis=(2, 3, 4))
    print(
        f"raster against gl: {by_image.mean():.2f} levels of 255 on average, {by_image.max():.2f} in the worst image, "
        f"and {100 * np.mean(differences.max(axis=-1) > 16):.2f}% of pixels off by more than 16."
    )
    print(*problems or [f"All {len(TASKS)} tasks ran and repeated."], sep="\n")
    return bool(problems)


if __name__ == "__main__":
    raise SystemExit(main())
