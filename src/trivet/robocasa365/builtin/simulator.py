"""`--sim builtin`. MuJoCo is imported only when it is used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from trivet.contract.benchmark import Expert, Provenance, SimulatorOptions
from trivet.contract.environment import Environment
from trivet.contract.errors import UsageError

_LIMITS = (
    "These are Trivet's own generated kitchens, with RoboCasa365's robot, tasks and success rules. "
    "Scores here are not leaderboard scores.",
)


@dataclass
class BuiltinSimulator:
    name: str = "builtin"
    scene_version: int = 1
    renderers: tuple[str, ...] = ("raster", "gl", "pathtrace")
    film_cameras: tuple[str, ...] = ("overview", "agentview_left", "agentview_right", "wrist")
    has_expert: bool = True

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        from trivet.render.renderer import check_renderer
        from trivet.robocasa365.builtin.tasks import TASKS
        from trivet.sim.panda_meshes import asset_hashes

        if missing := [task for task in tasks if task not in TASKS]:
            named = ", ".join(missing[:3]) + (f" or {len(missing) - 3} more of these tasks" if missing[3:] else "")
            raise UsageError(
                f"The built-in kitchens do not have {named}. Use --sim robocasa, or give --tasks from among: "
                f"{', '.join(TASKS)}."
            )
        check_renderer(options.renderer)
        return Provenance(assets=asset_hashes(), limits=_LIMITS)

    def stages(self, task: str) -> tuple[str, ...]:
        from trivet.robocasa365.builtin.tasks import TASKS

        return TASKS[task].stages

    def open(self, task: str, options: SimulatorOptions) -> Environment:
        from trivet.robocasa365.builtin.environment import KitchenEnvironment
        from trivet.robocasa365.builtin.tasks import TASKS

        return KitchenEnvironment(TASKS[task], options)

    def expert(self, environment: Environment) -> Expert:
        from trivet.robocasa365.builtin.cook import expert_for
        from trivet.robocasa365.builtin.environment import KitchenEnvironment

        assert isinstance(environment, KitchenEnvironment)
        return expert_for(environment.episode)
