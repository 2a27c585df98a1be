"""A LeRobot checkpoint as a Trivet policy."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.arrays import as_numpy
from trivet.contract.signature import PolicySignature, TemporalEnsemble
from trivet.contract.values import Observation
from trivet.policies.lerobot.checkpoint import Checkpoint
from trivet.policies.lerobot.fitting import Fitted, fit
from trivet.policies.lerobot.form import STATE, state_of
from trivet.policies.lerobot.weights import Pipeline, load_pipeline


def load_checkpoint(declared: PolicySignature | None, /, checkpoint: str, **overrides: Any) -> LeRobotPolicy:
    """`overrides` replace fields of its config, such as `device` or `n_action_steps`."""
    fitted = fit(Checkpoint.read(Path(checkpoint)), declared)
    pipeline = load_pipeline(Path(checkpoint), overrides)
    chunking = _chunking(pipeline.model)
    if chunking is None:
        return StepPolicy(pipeline, fitted, fitted.signature)
    if declared is not None and declared.chunk_size > 1:
        steps = min(declared.execution_steps, chunking["chunk_size"])
        chunking |= {"execution_steps": steps, "ensemble": declared.ensemble}
    return ChunkPolicy(pipeline, fitted, fitted.signature.replace(**chunking))


def _chunking(model: Any) -> dict[str, Any] | None:
    """The signature's fields for a model that makes a chunk from one observation. None for any other."""
    config = model.config
    if config.type == "act" and config.temporal_ensemble_coeff is not None:
        return {
            "chunk_size": config.chunk_size,
            "ensemble": TemporalEnsemble(coefficient=config.temporal_ensemble_coeff),
        }
    try:
        spec = model.chunk_inference_spec()
    except (ValueError, NotImplementedError):
        return None
    if not spec.current_observation_only:
        return None
    return {"chunk_size": spec.prediction_steps, "execution_steps": spec.execution_steps}


class LeRobotPolicy:
    def __init__(self, pipeline: Pipeline, fitted: Fitted, signature: PolicySignature) -> None:
        self.pipeline, self.fitted, self.signature = pipeline, fitted, signature

    def _actions(self, pipeline: Pipeline, method: str, observations: Sequence[Observation]) -> NDArray[Any]:
        """From the model's method of that name, with a row for each observation."""
        from lerobot.processor import policy_output_to_transition, transition_to_policy_action

        with self._inferring():
            output = getattr(pipeline.model, method)(pipeline.preprocessor(self._batch(observations)))
            return as_numpy(pipeline.postprocessor(transition_to_policy_action(policy_output_to_transition(output))))

    def _batch(self, observations: Sequence[Observation]) -> dict[str, Any]:
        import torch

        batch: dict[str, Any] = {"task": [each.instruction or "" for each in observations]}
        if self.signature.state_vectors:
            batch[STATE] = torch.from_numpy(np.stack([state_of(each, self.signature) for each in observations]))
        for name, feature in self.fitted.features.items():
            images = np.array([each.sensors[name].transpose(2, 0, 1) for each in observations], np.float32)
            batch[feature] = torch.from_numpy(images).div_(255)
        return batch

    @contextlib.contextmanager
    def _inferring(self) -> Iterator[None]:
        import torch

        config = self.pipeline.model.config
        amp = torch.autocast(torch.device(config.device).type) if config.use_amp else contextlib.nullcontext()
        with torch.no_grad(), amp:
            yield


class ChunkPolicy(LeRobotPolicy):
    """Asked once for each chunk. It remembers nothing, since Trivet keeps each episode's queue."""

    def predict(self, observation: Observation) -> NDArray[Any]:
        chunk: NDArray[Any] = self.predict_batch([observation])[0]
        return chunk

    def predict_batch(self, observations: Sequence[Observation]) -> NDArray[Any]:
        self.pipeline.reset()
        return self._actions(self.pipeline, "predict_action_chunk", observations)


class StepPolicy(LeRobotPolicy):
    """For a model that keeps a history or a queue of its own, and so must see every step.

    Each episode gets a copy of the model and its processors, around the same weights.
    """

    def __init__(self, pipeline: Pipeline, fitted: Fitted, signature: PolicySignature) -> None:
        super().__init__(pipeline, fitted, signature)
        self._in_use: dict[str | None, Pipeline] = {}
        self._free: list[Pipeline] = []

    def reset(self, episode: str) -> None:
        self.finish(episode)
        self._in_use[episode] = self._free.pop() if self._free else self._copy()
        self._in_use[episode].reset()

    def finish(self, episode: str) -> None:
        if episode in self._in_use:
            self._free.append(self._in_use.pop(episode))

    def predict(self, observation: Observation) -> NDArray[Any]:
        return self._actions(self._in_use[observation.episode], "select_action", [observation])

    def _copy(self) -> Pipeline:
        from lerobot.processor import bind_relative_anchor

        weights = {id(each): each for each in self.pipeline.model.parameters()}
        pipeline = copy.deepcopy(self.pipeline, weights)
        bind_relative_anchor(pipeline.model, pipeline.preprocessor)
        return pipeline
