"""How a suite describes itself. Building these objects imports no simulator."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from trivet.contract.action_spaces import ActionRange, ActionSpace
from trivet.contract.cameras import Camera
from trivet.contract.environment import Environment, Stage, Verdict
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.spec import Spec
from trivet.contract.state_specs import Proprioception
from trivet.contract.values import Action, Observation

TASK_NAME_PATTERN = r"^\w[\w.+-]*$"
SCENES_OF = "scenes_of"


class Embodiment(Spec):
    """One way to drive a benchmark's robot.

    Args:
        name: What `Action.kind` calls it.
        action: What the values of an action mean.
        proprioception: What the robot reports.
        action_range: The limits of the values.
        finger_travel_m: How far each finger opens.
        gripper_cut: The action value at which a two-state gripper closes. None for one that follows the value.

    Example:
        Embodiment(name="arm", action=JointActionSpace(dof=7), proprioception=Proprioception())
    """

    name: str
    action: ActionSpace
    proprioception: Proprioception
    action_range: ActionRange | None = None
    finger_travel_m: float = 0.04
    gripper_cut: float | None = None


@dataclass(frozen=True)
class Contract:
    """What a benchmark sends to a policy and accepts from it.

    Args:
        embodiments: The ways to drive its robot. The first is the default.
        cameras: What it can draw.
        step_seconds: The length of a control step.
        hold: The action of the `zero` policy. It needs no camera.
        wander: The action of the `random` policy. It needs no camera.
        parse_actions: Reads what a policy without a signature returns, where that is not plain numbers. Raises
            `PolicyOutputError`.
        cameras_can_be_absent: Whether a camera may have delivered nothing yet.
        world_from_base: The pose (x, y, z, then xyzw) of an arm that is fixed, and so publishes no `base_pose`.
        extended: The contract under `--extra-sensors`: the same actions, with more to observe.

    Example:
        Contract(
            embodiments=(Embodiment(name="arm", action=JointActionSpace(dof=1), proprioception=Proprioception()),),
            cameras=(),
            step_seconds=0.05,
            hold=lambda observation: Action.from_array([0.0]),
            wander=lambda observation, generator: Action(generator.uniform(-1, 1, 1)),
        )
    """

    embodiments: tuple[Embodiment, ...]
    cameras: tuple[Camera, ...]
    step_seconds: float
    hold: Callable[[Observation], Action]
    wander: Callable[[Observation, np.random.Generator], Action]
    parse_actions: Callable[[Any], Sequence[Action]] | None = None
    cameras_can_be_absent: bool = False
    world_from_base: tuple[float, ...] | None = None
    extended: Contract | None = None

    @property
    def signature(self) -> PolicySignature:
        """The signature that needs no conversion."""
        first = self.embodiments[0]
        return PolicySignature(action_space=first.action, proprioception=first.proprioception, cameras=self.cameras)


class Task(Spec):
    """One of a benchmark's tasks, as far as planning a run needs to know it.

    Args:
        name: Also the name of its folder in a run.
        task_set: The group that reports put it in.
        horizons: The most steps that an episode may take, by the horizon's name.

    Example:
        Task(name="Reach", task_set="easy", horizons={"default": 200})
    """

    name: str
    task_set: str
    horizons: Mapping[str, int]


class SimulatorOptions(Spec):
    """What a run asks of its simulator.

    Args:
        renderer: One of the simulator's `renderers`.
        sensors: Run every camera, whatever the policy reads.
        extra_sensors: Observe as `Contract.extended` says.
        record_images: Put the cameras' frames into `Evidence.images`.
        audit_reset: Prove, on each reset, that nothing leaks through it.
        instructions: A user's own templates, by task. Only a simulator that has `instruction_slots` is given any.
        perturbations: The level of each factor, from 1 to 3. A simulator is given only those among its `factors`.
        settings: An instance of the simulator's own `settings`, if it has any.

    Example:
        SimulatorOptions(renderer="raster", audit_reset=True)
    """

    renderer: str
    sensors: bool = False
    extra_sensors: bool = False
    record_images: bool = False
    audit_reset: bool = False
    instructions: Mapping[str, tuple[str, ...]] = {}
    perturbations: Mapping[str, int] = {}
    settings: Any = None


class Provenance(Spec):
    """What a run's manifest records of its simulator.

    Args:
        assets: What the scenes are made from. Runs in which one differs are neither resumed nor compared. SHA-256 by
            name.
        details: Any JSON data, such as versions. `scenes_of` names another simulator whose very episodes this one plays
            on another engine. Runs of the two can then be compared, if each episode's `base_hash` is the other's.
        limits: Sentences that must be read with any score.

    Example:
        Provenance(details={"engine": "1.2"}, limits=("The table has no friction.",))
    """

    assets: Mapping[str, str] = {}
    details: Mapping[str, Any] = {}
    limits: tuple[str, ...] = ()


Expert = Callable[[], Action | Verdict]
"""Gives the next action of one episode from privileged state, or a failing verdict to abandon it."""


class Simulator(Protocol):
    """Opens a benchmark's tasks. Making one should import nothing heavy, since `trivet list` does.

    It may also have `settings`: a pydantic model whose fields become options of every command, such as `--gravity` or
    `evaluate(gravity=...)`. Their values are recorded, except those of a `Field(exclude=True)`. One that can
    observe as `Contract.extended` says has `has_extra_sensors = True`. Under `--batch` each episode in flight has a
    process of its own, unless `renderers_that_share_a_process` names the renderer: several environments may then be
    open in one process, each in a thread of its own, though only one runs at a time. One that takes
    `--instructions` has `instruction_slots`, the names of each task's slots. `floors` gives, by task, the best success
    rate of policies that observe nothing, which reports show. `factors(task)` names those of `--perturb` that it
    applies to a task; `latency` needs nothing of it. `take_over(environment, generator)` gives the expert for an
    episode that is under way, if `expert` cannot begin there.

    Example:
        class Tabletop:
            name, scene_version, has_expert = "tabletop", 1, False
            renderers, film_cameras = ("sketch",), ("top",)

            def prepare(self, tasks, options):
                return Provenance(limits=("The table has no friction.",))

            def stages(self, task):
                return ()

            def open(self, task, options):
                return TabletopEnvironment(task)
    """

    name: str
    scene_version: int
    """Rises whenever scenes or physics change."""
    renderers: tuple[str, ...]
    """The first is the default."""
    film_cameras: tuple[str, ...]
    """What `Environment.film` accepts. The first gives the best overview."""
    has_expert: bool
    """If it has one for only some tasks, `expert_tasks` names them."""

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        """Check, once for a run, that these tasks can run here with these options. Raises `UsageError` if not."""

    def stages(self, task: str) -> Sequence[Stage | str]:
        """The task's stages in order, or none where they cannot be measured."""

    def open(self, task: str, options: SimulatorOptions) -> Environment:
        """An environment for this task, which has not been reset yet."""

    def expert(self, environment: Environment) -> Expert:
        """The expert for the episode that `environment` has just been reset to. Needed only if `has_expert`."""


@dataclass(frozen=True)
class Benchmark:
    """Tasks, the contract that they share, and the simulators that can run them.

    Args:
        name: What `trivet run` is given.
        summary: Its line in `trivet list`.
        contract: What it sends and accepts.
        tasks: In the order that they are played.
        episodes_per_task: For a published result.
        splits: The names of its sets of scenes. The first is the default, and the one that results are published on.
        horizons: The keys of each task's `horizons`. The first is the default.
        simulators: Those that can run it. The first is the default.

    Example:
        Benchmark("reach", "One task", contract, (task,), 50, ("test",), ("default",), (Tabletop(),))
    """

    name: str
    summary: str
    contract: Contract
    tasks: tuple[Task, ...]
    episodes_per_task: int
    splits: tuple[str, ...]
    horizons: tuple[str, ...]
    simulators: tuple[Simulator, ...]

    def __post_init__(self) -> None:
        # A task's name is also its folder's, and some file systems ignore letter case.
        counts = Counter(task.name.lower() for task in self.tasks)
        for task in self.tasks:
            if counts[task.name.lower()] > 1:
                raise UsageError(f"The benchmark {self.name} has two tasks named {task.name}. Rename one of them.")
            if not re.fullmatch(TASK_NAME_PATTERN, task.name):
                raise UsageError(
                    f"The benchmark {self.name} has a task named {task.name!r}. Use letters, digits and _ . + - only."
                )
