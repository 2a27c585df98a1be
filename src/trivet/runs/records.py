"""The JSON files of a run folder."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt

from trivet.contract.environment import EpisodeId, Event, Outcome

FORMAT_VERSION = 1
TASK_NAME_PATTERN = r"^\w[\w.+-]*$"
"""A task's name is also a folder's."""


class Record(BaseModel):
    """Ignores fields that it does not know, so that a later release can add some."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    def to_bytes(self) -> bytes:
        return f"{self.model_dump_json(indent=2)}\n".encode()


class PlannedTask(Record):
    name: str = Field(pattern=TASK_NAME_PATTERN)
    task_set: str
    max_steps: PositiveInt
    stages: tuple[str, ...] = ()
    """In order. Empty where the simulator cannot measure them."""


class FullProtocol(Record):
    """What the benchmark asks of a result that is to be published."""

    tasks: tuple[str, ...]
    count: PositiveInt
    split: str
    horizon: str


class PolicyRecord(Record):
    name: str
    id: str | None = None
    """The user's own label for what cannot be hashed, such as the checkpoint behind a server."""
    arguments: Mapping[str, Any] = {}
    files: Mapping[str, str] = {}
    """SHA-256 by name."""
    served: bool = False
    takes_seed: bool = True
    trained_in: str | None = None


class Manifest(Record):
    """Written once, before the first episode."""

    format_version: int = FORMAT_VERSION
    created: str
    """ISO 8601, in UTC."""
    benchmark: str
    simulator: str
    scene_version: int
    renderer: str
    step_seconds: PositiveFloat
    policy: PolicyRecord
    privileged: bool
    """Whether the policy read the simulator's state, as the expert does."""
    signature: Mapping[str, Any] | None = None
    adapters: tuple[Any, ...] = ()
    tasks: tuple[PlannedTask, ...]
    count: PositiveInt
    """Episodes for each task, with indices from 0."""
    seed: NonNegativeInt
    split: str
    horizon: str
    max_steps: PositiveInt | None = None
    """Set only where it replaces the horizon."""
    execution_steps: PositiveInt | None = None
    """Set only where it replaces the signature's."""
    latency_ms: float = 0.0
    sensors: bool = False
    record_images: bool = False
    audit_reset: bool = False
    against: str | None = None
    """The SHA-256 of the manifest of the run that this one is tested against."""
    protocol: FullProtocol
    limits: tuple[str, ...] = ()
    """Sentences that must be read with the score."""
    packages: Mapping[str, str] = {}
    platform: str = ""
    source_sha256: str
    assets: Mapping[str, str] = {}
    simulator_details: Mapping[str, Any] = {}

    @property
    def planned_episodes(self) -> int:
        return len(self.tasks) * self.count

    @property
    def policy_label(self) -> str:
        return self.policy.id or self.policy.name


class Episode(Record):
    """One episode that has an outcome. It holds no wall-clock time, so a repeat gives the same bytes."""

    task: str
    split: str
    seed: NonNegativeInt
    index: NonNegativeInt
    outcome: Outcome
    reason: str | None = None
    """Why it failed, from measured events. None for a success."""
    ending: str
    """What stopped it: `success`, `timeout`, `invalid_action`, or a simulator's or expert's code."""
    detail: str | None = None
    steps: NonNegativeInt
    progress: float | None
    start_hash: str
    final_hash: str
    instruction: str = ""
    configuration: Mapping[str, Any] = {}
    initial_state: Mapping[str, Any] = {}
    final_state: Mapping[str, Any] = {}
    events: tuple[Event, ...] = ()
    measurements: Mapping[str, Any] = {}
    policy_statistics: Mapping[str, Any] = {}
    series_sha256: str = ""
    """Of the `.npz` file."""
    images: Mapping[str, str] = {}
    """SHA-256 by file name."""
    sha256: str = ""
    """Of all the other fields: see `checksum`."""

    @property
    def id(self) -> EpisodeId:
        return EpisodeId(task=self.task, split=self.split, seed=self.seed, index=self.index)

    @property
    def succeeded(self) -> bool:
        return self.outcome is Outcome.SUCCESS

    def sealed(self) -> Self:
        return self.model_copy(update={"sha256": checksum(json.loads(self.model_dump_json()))})


def checksum(episode_fields: Mapping[str, Any]) -> str:
    """Computed from the JSON and not the model, so that it holds for files with more or fewer fields than today's."""
    sealed = {name: value for name, value in episode_fields.items() if name != "sha256"}
    return hashlib.sha256(json.dumps(sealed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class Status(StrEnum):
    COMPLETE = auto()
    """Every planned episode has an outcome. Only this makes a result."""
    INCOMPLETE = auto()
    ERROR = auto()
    DECIDED = auto()
    """Stopped early by a test against another run."""


class Fault(Record):
    """What kept an attempt at an episode from having an outcome."""

    kind: str
    """The exception's class, such as `PolicyConnectionError` or `WorkerDiedError`."""
    message: str
    task: str | None = None
    index: int | None = None
    traceback: str | None = None


class TaskScore(Record):
    episodes: NonNegativeInt
    successes: NonNegativeInt
    wilson95: tuple[float, float] | None
    """None until the task has an episode."""
    sha256: str | None = None
    """Of the task's episode files in order. Set once the run has stopped."""


class Decision(Record):
    """Where a test against another run stood when the run stopped."""

    against: str
    """The other run's folder."""
    better: str | None
    """`this`, `other`, or None while undecided."""
    pairs: NonNegativeInt
    difference: float
    """This run's success rate less the other's, over those pairs."""
    interval: tuple[float, float]
    """A 95% confidence sequence, which holds however the run was stopped."""


class Receipt(Record):
    status: Status
    benchmark: str = ""
    simulator: str = ""
    episodes: NonNegativeInt = 0
    successes: NonNegativeInt = 0
    wilson95: tuple[float, float] | None = None
    tasks: Mapping[str, TaskScore] = {}
    error: Fault | None = None
    retries: tuple[Fault, ...] = ()
    """Every fault after which an episode was started again, by a retry or by resuming."""
    decision: Decision | None = None
    warnings: tuple[str, ...] = ()
    wall_seconds: float = 0.0
    """Summed over the sittings of a resumed run."""
    manifest_sha256: str = ""
