"""How a suite describes itself. Building these objects imports no simulator."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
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


class Embodiment(Spec):
    """One way to drive a benchmark's robot."""

    name: str
    action: ActionSpace
    proprioception: Proprioception
    action_range: ActionRange | None = None
    finger_travel_m: float = 0.04
    gripper_cut: float | None = None
    """The action value at which a two-state gripper closes. None for one that follows the value."""


@dataclass(frozen=True)
class Contract:
    """What a benchmark sends and accepts."""

    embodiments: tuple[Embodiment, ...]
    cameras: tuple[Camera, ...]
    step_seconds: float
    hold: Callable[[Observation], Action]
    """The action of the `zero` policy. It needs no camera."""
    wander: Callable[[Observation, np.random.Generator], Action]
    """The action of the `random` policy. It needs no camera."""
    parse_actions: Callable[[Any], Sequence[Action]] | None = None
    """Reads what a policy without a signature returns, where that is not plain numbers. Raises `PolicyOutputError`."""
    cameras_can_be_absent: bool = False
    """Whether a camera may have delivered nothing yet."""
    world_from_base: tuple[float, ...] | None = None
    """The pose (x, y, z, then xyzw) of an arm that is fixed, and so publishes no `base_pose`."""

    @property
    def signature(self) -> PolicySignature:
        """The signature that needs no conversion."""
        first = self.embodiments[0]
        return PolicySignature(action_space=first.action, proprioception=first.proprioception, cameras=self.cameras)

    def with_cameras(self, names: Sequence[str]) -> Contract:
        return replace(self, cameras=tuple(camera for camera in self.cameras if camera.name in names))


class Task(Spec):
    name: str
    task_set: str
    horizons: Mapping[str, int]
    """The most steps that an episode may take, by the horizon's name."""


class SimulatorOptions(Spec):
    renderer: str
    sensors: bool = False
    """Run every camera, whatever the policy reads."""
    record_images: bool = False
    audit_reset: bool = False
    robocasa_python: str | None = None


class Provenance(Spec):
    """What a run's manifest records of its simulator."""

    assets: Mapping[str, str] = {}
    """SHA-256 by name."""
    details: Mapping[str, Any] = {}
    limits: tuple[str, ...] = ()
    """Sentences that must be read with any score."""


Expert = Callable[[], Action | Verdict]
"""Gives the next action of one episode from privileged state, or a failing verdict to abandon it."""


class Simulator(Protocol):
    name: str
    scene_version: int
    """Rises whenever scenes or physics change."""
    renderers: tuple[str, ...]
    """The first is the default."""
    film_cameras: tuple[str, ...]
    """What `Environment.film` accepts. The first gives the best overview."""
    has_expert: bool

    def prepare(self, tasks: Sequence[str], options: SimulatorOptions) -> Provenance:
        """Check, once for a run, that these tasks can run here with these options. Raises `UsageError` if not."""

    def stages(self, task: str) -> Sequence[Stage | str]:
        """The task's stages in order, or none where they cannot be measured."""

    def open(self, task: str, options: SimulatorOptions) -> Environment: ...

    def expert(self, environment: Environment) -> Expert:
        """The expert for the episode that `environment` has just been reset to."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    summary: str
    contract: Contract
    tasks: tuple[Task, ...]
    episodes_per_task: int
    splits: tuple[str, ...]
    """The first is the default, and the one that results are published on."""
    horizons: tuple[str, ...]
    """The first is the default."""
    simulators: tuple[Simulator, ...]
    """The first is the default."""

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
