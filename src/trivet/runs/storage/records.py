"""The JSON files of a run folder."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from trivet.contract.benchmark import TASK_NAME_PATTERN
from trivet.contract.environment import EpisodeId, Event, Outcome
from trivet.policies.policy import PolicyIdentity

FORMAT_VERSION = 1
MAX_COUNT = 1_000_000

Seconds = Annotated[float, Field(ge=0, le=1e12)]
Count = Annotated[int, Field(gt=0, le=10**12)]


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
    floor: float | None = Field(default=None, ge=0, le=1)
    """The best success rate of blind policies. None where it has not been measured under this protocol."""


class FullProtocol(Record):
    """What the benchmark asks of a result that is to be published."""

    tasks: tuple[str, ...]
    count: PositiveInt
    split: str
    horizon: str


class PolicyRecord(Record):
    """The policy's `PolicyIdentity`, with what the user said of it."""

    name: str
    id: str | None = None
    """The user's own label for what cannot be hashed, such as the checkpoint behind a server."""
    arguments: Mapping[str, Any] = {}
    """With a short digest in place of each secret."""
    identified: bool = False
    files: Mapping[str, str] = {}
    archived: tuple[str, ...] = ()
    """Those of the files that source.zip holds."""
    weights: str | None = None
    libraries: Mapping[str, str] = {}
    served: bool = False
    takes_seed: bool = True
    trained_in: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_what_a_released_run_lacks(cls, fields: Any) -> Any:
        """The first release recorded neither `identified` nor `archived`, but they follow from the rest."""
        if not isinstance(fields, dict) or not isinstance(name := fields.get("name"), str) or fields.get("served"):
            return fields
        files = fields.get("files")
        # It named a live policy `module:Class`, just as a factory in a module, but only a factory has arguments.
        is_live = ":" in name and not name.rpartition(":")[0].endswith(".py") and not fields.get("arguments")
        archived = [file for file in files if str(file).endswith(".py")] if isinstance(files, dict) else []
        return {"identified": not is_live, "archived": archived, **fields}

    @property
    def identity(self) -> PolicyIdentity:
        return PolicyIdentity(**self.model_dump(include=set(PolicyIdentity.model_fields)))


class BranchOrigin(Record):
    """The episode that a branch began as."""

    run: str
    """The name of its folder."""
    manifest_sha256: str
    index: NonNegativeInt
    scene_index: NonNegativeInt
    """The index whose scene it has. That is its own, unless it was a branch too."""
    step: NonNegativeInt
    """So many of its actions were played again before the policy took over."""


class Manifest(Record):
    """Written once, before the first episode."""

    format_version: int = FORMAT_VERSION
    created: str
    """ISO 8601, in UTC."""
    benchmark: str
    simulator: str
    simulator_settings: Mapping[str, Any] = {}
    """The simulator's own options."""
    scene_version: int
    renderer: str
    gl_backend: str | None = None
    step_seconds: PositiveFloat
    policy: PolicyRecord
    privileged: bool
    """Whether the policy read the simulator's state, as the expert does."""
    signature: Mapping[str, Any] | None = None
    adapted_signature: Mapping[str, Any] | None = None
    """The signature as seen through the user's own adapters, if it has any."""
    adapters: tuple[Any, ...] = ()
    tasks: tuple[PlannedTask, ...] = Field(min_length=1)
    count: int = Field(gt=0, le=MAX_COUNT)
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
    extra_sensors: bool = False
    """Whether the policy could observe more than the benchmark's own contract gives."""
    record_images: bool = False
    audit_reset: bool = False
    instructions: Mapping[str, tuple[str, ...]] = {}
    """The user's own templates, by task."""
    perturbations: Mapping[str, int] = {}
    """The level of each factor."""
    against: str | None = None
    """The SHA-256 of the manifest of the run that this one is tested against."""
    candidate: bool = False
    """Whether it is one of those that a sweep chooses among, and may drop early."""
    origin: BranchOrigin | None = None
    protocol: FullProtocol
    limits: tuple[str, ...] = ()
    """Sentences that must be read with the score."""
    packages: Mapping[str, str] = {}
    platform: str = ""
    machine: Mapping[str, str] = {}
    """The processor and the thread counts of the worker that first loaded the policy."""
    source_sha256: str
    benchmark_sha256: str | None = None
    """Of the code of a benchmark that comes from another package."""
    assets: Mapping[str, str] = {}
    simulator_details: Mapping[str, Any] = {}

    @property
    def planned_episodes(self) -> int:
        return len(self.tasks) * self.count

    @property
    def policy_label(self) -> str:
        return self.policy.id or self.policy.name


class InputMoment(Record):
    """What the policy was given at one query, after every conversion."""

    step: NonNegativeInt
    instruction: str | None = None
    state: Mapping[str, str] = {}
    """The first values of each array, as text."""
    sensors: Mapping[str, str] = {}
    """Each one's shape, type and range, in the order of the pictures in its row of the series `input_pictures`."""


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
    base_hash: str
    """The `start_hash` that it would have had without its perturbations."""
    final_hash: str
    instruction: str = ""
    configuration: Mapping[str, Any] = {}
    initial_state: Mapping[str, Any] = {}
    final_state: Mapping[str, Any] = {}
    events: tuple[Event, ...] = ()
    measurements: Mapping[str, Any] = {}
    policy_statistics: Mapping[str, Any] = {}
    policy_inputs: tuple[InputMoment, ...] = ()
    origin: BranchOrigin | None = None
    """Of a branch."""
    series_sha256: str = ""
    """Of the `.npz` file."""
    images: Mapping[str, str] = {}
    """SHA-256 by file name."""
    sha256: str = ""
    """Of all the other fields: see `checksum`."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_what_a_released_run_lacks(cls, fields: Any) -> Any:
        """The first release had no perturbations."""
        return {"base_hash": fields.get("start_hash"), **fields} if isinstance(fields, dict) else fields

    @property
    def id(self) -> EpisodeId:
        return EpisodeId(task=self.task, split=self.split, seed=self.seed, index=self.index)

    @property
    def scene(self) -> EpisodeId:
        """What its environment was reset to."""
        return self.id.replace(index=self.origin.scene_index) if self.origin else self.id

    @property
    def first_own_step(self) -> int:
        return self.origin.step if self.origin else 0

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


class Timing(Record):
    """Where the time went, in the latest sitting that played episodes. Loading the policy and filming are left out."""

    episodes: PositiveInt
    elapsed_seconds: Seconds
    policy_seconds: Seconds
    """In the model's calls, summed over its copies. For a server that does not tell, it includes the network."""
    simulation_seconds: Seconds
    """Resets, physics, cameras and conversions, summed over the episodes."""
    waiting_seconds: Seconds
    """For the model to take an episode's query, or for the episode's turn in its worker, summed over the episodes."""
    queries: NonNegativeInt
    latency_ms: Mapping[str, Seconds]
    """From query to reply: `median`, `p95` and `max`."""
    batch_sizes: Mapping[Count, Count]
    """How many calls of the model had each size."""
    episodes_in_flight: Count
    workers: Count
    policy_copies: Count
    cores: Count
    advice: str | None = None
    """What would make such a run faster."""

    @property
    def policy_busy(self) -> float:
        """The share of the elapsed time in which a copy of the policy was at work."""
        return min(self.policy_seconds / max(self.elapsed_seconds * self.policy_copies, 1e-9), 1.0)

    @property
    def workers_busy(self) -> float:
        return min(self.simulation_seconds / max(self.elapsed_seconds * self.workers, 1e-9), 1.0)

    @property
    def mean_batch(self) -> float:
        return sum(size * calls for size, calls in self.batch_sizes.items()) / max(sum(self.batch_sizes.values()), 1)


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
    other_machines: tuple[Mapping[str, str], ...] = ()
    """Those that ran episodes, and differ from the manifest's."""
    wall_seconds: float = Field(default=0.0, ge=0, le=1e10)
    """Summed over the sittings of a resumed run."""
    timing: Timing | None = None
    manifest_sha256: str = ""
