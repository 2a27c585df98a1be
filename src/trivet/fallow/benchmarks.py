"""Fallow's benchmarks. Importing them imports no simulator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from trivet.contract.benchmark import SCENES_OF, Benchmark, Expert, Provenance, SimulatorOptions, Task
from trivet.contract.environment import Environment, Stage
from trivet.contract.perturbations import Factor
from trivet.fallow.contract import CONTRACT, HORIZON_STEPS, SPLITS
from trivet.render.gl_backend import working_backend
from trivet.render.renderer import RENDERERS, check_renderer

if TYPE_CHECKING:
    from trivet.fallow.environment import FallowEnvironment

_HORIZON = "v1.0"
_SUMMARIES = {
    "lid": "Put a lid on a saucepan",
    "pan": "Move a hot pan onto a trivet",
    "drawer": "Open a drawer, take out a jar and close it",
    "pour": "Pour a measure of water from a jug",
    "oven": "Load an oven, close it, set it and switch it on",
}
_ENGINES = {"builtin": "MuJoCo", "physx": "PhysX"}
_OWN_STATION = "This is Trivet's own station on {}. Its scores are not comparable with Fallow's on any other simulator."
_LIMITS = (
    "Every mass, friction and thermal constant is an estimate.",
    "The variations between episodes are small, so a policy that replays one motion can score well.",
)


class FallowSimulator:
    scene_version = 4
    renderers: tuple[str, ...] = RENDERERS
    renderers_that_share_a_process = ("raster",)
    film_cameras: tuple[str, ...] = ("overview", "fixed", "wrist")
    has_expert = True

    def __init__(self, name: str = "builtin") -> None:
        self.name = name

    def factors(self, task: str) -> set[Factor]:
        # Each object is one audited design, on which the rules and the models of heat and water are built.
        return set(Factor) - {Factor.OBJECT_INSTANCE}

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        from trivet.fallow.station.robot import PHYSICS_HZ
        from trivet.robots.panda_meshes import asset_hashes
        from trivet.sim.engines import engine_versions

        check_renderer(options.renderer)
        details: dict[str, Any] = {"physics_hz": PHYSICS_HZ}
        if versions := engine_versions(self.name):
            details |= {"versions": versions, SCENES_OF: "builtin"}
        limits = _OWN_STATION.format(_ENGINES[self.name]), *_LIMITS
        return Provenance(assets=asset_hashes(), details=details, limits=limits)

    def gl_backend(self, renderer: str) -> str | None:
        return working_backend() if renderer == "gl" else None

    def stages(self, task: str) -> tuple[Stage, ...]:
        from trivet.fallow.tasks import find_task

        return find_task(task).stages

    def open(self, task: str, options: SimulatorOptions) -> FallowEnvironment:
        from trivet.fallow.reset_audit import open_environment
        from trivet.fallow.station.building import built_in_model
        from trivet.fallow.tasks import find_task

        rules = find_task(task)
        return open_environment(built_in_model(rules), rules, options, self.name)

    def expert(self, environment: Environment) -> Expert:
        from trivet.fallow.environment import FallowEnvironment
        from trivet.fallow.expert.baseline import expert_steps

        assert isinstance(environment, FallowEnvironment)
        return expert_steps(environment).__next__


def _benchmark(name: str, summary: str, tasks: Sequence[str]) -> Benchmark:
    return Benchmark(
        name=name,
        summary=summary,
        contract=CONTRACT,
        tasks=tuple(Task(name=task, task_set="fallow", horizons={_HORIZON: HORIZON_STEPS[task]}) for task in tasks),
        episodes_per_task=50,
        splits=SPLITS,
        horizons=(_HORIZON,),
        simulators=tuple(map(FallowSimulator, _ENGINES)),
    )


BENCHMARKS = (
    _benchmark("fallow", "Five physically audited tasks for a fixed Panda", tuple(_SUMMARIES)),
    *(_benchmark(f"fallow-{task}", summary, [task]) for task, summary in _SUMMARIES.items()),
)
