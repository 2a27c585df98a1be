"""Joins a user's options to a benchmark: which episodes, in which simulator. Loads no policy and no simulator."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from trivet.catalog.registry import find_benchmark, find_simulator
from trivet.catalog.settings import all_settings, settings_model, settings_of
from trivet.contract.benchmark import Benchmark, Simulator, SimulatorOptions, Task
from trivet.contract.environment import Environment, EpisodeId, Stage
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.perturbations import Factor, size_of
from trivet.policies.policy import BenchmarkForm, PolicySource
from trivet.runs.planning.instructions import read_instructions
from trivet.runs.planning.layout import RunLayout, visible_device
from trivet.runs.planning.options import BUILT_IN_POLICIES, OPTION_NAMES, RunOptions, flag, parse_options, validated
from trivet.runs.planning.perturbations import require_factor
from trivet.runs.storage.folder import LeadIn
from trivet.runs.storage.records import Manifest


@dataclass(frozen=True)
class Plan:
    """Every choice of a run, with the defaults filled in."""

    benchmark: Benchmark
    """With the contract that is in force: under `--extra-sensors`, the extended one."""
    options: RunOptions
    simulator: Simulator
    renderer: str
    tasks: tuple[Task, ...]
    count: int
    split: str
    horizon: str
    settings: BaseModel | None
    """The simulator's own."""
    live_policy: Any = None
    lead_in: LeadIn | None = None
    """Of a branch. A worker's plan lacks it, and each job brings it."""

    @property
    def policy_is_built_in(self) -> bool:
        return self.options.policy in BUILT_IN_POLICIES

    @property
    def policy_source(self) -> PolicySource:
        contract = self.benchmark.contract
        return PolicySource(
            reference=self.options.policy or "",
            arguments=self.options.policy_args,
            signature=self.options.signature,
            timeout_seconds=self.options.policy_timeout,
            id=self.options.policy_id,
            batch=self.options.batch,
            execution_steps=self.options.execution_steps,
            benchmark=BenchmarkForm(
                name=self.benchmark.name, embodiment=contract.embodiments[0].name, signature=contract.signature
            ),
        )

    @property
    def simulator_options(self) -> SimulatorOptions:
        options = self.options
        return SimulatorOptions(
            renderer=self.renderer,
            sensors=options.sensors,
            extra_sensors=options.extra_sensors,
            record_images=options.record_images,
            audit_reset=options.audit_reset,
            instructions=self.instructions,
            perturbations={factor: level for factor, level in options.perturb.items() if factor != Factor.LATENCY},
            settings=self.settings,
        )

    @property
    def instructions(self) -> dict[str, tuple[str, ...]]:
        """The user's templates for the tasks of this run."""
        given = self.options.instructions
        return {task.name: given[task.name] for task in self.tasks if task.name in given}

    @property
    def gl_backend(self) -> str | None:
        """The OpenGL that draws the images on this machine, if any does. Each backend draws other pixels."""
        find = getattr(self.simulator, "gl_backend", None)
        return find(self.renderer) if find else None

    @property
    def latency_steps(self) -> int:
        """An action that is late for one step waits for the next."""
        level = self.options.perturb.get(Factor.LATENCY)
        milliseconds = self.options.latency_ms + (size_of(Factor.LATENCY, level)["milliseconds"] if level else 0)
        return math.ceil(round(milliseconds / 1000 / self.benchmark.contract.step_seconds, 9))

    @property
    def layout(self) -> RunLayout:
        return RunLayout.of(self.options, self.simulator, self.renderer, len(self.tasks) * self.count)

    @property
    def workers(self) -> int:
        return self.layout.workers

    def max_steps(self, task: str) -> int:
        return self.options.max_steps or next(each for each in self.tasks if each.name == task).horizons[self.horizon]

    def floor(self, task: str) -> float | None:
        """The best score of blind policies, if the simulator has measured it under this run's protocol."""
        usual = self.benchmark.splits[0], self.benchmark.horizons[0], None
        floors = getattr(self.simulator, "floors", {})
        is_usual = (self.split, self.horizon, self.options.max_steps) == usual and not self.options.perturb
        return floors.get(task) if is_usual else None

    def stages(self, task: str) -> tuple[Stage, ...]:
        return tuple(map(Stage.of, self.simulator.stages(task)))

    def episode(self, task: str, index: int) -> EpisodeId:
        return EpisodeId(task=task, split=self.split, seed=self.options.seed, index=index)

    def episodes(self, *, interleaved: bool = False) -> Iterator[EpisodeId]:
        """Task by task, so that a worker keeps its environment; or one of every task in turn."""
        names, indices = [task.name for task in self.tasks], range(self.count)
        if interleaved:
            return (self.episode(name, index) for index in indices for name in names)
        return (self.episode(name, index) for name in names for index in indices)

    def open(self, task: str) -> Environment:
        return self.simulator.open(task, self.simulator_options)


def make_plan(benchmark: str, *, policy: Any = "expert", **options: Any) -> Plan:
    """`policy` is a reference or a live object, and `options` are those of `RunOptions` and of simulators.

    Raises `UsageError`.
    """
    if policy is None:
        raise UsageError("The policy is None. Pass a function, an object with `predict`, or a name such as 'expert'.")
    reference = os.fspath(policy) if isinstance(policy, str | os.PathLike) else None
    settings = all_settings() if options.keys() - OPTION_NAMES else {}
    instructions = options.pop("instructions", None)
    parsed = parse_options({**options, "policy": reference}, settings)
    if instructions not in (None, {}):
        simulator = find_simulator(find_benchmark(benchmark), parsed.sim)
        parsed = parsed.replace(instructions=read_instructions(instructions, simulator))
    plan = plan_from(benchmark, parsed, live_policy=policy if reference is None else None)
    if parsed.instructions and not plan.instructions:
        raise UsageError(
            f"--instructions has no template for a task of this run, such as {plan.tasks[0].name}. Add one."
        )
    for copy in range(plan.layout.copies):  # Both refuse what cannot be laid out, before any process starts.
        visible_device(parsed, copy)
    for name in parsed.settings.keys() - settings_of([plan.simulator]).keys():
        logging.getLogger("trivet").warning("Ignoring %s, which is for --sim %s.", flag(name), settings[name].simulator)
    return plan


def plan_from(name: str, options: RunOptions, live_policy: Any = None) -> Plan:
    benchmark = find_benchmark(name)
    simulator = find_simulator(benchmark, options.sim)
    if options.extra_sensors:
        benchmark = _with_extra_sensors(benchmark, simulator)
    _refuse_contradictions(options)
    tasks = _choose_tasks(benchmark, options.tasks)
    if options.policy == "expert":
        _require_expert(simulator, tasks)
    for factor in options.perturb:
        require_factor(factor, simulator, [task.name for task in tasks])
    return Plan(
        benchmark=benchmark,
        options=options,
        simulator=simulator,
        renderer=_choose("renderer", options.renderer, simulator.renderers),
        tasks=tasks,
        count=options.count or benchmark.episodes_per_task,
        split=_choose("split", options.split, benchmark.splits),
        horizon=_choose("horizon", options.horizon, benchmark.horizons),
        settings=_choose_settings(simulator, options.settings),
        live_policy=live_policy,
    )


def plan_of_run(manifest: Manifest, **options: Any) -> Plan:
    """A plan that opens a recorded run's scenes again, by default with no policy. `options` replace the run's.

    Raises `UsageError` if the scenes have changed since.
    """
    recorded = {
        "policy": "zero",
        "tasks": [task.name for task in manifest.tasks],
        "sim": manifest.simulator,
        "instructions": manifest.instructions,
        "perturb": manifest.perturbations,
        **manifest.simulator_settings,
        **manifest.model_dump(include={"count", "seed", "split", "horizon", "max_steps", "renderer", "extra_sensors"}),
    }
    given = {name: value for name, value in options.items() if value is not None}
    plan = make_plan(manifest.benchmark, **recorded | given)
    if plan.simulator.scene_version != manifest.scene_version:
        raise UsageError(
            f"The run has scene_version {manifest.scene_version}, and this Trivet has {plan.simulator.scene_version}, "
            "so its scenes cannot be built again here. Use the code in the run's source.zip."
        )
    return plan


def has_expert(simulator: Simulator, task: str) -> bool:
    known = getattr(simulator, "expert_tasks", None)
    return simulator.has_expert and (known is None or task in known)


def _with_extra_sensors(benchmark: Benchmark, simulator: Simulator) -> Benchmark:
    if benchmark.contract.extended is None:
        raise UsageError(
            f"{benchmark.name} has no sensors beyond its contract, which `trivet list {benchmark.name}` prints. "
            "Leave out --extra-sensors."
        )
    # Another package's simulator may know nothing of them, and the policy would then be given blank images.
    if not getattr(simulator, "has_extra_sensors", False):
        raise UsageError(
            f"The {simulator.name} simulator does not declare `has_extra_sensors = True`. "
            "Leave out --extra-sensors, or choose another --sim."
        )
    return replace(benchmark, contract=benchmark.contract.extended)


def _choose(kind: str, name: str | None, choices: Sequence[str]) -> str:
    if name is not None and name not in choices:
        raise unknown_name(kind, name, choices)
    return name or choices[0]


def _choose_settings(simulator: Simulator, given: Mapping[str, Any]) -> BaseModel | None:
    model = settings_model(simulator)
    return validated(model, {name: given[name] for name in model.model_fields if name in given}) if model else None


def _choose_tasks(benchmark: Benchmark, names: Sequence[str] | None) -> tuple[Task, ...]:
    if names is None:
        return benchmark.tasks
    if not names:
        raise UsageError(f"--tasks names no task. `trivet list {benchmark.name}` shows them.")
    for name in names:
        _choose("task", name, [task.name for task in benchmark.tasks])
    return tuple(task for task in benchmark.tasks if task.name in names)


def _require_expert(simulator: Simulator, tasks: Sequence[Task]) -> None:
    advice = "Give --policy: your own, or zero or random for a trial."
    if not simulator.has_expert:
        raise UsageError(f"The {simulator.name} simulator has no expert. {advice}")
    if lacking := [task.name for task in tasks if not has_expert(simulator, task.name)]:
        raise UsageError(
            f"The {simulator.name} simulator has no expert for {', '.join(lacking)}. {advice} Or choose other --tasks."
        )


def _require_expert_arguments(arguments: Mapping[str, Any]) -> None:
    if others := sorted(arguments.keys() - {"noise"}):
        raise UsageError(
            f"--policy-arg does not apply to the expert policy, which takes only noise, not {others[0]}. "
            "Give --policy too."
        )
    noise = arguments.get("noise", 0)
    if type(noise) not in (int, float) or not 0 <= noise <= 1:
        raise UsageError("The expert's noise is a number from 0 to 1, as in --policy-arg noise=0.1.")


def _refuse_contradictions(options: RunOptions) -> None:
    if options.policy in BUILT_IN_POLICIES:
        if options.policy == "expert":
            _require_expert_arguments(options.policy_args)
        for name in ("policy_args", "signature", "execution_steps"):
            if getattr(options, name) and (name, options.policy) != ("policy_args", "expert"):
                raise UsageError(f"{flag(name)} does not apply to the {options.policy} policy. Give --policy too.")
    if options.policy is None:
        if options.policy_args:
            raise UsageError("policy_args are for a factory, but the policy is already built. Leave them out.")
        if options.scheduler or ((options.workers or 1) > 1 and options.batch == 1):
            raise UsageError(
                "A live policy runs only in this process. To share it among workers, give batch=N. For a cluster, "
                "name a factory that each worker can load, as in policy='path/file.py:make_policy'."
            )
    if options.instructions and Factor.LANGUAGE in options.perturb:
        raise UsageError("--instructions and the factor language both replace the wording. Leave one out.")
    if not options.track and (options.track_to or options.track_step is not None):
        raise UsageError("--track-to and --track-step need a tracker. Add --track tensorboard or --track wandb.")
    if options.scheduler and options.watch:
        raise UsageError("--watch shows only this machine's episodes. Leave it out, and use `trivet view` afterwards.")
    if options.scheduler and options.workers:
        raise UsageError("With --scheduler, the cluster decides how many workers there are. Leave out --workers.")
