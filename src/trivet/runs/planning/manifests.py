"""Describes a run before it starts, and finds how two descriptions differ."""

from __future__ import annotations

import platform
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from trivet.contract.errors import UsageError
from trivet.contract.perturbations import as_option
from trivet.policies.addresses import is_address
from trivet.policies.driver import Driver
from trivet.policies.policy import Policy, PolicyIdentity
from trivet.policies.redaction import concealed
from trivet.runs.planning.plan import Plan
from trivet.runs.planning.provenance import archived_name, benchmark_sha256, package_versions, source_sha256
from trivet.runs.storage.records import FullProtocol, Manifest, PlannedTask, PolicyRecord

_FREE_TO_CHANGE = {"created", "limits", "platform", "machine", "simulator_details"}
_TOO_LONG_TO_SHOW = (
    "signature",
    "adapted_signature",
    "adapters",
    "protocol",
    "instructions",
    "source_sha256",
    "benchmark_sha256",
)
_IN_WORDS = {
    "source_sha256": "Trivet's source",
    "benchmark_sha256": "the benchmark's code",
    "policy.id": "--policy-id",
    "gl_backend": "the OpenGL backend (MUJOCO_GL)",
    "against": "--against",
    "instructions": "the templates of --instructions",
    "extra_sensors": "--extra-sensors",
    "perturbations": "--perturb",
    "adapted_signature": "what the policy's own adapters declare",
    "origin.step": "--step",
    "candidate": "whether a sweep runs it",
}


def make_manifest(
    plan: Plan, policy: Policy | None, driver: Driver | None, source: Mapping[str, bytes], machine: Mapping[str, str]
) -> Manifest:
    """Raises `UsageError` if the simulator cannot run the plan here. `source` is what source.zip will hold."""
    benchmark, simulator, options = plan.benchmark, plan.simulator, plan.options
    identity = policy.identity if policy else PolicyIdentity(name=str(options.policy), identified=True)
    limits = policy_limits(plan, identity)
    provenance = simulator.prepare([task.name for task in plan.tasks], plan.simulator_options)
    adapted = driver.adapted_signature if driver else None
    return Manifest(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        benchmark=benchmark.name,
        simulator=simulator.name,
        simulator_settings=concealed(plan.settings.model_dump(mode="json")) if plan.settings else {},
        scene_version=simulator.scene_version,
        renderer=plan.renderer,
        gl_backend=plan.gl_backend,
        step_seconds=benchmark.contract.step_seconds,
        policy=PolicyRecord(
            **identity.model_dump(),
            id=options.policy_id or None,
            arguments=concealed(options.policy_args),
            archived=tuple(name for name in identity.files if archived_name(name) in source),
        ),
        privileged=options.policy == "expert",
        signature=signature_of(policy),
        adapted_signature=adapted.model_dump(mode="json") if adapted else None,
        adapters=tuple(driver.conversions) if driver else (),
        tasks=tuple(
            PlannedTask(
                name=task.name,
                task_set=task.task_set,
                max_steps=plan.max_steps(task.name),
                stages=tuple(stage.name for stage in plan.stages(task.name)),
                floor=plan.floor(task.name),
            )
            for task in plan.tasks
        ),
        count=plan.count,
        split=plan.split,
        horizon=plan.horizon,
        **options.model_dump(
            include={"seed", "max_steps", "execution_steps", "latency_ms", "sensors", "record_images", "audit_reset"}
        ),
        extra_sensors=options.extra_sensors,
        instructions=plan.instructions,
        perturbations=options.perturb,
        protocol=FullProtocol(
            tasks=tuple(task.name for task in benchmark.tasks),
            count=benchmark.episodes_per_task,
            split=benchmark.splits[0],
            horizon=benchmark.horizons[0],
        ),
        limits=(*provenance.limits, *limits),
        packages=package_versions(),
        platform=f"{platform.system()} {platform.machine()}",
        machine=machine,
        source_sha256=source_sha256(source),
        benchmark_sha256=benchmark_sha256(source),
        assets=provenance.assets,
        simulator_details=provenance.details,
    )


def policy_limits(plan: Plan, identity: PolicyIdentity) -> list[str]:
    """What must be read with this policy's score. Raises `UsageError` if it needs an explicit `--sim`."""
    limits = []
    if identity.trained_in and plan.options.sim is None:
        raise UsageError(
            f"This policy was trained in the {identity.trained_in} simulator, so say where to run it: "
            f"--sim {identity.trained_in} for scores that compare with published ones, or --sim "
            f"{plan.simulator.name} for kitchens that are outside its training data."
        )
    if identity.trained_in and identity.trained_in != plan.simulator.name:
        limits.append(
            f"The checkpoint was trained in the {identity.trained_in} simulator. The {plan.simulator.name} "
            "simulator's kitchens are outside its training data, so expect a lower score."
        )
    if not identity.takes_seed:
        limits.append("The policy's server takes no seed, so its episodes cannot be repeated exactly.")
    return limits


def signature_of(policy: Policy | None) -> dict[str, Any] | None:
    return policy.signature.model_dump(mode="json") if policy and policy.signature else None


def require_same_run(recorded: Manifest, present: Manifest) -> None:
    """Raises `UsageError`, naming every change, unless `present` may finish the run that `recorded` began."""
    if changes := differences_between(recorded, present):
        raise UsageError(
            "Cannot resume, because the run would mix two different evaluations:\n"
            + "".join(f"  - {change}\n" for change in changes)
            + "Undo the changes, or start a new run in another folder."
        )


def differences_between(recorded: Manifest, present: Manifest) -> list[str]:
    """In words, whatever could change a score."""
    before, now = (each.model_dump(mode="json", exclude=_FREE_TO_CHANGE) for each in (recorded, present))
    for fields in (before, now):
        fields["tasks"] = ",".join(task["name"] for task in fields["tasks"])
        fields["perturbations"] = as_option(fields["perturbations"]) or None
        if is_address(recorded.policy.name) and is_address(present.policy.name):
            del fields["policy"]["name"]  # The same checkpoint may come back at another address.
        if recorded.policy.served and not (recorded.policy.identified or recorded.policy.id):
            del fields["policy"]["id"]  # The user's word for a server's weights is as good when it is given late.
        if recorded.benchmark_sha256 != present.benchmark_sha256:
            del fields["source_sha256"]  # It covers the benchmark's code too.
        for name in ("files", "archived", "weights", "libraries"):
            del fields["policy"][name]
    return [*_changes("", before, now), *present.policy.identity.changes_since(recorded.policy.identity)]


def _changes(name: str, before: Any, now: Any) -> Iterator[str]:
    if before == now:
        return
    if name.startswith("assets."):
        yield f"the assets changed: {name.removeprefix('assets.')}"
    elif name in _TOO_LONG_TO_SHOW:
        yield f"{_IN_WORDS.get(name, f'the {name}')} changed"
    elif isinstance(before, Mapping) and isinstance(now, Mapping):
        for key in {**before, **now}:
            yield from _changes(f"{name}.{key}" if name else key, before.get(key), now.get(key))
    else:
        was, is_now = ("not given" if value is None else repr(value) for value in (before, now))
        yield f"{_IN_WORDS.get(name, name)} was {was}, and is now {is_now}"
