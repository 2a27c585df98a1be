"""`--sim robocasa`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field

from trivet.contract.benchmark import Expert, Provenance, SimulatorOptions
from trivet.contract.environment import Environment, Stage
from trivet.contract.errors import SimulatorError, UsageError
from trivet.contract.perturbations import Factor
from trivet.contract.spec import Spec
from trivet.robocasa365.task_sets import TASK_SETS

_FACTORS = {Factor.LIGHT, Factor.CAMERA, Factor.WRIST_CAMERA, Factor.IMAGE_NOISE, Factor.ROBOT_START}


class OfficialSettings(Spec):
    # Where it is installed changes no episode, so this is not recorded.
    robocasa_python: Path | None = Field(None, exclude=True, description="The interpreter that has RoboCasa.")


@dataclass
class OfficialSimulator:
    name: str = "robocasa"
    scene_version: int = 1
    renderers: tuple[str, ...] = ("gl", "raster")
    film_cameras: tuple[str, ...] = ("agentview_center", "agentview_left", "agentview_right", "wrist")
    has_expert: bool = True
    expert_tasks: tuple[str, ...] = tuple(task.name for task in TASK_SETS["atomic-seen"])
    settings: type[Spec] = OfficialSettings
    has_extra_sensors: bool = True

    def factors(self, task: str) -> set[Factor]:
        # RoboCasa has paraphrases of the composite tasks alone.
        is_atomic = any(each.name == task for each in TASK_SETS["atomic-seen"])
        return _FACTORS if is_atomic else _FACTORS | {Factor.LANGUAGE}

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        from trivet.robocasa365.official import install
        from trivet.robocasa365.official.process import start_robocasa

        if sys.platform == "win32":
            raise UsageError("--sim robocasa needs Linux or macOS. On Windows, run Trivet and RoboCasa under WSL.")
        python, backend = install.find_interpreter(options), install.gl_backend(options.renderer)
        try:
            with contextlib.closing(start_robocasa(python, backend)) as child:
                facts = child.call("inspect", opengl=options.renderer == "gl")
        except SimulatorError as error:
            raise UsageError(
                f"{python} could not be checked. It should be the Python 3.11 in which RoboCasa is installed. {error}"
            ) from error
        install.require_sound(facts, python, tasks)
        install.require_paraphrases(facts, tasks, options)
        return install.provenance(facts, options)

    def gl_backend(self, renderer: str) -> str | None:
        from trivet.robocasa365.official.install import gl_backend

        return gl_backend(renderer) if renderer == "gl" else None

    def stages(self, task: str) -> tuple[Stage, ...]:
        from trivet.robocasa365.rules import RULES

        return RULES[task].stages

    def open(self, task: str, options: SimulatorOptions) -> Environment:
        from trivet.robocasa365.official.environment import OfficialEnvironment

        return OfficialEnvironment(options)

    def expert(self, environment: Environment) -> Expert:
        from trivet.robocasa365.official.environment import OfficialEnvironment
        from trivet.robocasa365.official.expert.solutions import expert_actions

        assert isinstance(environment, OfficialEnvironment)
        return expert_actions(environment.watch, environment.episode.generator("expert")).__next__

    def take_over(self, environment: Environment, generator: np.random.Generator) -> Expert:
        from trivet.robocasa365.official.environment import OfficialEnvironment
        from trivet.robocasa365.official.expert.solutions import expert_actions

        assert isinstance(environment, OfficialEnvironment)
        return expert_actions(environment.watch, generator, takes_over=True).__next__
