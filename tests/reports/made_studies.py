"""Writes a study of each kind with chosen success rates, without running anything."""

import numpy as np

from tests.reports.made_runs import make_run
from trivet.contract.perturbations import Factor
from trivet.runs.storage.studies import Study, StudyRecord, StudyRow

TASKS = ("OpenDrawer", "PickPlaceCounterToStove", "TurnOnMicrowave")


def make_study(path, kind, runs, count=20, **shared):
    """`runs` has a row, a success rate and fields of the manifest for each. A start is as hard in one as in another."""
    for number, (row, rate, manifest) in enumerate(runs):
        hardness = np.random.default_rng(manifest.get("seed", 0)).random((len(TASKS), count))
        luck = np.random.default_rng([1, number]).normal(0, 0.05, hardness.shape)
        outcomes = {
            task: "".join(np.where(each < rate, "S", "d")) for task, each in zip(TASKS, hardness + luck, strict=True)
        }
        if rounds := manifest.pop("dropped_after", None):
            outcomes = {task: letters[:rounds] for task, letters in outcomes.items()}
            decision = {"against": "", "better": "other", "pairs": 3 * rounds, "difference": 0, "interval": (0, 0)}
            manifest["receipt"] = {"status": "decided", "decision": decision}
        make_run(path / row.run, outcomes, count=count, **shared, **manifest)
    record = StudyRecord(kind=kind, benchmark="kitchen", rows=[row for row, _, _ in runs])
    Study(path).record_path.write_bytes(record.to_bytes())
    return path


def robustness_study(path, factors=tuple(Factor), **shared):
    runs = [(StudyRow(run="plain", varied={}), 0.7, {})]
    for number, factor in enumerate(factors):
        for level in (1, 2, 3):
            row = StudyRow(run=f"{factor}-{level}", varied={"factor": factor, "level": level})
            runs.append((row, 0.7 - 0.065 * level * (number % 4), {"perturbations": {factor: level}}))
    expert = StudyRow(run="expert-plain", varied={"policy": "expert"}, role="expert")
    return make_study(path, "robustness", [*runs, (expert, 2, {"privileged": True})], **shared)


def checkpoint_study(path):
    runs = []
    for number, rate in enumerate([0.05, 0.15, 0.35, 0.5, 0.6, 0.65, 0.8, 0.7, 0.68, 0.4], start=1):
        row = StudyRow(run=f"step_{number}0000", varied={"checkpoint": f"step_{number}0000.pt"}, step=number * 10000)
        runs.append((row, rate, {"dropped_after": 8 if rate < 0.45 else None}))
    again = StudyRow(run="confirmation-of-step_70000", varied={**runs[6][0].varied, "seed": 9}, role="confirmation")
    return make_study(path, "selection", [*runs, (again, 0.72, {"seed": 9})])


def seeds_study(path):
    runs = [(StudyRow(run=f"seed-{seed}", varied={"seed": seed}), 0.6, {"seed": seed}) for seed in range(3)]
    return make_study(path, "seeds", runs)


def ranking_study(path):
    rates = {"diffusion_policy": 0.3, "pi05": 0.62, "ours": 0.66}
    return make_study(
        path, "ranking", [(StudyRow(run=name, varied={"policy": name}), rate, {}) for name, rate in rates.items()]
    )


STUDIES = (robustness_study, checkpoint_study, seeds_study, ranking_study)
