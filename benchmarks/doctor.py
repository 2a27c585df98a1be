"""Plants each fault of convention in a policy for a real simulator, and prints what `trivet doctor` says of it.

This is an evaluation and not a timing, so `make bench` leaves it out: run `python -m benchmarks.doctor`.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tests.workflows.misdeclared import Imitator, MisdeclaredLid, demonstrations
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
        diagnosis = diagnose(benchmark, policy=make(fault), **EPISODES, **options)
        verdict = diagnosis.cure and diagnosis.cure.name
        after = f", then {diagnosis.trials[0].confirmation}" if verdict else ""
        wrong += verdict != expected
        print(f"{benchmark}, fault {fault}: {diagnosis.baseline}{after}. Verdict: {verdict}", flush=True)
        if verdict != expected:
            print(f"WRONG: expected {expected}\n{diagnosis.text()}", flush=True)
    return wrong


def main() -> int:
    # The doctor confirms a change on episodes beyond its first.
    shown = demonstrations(make_plan("debug-robocasa365", **EPISODES | {"count": 110}))
    wrong = wrong_verdicts(
        "debug-robocasa365",
        functools.partial(Imitator, shown),
        Imitator.FAULTS,
        signature=CONTRACT.signature.replace(cameras=()),
        max_steps=max(map(len, shown.values())) + SPARE_STEPS,
    )
    return wrong + wrong_verdicts("fallow-lid", MisdeclaredLid, MisdeclaredLid.FAULTS, max_steps=240)


if __name__ == "__main__":
    sys.exit(bool(main()))
