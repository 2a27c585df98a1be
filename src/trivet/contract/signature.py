"""A policy's declaration of what it consumes and emits."""

from __future__ import annotations

from typing import Self

from pydantic import PositiveInt, model_validator

from trivet.contract.action_spaces import ActionSpace, UnifiedActionSpace
from trivet.contract.adapter import AdapterName
from trivet.contract.cameras import Camera
from trivet.contract.conventions import MissingFrames
from trivet.contract.normalization import Normalization
from trivet.contract.spec import Spec
from trivet.contract.state_specs import Proprioception, StateHistory, StateVector


class ObservationSpace(Spec):
    proprioception: Proprioception = Proprioception()
    cameras: tuple[Camera, ...] = ()
    instruction: bool = False


class PolicySignature(Spec):
    action_space: ActionSpace
    proprioception: Proprioception = Proprioception()
    cameras: tuple[Camera, ...] = ()
    """Only these are rendered."""
    instruction: bool = True
    chunk_size: PositiveInt = 1
    """How many actions one query returns."""
    execution_steps: PositiveInt = 1
    """How many of them run before the next query."""
    action_normalization: Normalization | None = None
    """The statistics that the policy's actions are normalised with. Trivet undoes them."""
    state_vectors: tuple[StateVector, ...] = ()
    state_history: StateHistory | None = None
    missing_frames: MissingFrames = MissingFrames.WAIT
    adapters: tuple[AdapterName, ...] = ()
    """Subclasses of `Adapter`, or their names. The first is nearest to the policy."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.execution_steps > self.chunk_size:
            raise ValueError(f"execution_steps={self.execution_steps} exceeds chunk_size={self.chunk_size}")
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
        if statistics and statistics.length not in (space.expected_length(), payload.expected_length()):
            raise ValueError(
                f"action_normalization has {statistics.length} entries, for {payload.expected_length()} action values"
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
            if vector.normalization and vector.normalization.length not in (length, vector.width):
                raise ValueError(
                    f"state vector {vector.name!r} has {length} values, "
                    f"but its normalization has {vector.normalization.length}"
                )
        return self

    @property
    def observation_space(self) -> ObservationSpace:
        return ObservationSpace(proprioception=self.proprioception, cameras=self.cameras, instruction=self.instruction)
