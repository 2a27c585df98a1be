"""`python -m benchmarks.doctor_networks NETWORK FOLDER` trains a network, plants faults, and examines it under each.

It needs PyTorch. This is an evaluation and not a timing, so `make bench` leaves it out.
"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.doctor_networks import kettle, lid
from benchmarks.doctor_networks.faults import planted
from benchmarks.doctor_networks.remembering import Remembering
from trivet import PolicySignature
from trivet.runs.execution.scheduler import Scheduler
from trivet.runs.planning.plan import Plan
from trivet.workflows.doctor.diagnosis import Diagnosis
from trivet.workflows.doctor.examination import Examination, plan_examination
from trivet.workflows.doctor.trials import PlayTrial

SCORED_EPISODES = 20
ALWAYS_EXAMINED = ("images rotated", "state quaternions")
"""The others are examined only if they cost half of the score, and only such faults are counted."""


class Patient:
    def __init__(self, network: str, folder: Path) -> None:
        self._recipe, self._folder = {"kettle": kettle, "lid": lid}[network], folder / network
        if not (self._folder / "weights.npz").exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._recipe.train(self._folder)
        self._policy, self.true_signature = self._recipe.load(self._folder)

    def successes(self, signature: PolicySignature, seed: int) -> int:
        plan, scheduler = self._open(signature, seed)
        jobs = [PlayTrial(plan.tasks[0].name, index, signature.model_dump_json()) for index in range(SCORED_EPISODES)]
        with closing(scheduler):
            return sum(each.succeeded for each in scheduler.results(jobs))

    def examine(self, signature: PolicySignature, seed: int) -> Diagnosis:
        plan, scheduler = self._open(signature, seed)
        with closing(scheduler):
            diagnosis = Examination(plan, scheduler).diagnose()
        with (self._folder / "diagnoses.txt").open("a") as file:
            print(diagnosis.text(), end="\n\n\n", file=file)
        return diagnosis

    def _open(self, signature: PolicySignature, seed: int) -> tuple[Plan, Scheduler]:
        options = {"policy": self._policy, "signature": signature, "seed": seed, "max_steps": self._recipe.MAX_STEPS}
        plan = plan_examination(self._recipe.BENCHMARK, **options, **self._recipe.SCENES)
        return plan, Scheduler(Remembering(plan, self._folder / "episodes"))


def main(
    network: Literal["kettle", "lid"],
    folder: Annotated[Path, typer.Argument(help="Keeps the weights, the played episodes and the doctor's output.")],
    seed: Annotated[int, typer.Option(help="Chooses the scenes in which each fault is scored and examined.")] = 100,
    correct: Annotated[int, typer.Option(help="Examine the true signature on so many seeds, from that one up.")] = 1,
) -> None:
    patient = Patient(network, folder)
    score = patient.successes(patient.true_signature, seed)
    print(f"The true signature: {score} of {SCORED_EPISODES} succeed.", flush=True)

    def verdict(signature: PolicySignature, seed: int) -> str | None:
        diagnosis = patient.examine(signature, seed)
        name = diagnosis.cure and diagnosis.cure.name
        print(f"  Seed {seed}, after {diagnosis.spent} episodes: {name or 'no change named'}", flush=True)
        return name

    accused = [verdict(patient.true_signature, each) is not None for each in range(seed, seed + correct)]
    named = []
    for cure, signature in planted(patient.true_signature):
        left = patient.successes(signature, seed)
        print(f"Cured by {cure!r}: {left} of {SCORED_EPISODES} succeed.", flush=True)
        if 2 * left <= score:
            named.append(verdict(signature, seed) == cure)
        elif cure.startswith(ALWAYS_EXAMINED):
            verdict(signature, seed)
    print(f"Of faults that cost half or more, it named {sum(named)} of {len(named)}.")
    print(f"It accused the true signature {sum(accused)} times in {len(accused)}.")


if __name__ == "__main__":
    typer.run(main)
