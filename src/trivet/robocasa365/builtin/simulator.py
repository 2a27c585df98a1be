"""`--sim builtin`. MuJoCo is imported only when it is used."""

from __future__ import annotations

import functools
import hashlib
import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trivet.contract.benchmark import Expert, Provenance, SimulatorOptions
from trivet.contract.environment import Environment, Stage
from trivet.contract.perturbations import Factor
from trivet.render.gl_backend import working_backend
from trivet.robocasa365.builtin.instructions import TEMPLATES, slots_of

if TYPE_CHECKING:
    import numpy as np

    from trivet.robocasa365.builtin.episode import KitchenEpisode
    from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert
    from trivet.robocasa365.builtin.task import KitchenTask

FLOORS_FILE = Path(__file__).with_name("floors.json")
"""By task and blind policy, the successes and episodes that `benchmarks.floors` counted."""
_LIMITS = (
    "These are Trivet's own generated kitchens, with RoboCasa365's robot, tasks and success rules. "
    "Scores here are not leaderboard scores.",
)
_WITHOUT_OBJECTS = (
    *("CloseFridge", "CloseToasterOvenDoor", "NavigateKitchen", "OpenCabinet", "OpenDrawer", "OpenStandMixerHead"),
    *("RinseSinkBasin", "SlideDishwasherRack", "TurnOffStove", "TurnOnElectricKettle", "TurnOnMicrowave"),
    "TurnOnSinkFaucet",
)
"""The tasks in which no loose object is to be handled."""
_NOTHING_TO_CHANGE = {
    Factor.OBJECT_POSE: _WITHOUT_OBJECTS,
    Factor.OBJECT_INSTANCE: (*_WITHOUT_OBJECTS, "CloseBlenderLid"),  # That lid is a part of its blender.
    Factor.DYNAMICS: ("NavigateKitchen",),
}


@dataclass
class BuiltinSimulator:
    name: str = "builtin"
    scene_version: int = 3
    renderers: tuple[str, ...] = ("raster", "gl", "pathtrace")
    renderers_that_share_a_process = ("raster",)
    film_cameras: tuple[str, ...] = ("overview", "agentview_left", "agentview_right", "wrist")
    has_expert: bool = True
    own_tasks: Sequence[KitchenTask] = ()
    """Another package's, to be run instead of RoboCasa365's."""
    has_extra_sensors: bool = True

    @property
    def instruction_slots(self) -> dict[str, list[str]]:
        return {task.name: [] for task in self.own_tasks} or {task: slots_of(task) for task in TEMPLATES}

    @functools.cached_property
    def floors(self) -> dict[str, float]:
        scores = {} if self.own_tasks else json.loads(FLOORS_FILE.read_text())
        return {task: max(won / played for won, played in each.values()) for task, each in scores.items()}

    def factors(self, task: str) -> set[Factor]:
        if self.own_tasks:
            return set(Factor) - {Factor.LANGUAGE}
        return {factor for factor in Factor if task not in _NOTHING_TO_CHANGE.get(factor, ())}

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        from trivet.render.renderer import check_renderer
        from trivet.robots.panda_meshes import asset_hashes

        check_renderer(options.renderer)
        if not self.own_tasks:
            return Provenance(assets=asset_hashes(), limits=_LIMITS)
        # With these in the manifest, a run is not resumed after its tasks were edited.
        files = {f"task/{task}": Path(inspect.getfile(self._task(task).arrange)) for task in tasks}
        hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
        return Provenance(assets=asset_hashes() | hashes)

    def gl_backend(self, renderer: str) -> str | None:
        return working_backend() if renderer == "gl" else None

    def stages(self, task: str) -> tuple[Stage, ...]:
        return self._task(task).stages

    def open(self, task: str, options: SimulatorOptions) -> Environment:
        from trivet.robocasa365.builtin.environment import KitchenEnvironment

        return KitchenEnvironment(self._task(task), options)

    def expert(self, environment: Environment) -> Expert:
        episode = _episode_of(environment)
        return _cook(episode, episode.id.generator("expert")).actions(episode.goal).__next__

    def take_over(self, environment: Environment, generator: np.random.Generator) -> Expert:
        episode = _episode_of(environment)
        return _cook(episode, generator).actions_from_here(episode.goal).__next__

    def _task(self, name: str) -> KitchenTask:
        from trivet.robocasa365.builtin.tasks import TASKS

        return ({task.name: task for task in self.own_tasks} or TASKS)[name]


def _episode_of(environment: Environment) -> KitchenEpisode:
    from trivet.robocasa365.builtin.environment import KitchenEnvironment

    assert isinstance(environment, KitchenEnvironment)
    return environment.episode


def _cook(episode: KitchenEpisode, generator: np.random.Generator) -> KitchenExpert:
    from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert

    return KitchenExpert(episode.world, episode.kitchen, episode.items, generator)
