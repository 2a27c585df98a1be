"""The client of NVIDIA Isaac GR00T's ZeroMQ server."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trivet.contract.errors import IncompatiblePolicyError, PolicyOutputError, UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.spec import LONGEST_HISTORY
from trivet.contract.state_specs import StateHistory
from trivet.contract.values import Observation
from trivet.policies.clients import gr00t_codec
from trivet.policies.clients.address import Address
from trivet.policies.clients.gr00t_codec import Dialect, ModalityConfig
from trivet.policies.clients.remote import ForeignPolicy
from trivet.policies.clients.zeromq import ZeroMQLink
from trivet.policies.errors import ServedPolicyError
from trivet.policies.signatures import ChosenSignature

_ROBOCASA_CAMERAS = {
    "res256_image_side_0": "robot0_agentview_left",
    "res256_image_side_1": "robot0_agentview_right",
    "res256_image_wrist_0": "robot0_eye_in_hand",
}
"""NVIDIA's own PandaOmron checkpoints have other names for RoboCasa's cameras."""
_UNEVEN = "a history must be evenly spaced and end at 0, so keep this one in a policy file and use `trivet serve`"


class Gr00tPolicy(ForeignPolicy):
    """Fills each key of the server's modality config from the camera or state vector of that name."""

    arguments = ("action_keys",)
    link: ZeroMQLink

    def __init__(
        self,
        address: Address,
        chosen: ChosenSignature,
        timeout_seconds: float,
        token: str | None,
        action_keys: str | Sequence[str] = (),
    ) -> None:
        """`action_keys` orders the parts of a reply as the signature's action space has them."""
        super().__init__(address, chosen)
        self.link = ZeroMQLink(address, timeout_seconds)
        self._token = token
        keys = action_keys if isinstance(action_keys, list | tuple) else str(action_keys).split(",")
        self._action_keys = [str(key).strip().removeprefix("action.") for key in keys]
        self._dialect = Dialect.N1_5
        # RLDX-1 keeps its memory by this name, and a `reset` without one clears every client's. NVIDIA's ignore it.
        self._session = {"session_ids": [f"trivet-{uuid.uuid4().hex}"]}
        self._is_first_query = True

    def _greet(self) -> Mapping[str, Any]:
        self._dialect, self._modalities = gr00t_codec.read_modalities(self._call("get_modality_config"))
        # From N1.6 a server wants nested keys, or flat ones if it has the simulation wrapper, and does not say which.
        # Each kind ignores the other's keys, so the first query carries both and its reply settles the matter.
        self._forms = {"flat"} if self._dialect is Dialect.N1_5 else {"flat", "nested"}
        self.signature = self._completed(self._modalities)
        self._match(self._modalities)
        return {"dialect": self._dialect, **{f"{name} keys": each for name, each in self._modalities.items()}}

    def _completed(self, modalities: Mapping[str, ModalityConfig]) -> PolicySignature:
        """The signature with the server's history and chunk length: a preset's always, and another's if it has none."""
        signature, is_preset = self.signature, self._chosen.preset is not None
        if signature.adapters:  # They were written for the shapes that it declares.
            return signature
        changes: dict[str, Any] = {}
        if video := _history(modalities["video"].steps):
            time_axis = (video.steps,) * (video.steps > 1)
            changes["cameras"] = [
                camera.replace(shape=time_axis + camera.shape[-3:], history_stride=video.stride)
                if is_preset or len(camera.shape) == 3
                else camera
                for camera in signature.cameras
            ]
        if (state := _history(modalities["state"].steps)) and state.steps > 1 and not signature.state_history:
            changes["state_history"] = state
        if (horizon := len(modalities["action"].steps)) and (is_preset or signature.chunk_size == 1):
            changes |= {"chunk_size": horizon, "execution_steps": min(signature.execution_steps, horizon)}
        return signature.replace(**changes)

    def _match(self, modalities: Mapping[str, ModalityConfig]) -> None:
        """Find the signature's name for each of the server's keys, or raise with every mismatch."""
        history = self.signature.state_history
        state_steps = _past(history.steps, history.stride) if history else (0,)
        declared = {
            "video": {
                camera.name: _past(camera.frames or 1, camera.history_stride) for camera in self.signature.cameras
            },
            "state": dict.fromkeys(self.state_names, state_steps),
        }
        self._names: dict[str, dict[str, str]] = {"video": {}, "state": {}}
        problems = []
        for kind, steps_by_name in declared.items():
            names = {name.removeprefix(f"{kind}."): name for name in steps_by_name}
            for key in modalities[kind].keys:
                name = names.get(key) or names.get(_ROBOCASA_CAMERAS.get(key, ""))
                if name is None:
                    what = "Camera" if kind == "video" else "StateVector"
                    problems.append(f"It needs {kind}.{key}: declare a {what} of that name.")
                    continue
                self._names[kind][key] = name
                if steps_by_name[name] != modalities[kind].steps:
                    fix = "declare that history" if _history(modalities[kind].steps) else _UNEVEN
                    problems.append(
                        f"It needs {kind}.{key} at steps {list(modalities[kind].steps)}, "
                        f"not {list(steps_by_name[name])}: {fix}."
                    )
        keys, horizon = modalities["action"].keys, len(modalities["action"].steps)
        if len(keys) == 1 and not self._action_keys:
            self._action_keys = list(keys)
        if not self._action_keys or not set(self._action_keys) <= set(keys):
            problems.append(
                f"It returns {', '.join(keys)}: list them in the order of the action space, "
                "as in --policy-arg action_keys=A,B."
            )
        if horizon < self.signature.chunk_size:
            problems.append(f"It returns {horizon} actions a query: declare chunk_size={horizon}.")
        if problems:
            raise IncompatiblePolicyError("\n  ".join([f"{self.address} does not fit the signature.", *problems]))

    def _begin(self, seed: int) -> None:
        if self._dialect is not Dialect.N1_5:
            self._call("reset", {"options": self._session})
        self._is_first_query = True

    def _query(self, observation: Observation) -> Any:
        query = self._arrange(observation)
        if self._dialect is Dialect.N1_5:
            reply = self._call("get_action", query)
        else:
            options = {**self._session, "reset_memory": [self._is_first_query]}
            reply, _info = self._call("get_action", {"observation": query, "options": options})
        self._is_first_query = False
        prefix = "action." if f"action.{self._action_keys[0]}" in reply else ""
        self._forms = {"flat" if prefix else "nested"}
        parts = {key: np.asarray(reply[prefix + key]) for key in self._action_keys}
        horizon = len(self._modalities["action"].steps)
        if any(part.shape[:2] != (1, horizon) or part.ndim > 3 for part in parts.values()):
            shapes = {key: part.shape for key, part in parts.items()}
            raise PolicyOutputError(f"{self.address} returned {shapes}, but each must be (1, {horizon}, width).")
        return np.hstack([part.reshape(horizon, -1) for part in parts.values()])[: self.signature.chunk_size]

    def _arrange(self, observation: Observation) -> dict[str, Any]:
        """Every array gains axes of batch and time."""
        video = {key: observation.sensors[name] for key, name in self._names["video"].items()}
        state = {key: observation.state[name] for key, name in self._names["state"].items()}
        arrays = {
            "video": {key: image.reshape(1, -1, *image.shape[-3:]) for key, image in video.items()},
            "state": {key: np.float32(values).reshape(1, -1, values.shape[-1]) for key, values in state.items()},
        }
        language, instruction = self._modalities["language"].keys, observation.instruction or ""
        query: dict[str, Any] = {}
        if "nested" in self._forms:
            query |= {**arrays, "language": {key: [[instruction]] for key in language}}
        if "flat" in self._forms:
            query |= {f"{kind}.{key}": array for kind, named in arrays.items() for key, array in named.items()}
            query |= {key: [instruction] for key in language}
        return query

    def _call(self, endpoint: str, data: Mapping[str, Any] | None = None) -> Any:
        request = {"endpoint": endpoint, "data": data, "api_token": self._token}
        request = {key: value for key, value in request.items() if value is not None}
        message = self.link.request(gr00t_codec.encode(request, self._dialect))
        # Such a server fails to read msgpack, and says so with torch.save's zip file or with one word.
        if message[:2] == b"PK" or message == b"ERROR":
            raise UsageError(
                f"{self.address} speaks GR00T's early pickle dialect, which Trivet refuses because reading it can run "
                "any code. Serve the checkpoint with vla-eval's robocasa365_groot server and use vla-eval:// with "
                "--signature vla-eval-robocasa365, or load it in a policy file and use `trivet serve`."
            )
        reply = gr00t_codec.decode(message)
        if isinstance(reply, dict) and "error" in reply:
            if str(reply["error"]).startswith("Unauthorized"):
                raise self.link.refused()
            raise ServedPolicyError(str(self.address), f"(The server's log has the traceback.)\n{reply['error']}")
        return reply


def _history(steps: tuple[int, ...]) -> StateHistory | None:
    """The length and stride of these steps, if a signature can declare them."""
    stride = -steps[-2] if len(steps) > 1 else 1
    if 1 <= stride <= LONGEST_HISTORY and 1 <= len(steps) <= LONGEST_HISTORY and steps == _past(len(steps), stride):
        return StateHistory(steps=len(steps), stride=stride)
    return None


def _past(count: int, stride: int) -> tuple[int, ...]:
    return tuple(range(-(count - 1) * stride, 1, stride))
