"""A policy's declaration of what it consumes and emits."""

from __future__ import annotations

from typing import Self

from pydantic import PositiveInt, model_validator

from trivet.contract.action_spaces import ActionSpace
from trivet.contract.cameras import Camera
from trivet.contract.spec import Spec
from trivet.contract.state_specs import Proprioception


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

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.execution_steps > self.chunk_size:
            raise ValueError(f"execution_steps={self.execution_steps} exceeds chunk_size={self.chunk_size}")
        names = [camera.name for camera in self.cameras]
        if len(set(names)) < len(names):
            raise ValueError(f"each camera needs a name of its own, but they are {names}")
        return self

    @property
    def observation_space(self) -> ObservationSpace:
        return ObservationSpace(proprioception=self.proprioception, cameras=self.cameras, instruction=self.instruction)
