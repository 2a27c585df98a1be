"""The two forms that an environment can speak: its benchmark's own, or one that a signature declares."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from trivet.adapters.plan import embodiment_for
from trivet.adapters.single_step import single_step
from trivet.contract.benchmark import Contract, Embodiment
from trivet.contract.cameras import Camera
from trivet.contract.conventions import MissingFrames
from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action, Observation
from trivet.gym.spaces import action_box, declared_action_box, observation_dict, quaternion_slices
from trivet.policies.driver import Driver
from trivet.policies.signatures import choose_signature
from trivet.runs.rollout.actors import observer


class NativeForm:
    def __init__(self, contract: Contract, cameras: Collection[str] | None, embodiment: str | None) -> None:
        self._embodiment = _named("embodiment", embodiment or contract.embodiments[0].name, contract.embodiments)
        names = [cameras] if isinstance(cameras, str) else cameras
        for camera in contract.extended.cameras if contract.extended else ():
            if camera.name in (names or ()) and all(camera.name != each.name for each in contract.cameras):
                raise UsageError(f"The camera {camera.name} is beyond the contract. Add extra_sensors=True.")
        chosen = contract.cameras if names is None else [_named("camera", name, contract.cameras) for name in names]
        self._cameras = [camera.name for camera in chosen]
        self.action_space = action_box(self._embodiment)
        self.observation_space = observation_dict(
            PolicySignature(
                action_space=self._embodiment.action, proprioception=self._embodiment.proprioception, cameras=chosen
            )
        )

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._environment = environment

    def observe(self) -> Observation:
        return self._environment.observe(self._cameras)

    def action(self, values: NDArray[np.float64]) -> Action:
        """Any point of the action space is valid, so quaternions are normalised. Values outside it are clipped."""
        for quaternion in quaternion_slices(self._embodiment.action):
            values[quaternion] /= np.linalg.norm(values[quaternion]) or 1.0
        return Action(np.clip(values, self.action_space.low, self.action_space.high), self._embodiment.name)


class DeclaredForm:
    """Converts as a run does, so a policy sees the same here as there."""

    def __init__(self, contract: Contract, choice: str | PolicySignature) -> None:
        declared = choose_signature(choice).signature
        assert declared is not None
        signature = single_step(declared, "A Gymnasium environment")
        if signature.missing_frames is MissingFrames.OMIT:
            signature = signature.replace(missing_frames=MissingFrames.BLACK)
        self._driver = Driver(signature, contract)
        self.action_space: spaces.Box = declared_action_box(signature, embodiment_for(signature, contract))
        self.observation_space = observation_dict(signature)

    def begin(self, environment: Environment, episode: EpisodeId) -> None:
        self._environment, self._observe = environment, observer(environment, episode)
        self._driver.reset()

    def observe(self) -> Observation:
        """As in a run, the robot holds still until every camera has delivered, if the signature asks for that."""
        while isinstance(next_up := self._driver.act(self._observe), Action):
            if verdict := self._environment.step(next_up):
                raise UsageError(f"The episode ended ({verdict.reason}) before its cameras delivered a frame.")
        return next_up

    def action(self, values: NDArray[np.float64]) -> Action:
        return self._driver.answer(values)


def choose_form(
    contract: Contract, cameras: Collection[str] | None, embodiment: str | None, signature: str | PolicySignature | None
) -> NativeForm | DeclaredForm:
    if signature is None:
        return NativeForm(contract, cameras, embodiment)
    if cameras is not None or embodiment is not None:
        raise UsageError("A signature chooses the cameras and the embodiment. Leave those two out.")
    return DeclaredForm(contract, signature)


def _named(kind: str, name: str, choices: Sequence[Camera] | Sequence[Embodiment]) -> Any:
    by_name = {choice.name: choice for choice in choices}
    if name not in by_name:
        raise unknown_name(kind, name, by_name)
    return by_name[name]
