"""Plants each fault of convention in a policy for a real simulator, and prints what `trivet doctor` says of it.

This is an evaluation and not a timing, so `make bench` leaves it out: run `python -m benchmarks.doctor`, and add
`official` for the official simulator.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks._episodes import ROBOCASA_PYTHON
from tests.workflows.misdeclared import Demonstrations, Imitator, MisdeclaredLid
from trivet.robocasa365.contract import CONTRACT
from trivet.runs.planning.plan import make_plan
from trivet.workflows.doctor.examination import diagnose

EPISODES = {"count": 8, "seed": 100}
SPARE_STEPS = 20


def wrong_verdicts(
    benchmark: str, make: Callable[[str | None], object], faults: Sequence[tuple[str, str]], **options: Any
) -> int:
    wrong = 0
    for fault, expected in ((None, None), *faults):
        diagnosis = diagnose(benchmark, policy=make(fault), **EPISODES | options)
        verdict = diagnosis.cure and diagnosis.cure.name
        after = f", then {diagnosis.trials[0].confirmation}" if verdict else ""
        wrong += verdict != expected
        print(f"{benchmark}, fault {fault}: {diagnosis.baseline}{after}. Verdict: {verdict}", flush=True)
        if verdict != expected:
            print(f"WRONG: expected {expected}\n{diagnosis.text()}", flush=True)
    return wrong


def in_the_official_simulator(faults: Sequence[str]) -> int:
    """An episode takes seconds there, so this has one short task, and learns each demonstration when it is due."""
    task = {"sim": "robocasa", "renderer": "raster", "robocasa_python": ROBOCASA_PYTHON, "tasks": ["OpenDrawer"]}
    plan = make_plan("robocasa365", **task, **EPISODES | {"count": 110})
    make = functools.partial(Imitator, Demonstrations(plan))
    chosen = [fault for fault in Imitator.FAULTS if not faults or fault[0] in faults]
    blind = CONTRACT.signature.replace(cameras=())
    return wrong_verdicts("robocasa365", make, chosen, signature=blind, max_steps=200, count=4, **task)


def main() -> int:
    if sys.argv[1:2] == ["official"]:
        return in_the_official_simulator(sys.argv[2:])
    # The doctor confirms a change on episodes beyond its first.
    plan = make_plan("debug-robocasa365", **EPISODES | {"count": 110})
    shown = Demonstrations(plan)
    wrong = wrong_verdicts(
        "debug-robocasa365",
        functools.partial(Imitator, shown),
        Imitator.FAULTS,
        signature=CONTRACT.signature.replace(cameras=()),
        max_steps=max(len(shown[each.derive_seed("policy")]) for each in plan.episodes()) + SPARE_STEPS,
    )
    return wrong + wrong_verdicts("fallow-lid", MisdeclaredLid, MisdeclaredLid.FAULTS, max_steps=240)


if __name__ == "__main__":
    sys.exit(bool(main()))
