"""A policy's declaration of what it consumes and emits."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt, model_validator
from typing_extensions import Self

from trivet.contract.action_spaces import ActionSpace, UnifiedActionSpace
from trivet.contract.cameras import Camera
from trivet.contract.conventions import MissingFrames, Prompt
from trivet.contract.normalization import Normalization
from trivet.contract.spec import ExtendedSpec, Spec
from trivet.contract.state_specs import Proprioception, StateHistory, StateVector


class AdapterBase:
    """All that a signature knows of an `Adapter`, which itself works on signatures: it is listed by its name."""


def _name_of(adapter: Any) -> Any:
    if isinstance(adapter, AdapterBase):
        raise ValueError(f"list the class, {type(adapter).__name__}, not an instance: each worker makes its own")
    return adapter.__name__ if isinstance(adapter, type) and issubclass(adapter, AdapterBase) else adapter


AdapterName = Annotated[str, BeforeValidator(_name_of)]


class ObservationSpace(Spec):
    """What a policy consumes, as `PolicySignature.observation_space` gives it.

    Args:
        proprioception: The state arrays.
        cameras: The images.
        instruction: Whether it reads the task in words.

    Example:
        ObservationSpace(cameras=(Camera(name="wrist", shape=(256, 256, 3)),), instruction=True)
    """

    proprioception: Proprioception = Proprioception()
    cameras: tuple[Camera, ...] = ()
    instruction: bool = False


class TemporalEnsemble(Spec):
    """Each action is a weighted mean of what every chunk so far says for its step, as in ACT.

    Args:
        coefficient: The weights are exp(-coefficient * i), where i is 0 for the oldest chunk. It is LeRobot's
            `temporal_ensemble_coeff`: 0 weighs all alike, and less than 0 favours the newest.

    Example:
        TemporalEnsemble(coefficient=0.01)
    """

    coefficient: float = Field(default=0.01, ge=-100, le=100)


class PolicySignature(ExtendedSpec):
    """What a policy consumes and emits. Trivet converts between this and the benchmark's own form.

    Args:
        action_space: What the values of one action mean.
        proprioception: The arrays of `Observation.state`.
        cameras: The images of `Observation.sensors`. Only these are rendered.
        instruction: Whether the policy reads the task in words.
        chunk_size: How many actions one query returns.
        execution_steps: How many of them run before the next query.
        action_normalization: The statistics that the policy's actions are normalised with. Trivet undoes them.
        state_vectors: Further arrays, packed from parts of the proprioception.
        state_history: Gives the policy earlier states too.
        missing_frames: What happens while a camera has delivered nothing yet.
        adapters: Subclasses of `Adapter`, or their names. The first is nearest to the policy.
        prompt: Whether the instruction is the episode's sentence or the task's name.
        ensemble: Averages overlapping chunks, instead of dropping the rows after `execution_steps`.

    Example:
        PolicySignature(
            action_space=JointActionSpace(dof=7, gripper=GripperFormat.SIGNED),
            cameras=(Camera(name="wrist", shape=(224, 224, 3)),),
            chunk_size=16,
            execution_steps=8,
        )
    """

    action_space: ActionSpace
    proprioception: Proprioception = Proprioception()
    cameras: tuple[Camera, ...] = ()
    instruction: bool = True
    chunk_size: PositiveInt = 1
    execution_steps: PositiveInt = 1
    action_normalization: Normalization | None = None
    state_vectors: tuple[StateVector, ...] = ()
    state_history: StateHistory | None = None
    missing_frames: MissingFrames = MissingFrames.WAIT
    adapters: tuple[AdapterName, ...] = ()
    prompt: Prompt = Prompt.SENTENCE
    ensemble: TemporalEnsemble | None = None

    later_fields = ("prompt", "ensemble")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.execution_steps > self.chunk_size:
            raise ValueError(f"execution_steps={self.execution_steps} exceeds chunk_size={self.chunk_size}")
        if self.prompt is not Prompt.SENTENCE and not self.instruction:
            raise ValueError(f"prompt=Prompt.{self.prompt.name} chooses the instruction, so it needs instruction=True")
        for kind, named in (("camera", self.cameras), ("state vector", self.state_vectors)):
            names = [each.name for each in named]
            if len(set(names)) < len(names):
                raise ValueError(f"each {kind} needs a name of its own, but they are {names}")
        return self

    @model_validator(mode="after")
    def _action_statistics_fit(self) -> Self:
        space = self.action_space
        payload = (space.payload if isinstance(space, UnifiedActionSpace) else None) or space
        statistics = self.action_normalization
        if (
            statistics
            and statistics.length != space.expected_length()
            and not statistics.fits(payload.expected_length())
        ):
            raise ValueError(
                f"action_normalization has {statistics.length} entries, for {payload.expected_length()} action values"
            )
        if statistics and statistics.steps and statistics.steps < self.chunk_size:
            raise ValueError(
                f"action_normalization has rows for {statistics.steps} steps, but chunk_size={self.chunk_size}"
            )
        return self

    @model_validator(mode="after")
    def _state_vectors_fit(self) -> Self:
        known = self.proprioception.parts()
        for vector in self.state_vectors:
            if unknown := [part for part in vector.parts if part not in known]:
                raise ValueError(
                    f"state vector {vector.name!r} names {unknown}, but the proprioception declares {list(known)}"
                )
            length = sum(known[part][1].stop - known[part][1].start for part in vector.parts)
            if vector.width is not None and vector.width < length:
                raise ValueError(f"state vector {vector.name!r} has {length} values, more than width={vector.width}")
            statistics = vector.normalization
            if statistics and statistics.steps:
                raise ValueError(f"state vector {vector.name!r} has statistics by step, which only actions can have")
            if statistics and statistics.length != vector.width and not statistics.fits(length):
                raise ValueError(
                    f"state vector {vector.name!r} has {length} values, but its normalization has {statistics.length}"
                )
        return self

    @property
    def observation_space(self) -> ObservationSpace:
        return ObservationSpace(proprioception=self.proprioception, cameras=self.cameras, instruction=self.instruction)
