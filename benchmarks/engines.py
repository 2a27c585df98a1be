"""Plays the expert and the example policies in both of Fallow's engines, and prints how the episodes differ.

Run `python -m benchmarks.engines OUT`. It keeps its runs in OUT, and carries on where it was stopped.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.distance import directed_hausdorff
from scipy.spatial.transform import Rotation

import trivet
from trivet.fallow.tasks import TASKS
from trivet.runs.storage.folder import RunFolder

EXAMPLES = Path(__file__).parents[1] / "examples"
ENGINES = ("builtin", "physx")


def played(out: Path, task: str, **options: Any) -> RunFolder:
    return trivet.evaluate(f"fallow-{task}", out, resume=out.exists(), videos="none", progress=False, **options)


def cases(out: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """A name, a task and the options that give the policy."""
    for task in TASKS:
        yield "expert", task, {}
    for name, task in (("fallow_lid_camera", "lid"), ("fallow_planner", "pan"), ("fallow_blind_replay", "lid")):
        options: dict[str, Any] = {"policy": f"{EXAMPLES / name}.py:make_policy"}
        if "replay" in name:
            demonstration = played(out / "demonstration", task, count=1, split="development")
            options["policy_args"] = {"episode": str(demonstration.episode_path(task, 0).with_suffix(".npz"))}
        yield name, task, options


def finely(path: np.ndarray) -> np.ndarray:
    """With 20 points to a step, so that a mere shift in time is no difference."""
    return make_interp_spline(np.arange(len(path)), path, k=1)(np.arange(0, len(path) - 1, 0.05))


def differences(runs: list[RunFolder], task: str, index: int) -> tuple[float, float, float, float]:
    """Between the tool's paths, in mm; between the carried object's final poses, in mm and degrees; in water, in g."""
    series = [run.series(task, index) for run in runs]
    first, second = (finely(each["ee_pose"][:, :3]) for each in series)
    path_m = max(directed_hausdorff(first, second)[0], directed_hausdorff(second, first)[0])
    ends = [run.episode(task, index).final_state["objects"][TASKS[task].objects[0].name] for run in runs]
    turn = Rotation.from_quat(ends[0][3:]) * Rotation.from_quat(ends[1][3:]).inv()
    water_g = [each["water_g"][-1, 2] if "water_g" in each else 0.0 for each in series]
    end_m = math.dist(ends[0][:3], ends[1][:3])
    return 1000 * path_m, 1000 * end_m, math.degrees(turn.magnitude()), abs(water_g[0] - water_g[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=50)
    arguments = parser.parse_args()
    print("Each difference is the median, and then the largest.")
    print("| Policy | Task | MuJoCo | PhysX | Only one | Path, mm | End, mm | End, degrees | Water, g |")
    print("|---" * 9 + "|")
    for name, task, options in cases(arguments.out):
        options |= {"count": arguments.count, "seed": 1000, "split": "heldout"}
        runs = [played(arguments.out / f"{name}-{task}-{sim}", task, sim=sim, **options) for sim in ENGINES]
        paired = trivet.compare(*(run.path for run in runs))
        gaps = np.array([differences(runs, task, index) for index in range(arguments.count)]).T
        counts = [*(run.receipt.successes for run in runs), paired.only_a + paired.only_b]
        cells = [name, task, *map(str, counts), *(f"{np.median(each):.1f}, {each.max():.1f}" for each in gaps)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
