"""Measures RoboCasa's mechanisms, and writes the spreads that the built-in kitchens are drawn from.

Run `python -m benchmarks.mechanisms`. It needs the test environment with real appliances, and takes two minutes. If the
file changes, so do the built-in scenes: raise their `scene_version`.
"""

from __future__ import annotations

import contextlib
import itertools
import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks._episodes import ROBOCASA_PYTHON
from trivet.kitchen.sampling.spreads import FILE
from trivet.processes.child import ChildProcess
from trivet.robocasa365.official.process import child_environment
from trivet.robocasa365.official.things import HANDLE_NAMES

SESSION = f"{Path(__file__).parents[1]}/tests/kitchen/measuring_session.py:MeasuringSession"
TASKS = ("TurnOnElectricKettle", "OpenStandMixerHead", "CloseToasterOvenDoor")
"""RoboCasa leaves these three appliances out of most other scenes."""
SCENES_PER_TASK = 20


def main() -> None:
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with contextlib.closing(ChildProcess(ROBOCASA_PYTHON, SESSION, environment=child_environment("disable"))) as child:
        for seed, task in enumerate(TASKS * SCENES_PER_TASK):
            for kind, rows in child.call("measure_scene", task=task, seed=seed, handle_names=HANDLE_NAMES).items():
                for quantity, value in itertools.chain.from_iterable(row.items() for row in rows):
                    values[kind][quantity].append(value)
    blocks = []
    for kind, quantities in sorted(values.items()):
        print(f"{kind}: {len(next(iter(quantities.values())))} measured")
        deciles = {name: np.percentile(each, [10, 50, 90]).round(4).tolist() for name, each in quantities.items()}
        lines = ",\n".join(f'    "{name}": {json.dumps(each)}' for name, each in deciles.items())
        blocks.append(f'  "{kind}": {{\n{lines}\n  }}')
    FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    main()
