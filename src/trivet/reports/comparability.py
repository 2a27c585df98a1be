"""Whether two runs put their policies to the same test."""

from __future__ import annotations

from collections.abc import Mapping

from trivet.contract.benchmark import SCENES_OF
from trivet.contract.errors import UsageError
from trivet.contract.perturbations import as_option
from trivet.reports.results import Brief
from trivet.reports.wording import origin_in_words
from trivet.runs.storage.records import Episode, Manifest

_MUST_MATCH = {
    "simulator_settings": "the simulator's own options",
    "scene_version": "scene version (the release of Trivet)",
    "split": "split (--split)",
    "seed": "seed (--seed)",
}
_MAY_DIFFER = {
    "renderer": "renderer",
    "extra_sensors": "--extra-sensors",
    "latency_ms": "--latency-ms",
    "execution_steps": "--execution-steps",
}


class IncomparableRunsError(UsageError):
    """Pairing these runs would not measure a difference between their policies."""


def require_comparable(a: Manifest, b: Manifest) -> None:
    """Raises `IncomparableRunsError`, naming everything that keeps the tasks in both runs from being paired."""
    steps_a, steps_b = ({task.name: task.max_steps for task in manifest.tasks} for manifest in (a, b))
    shared = [task for task in steps_a if task in steps_b]
    if not shared:
        raise IncomparableRunsError(
            f"The runs cannot be compared: they have no task in common ({a.benchmark} and {b.benchmark})."
        )
    obstacles = _differences(a, b, _MUST_MATCH)
    if _scenes_of(a) != _scenes_of(b):
        obstacles.insert(0, f"simulator (--sim): {a.simulator} and {b.simulator}")
    if task := next((task for task in shared if steps_a[task] != steps_b[task]), None):
        obstacles.append(f"horizon (--horizon, --max-steps): {steps_a[task]} and {steps_b[task]} steps for {task}")
    if _branched_from(a) != _branched_from(b):
        obstacles.append(
            f"what they branch from: {origin_in_words(a) or 'nothing'}, and {origin_in_words(b) or 'nothing'}"
        )
    if changed := _changed_definitions(a, b):
        raise IncomparableRunsError(
            f"The runs cannot be compared: {changed} changed between them, and with it perhaps what counts as success. "
            "Run both policies on one version of the tasks."
        )
    if obstacles:
        raise IncomparableRunsError(
            f"The runs cannot be compared. They differ in {'; '.join(obstacles)}. "
            "Run one of them again with the other's settings."
        )


def require_same_start(a: Episode | Brief, b: Episode | Brief) -> None:
    if a.base_hash != b.base_hash:
        raise IncomparableRunsError(
            f"The runs cannot be compared: episode {a.index} of {a.task} starts differently in each (base_hash "
            f"{a.base_hash[:12]} and {b.base_hash[:12]}). Run both with the same versions of Trivet and its "
            "simulator, on the same kind of machine."
        )


def other_differences(a: Manifest, b: Manifest) -> list[str]:
    """What a comparison measures besides the policy. Each can be the very thing under study, so none is refused."""
    details = ["the simulator's details"] * (a.simulator == b.simulator and a.simulator_details != b.simulator_details)
    machine = [name for name in a.machine if b.machine.get(name, a.machine[name]) != a.machine[name]]
    shared = {task.name for task in a.tasks} & {task.name for task in b.tasks}
    details += ["--instructions"] * any(a.instructions.get(task) != b.instructions.get(task) for task in shared)
    if a.perturbations != b.perturbations:
        details.append(f"--perturb: {as_option(a.perturbations) or 'none'} and {as_option(b.perturbations) or 'none'}")
    return _differences(a, b, _MAY_DIFFER) + details + [f"the machine ({', '.join(machine)})"] * bool(machine)


def _scenes_of(manifest: Manifest) -> object:
    return manifest.simulator_details.get(SCENES_OF, manifest.simulator)


def _branched_from(manifest: Manifest) -> dict[str, object] | None:
    return manifest.origin.model_dump(exclude={"run"}) if manifest.origin else None


def _changed_definitions(a: Manifest, b: Manifest) -> str:
    """What defines the tasks besides `scene_version`. Two runs can meet the same starts under different rules."""
    changed = [name for name in a.assets if b.assets.get(name, a.assets[name]) != a.assets[name]]
    if a.benchmark_sha256 and b.benchmark_sha256 and a.benchmark_sha256 != b.benchmark_sha256:
        changed.insert(0, f"the code of {a.benchmark}")
    return ", ".join(changed[:4])


def _differences(a: Manifest, b: Manifest, names: Mapping[str, str]) -> list[str]:
    values = {name: (getattr(a, field), getattr(b, field)) for field, name in names.items()}
    return [f"{name}: {_said(of_a)} and {_said(of_b)}" for name, (of_a, of_b) in values.items() if of_a != of_b]


def _said(value: object) -> str:
    return "given" if value is True else "not given" if value is False or value is None else str(value)
