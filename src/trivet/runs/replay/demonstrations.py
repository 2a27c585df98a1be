"""Plays a recorded episode again, to collect what a policy would have seen before each action."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trivet.contract.benchmark import Contract
from trivet.contract.conventions import Modality
from trivet.contract.environment import Environment
from trivet.contract.errors import UsageError
from trivet.contract.values import Action
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.replay.encoder import Encoder, Frame, frame_rate
from trivet.runs.replay.resimulation import require_recorded, reset_as_recorded
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import EpisodeFiles, Series, decode_series, encode_series
from trivet.runs.storage.records import Episode

_SAMPLED_PIXELS = 2048
_PIXEL_STRIDE = 251
"""A prime, with an offset that moves from frame to frame, spreads the sample over the whole picture."""


@dataclass(frozen=True)
class DemonstrationFiles:
    embodiment: str
    series: bytes
    """`states` and `actions`, with a row for each step."""
    videos: dict[str, bytes]
    """An MP4 for each colour camera."""
    pixels: bytes
    """An array for each colour camera: a sample of its colours, for statistics."""


@dataclass(frozen=True)
class Demonstrate(Job[DemonstrationFiles]):
    files: EpisodeFiles
    cameras: list[str]

    def run(self, context: JobContext) -> DemonstrationFiles:
        episode, contract = self.files.episode, context.plan.benchmark.contract.with_cameras(self.cameras)
        return _demonstrate(contract, context.environment(episode.task), episode, decode_series(self.files.series))


def _demonstrate(contract: Contract, environment: Environment, episode: Episode, series: Series) -> DemonstrationFiles:
    actions = recorded_actions(series, contract)
    kinds = {action.kind for action in actions}
    if len(kinds) > 1:
        raise UsageError(f"{episode.task} {episode.index} mixes kinds of action, and a dataset can hold only one.")
    embodiment = next(each for each in contract.embodiments if kinds <= {each.name, None})
    cameras = {each.name: each for each in contract.cameras if each.modality is Modality.RGB}
    # Training reads frames at random, so every second one is a key frame.
    videos = {
        name: Encoder(*camera.height_and_width, frame_rate(contract.step_seconds), g="2", bf="0", crf="20")
        for name, camera in cameras.items()
    }
    pixels: dict[str, list[Frame]] = {name: [] for name in cameras}
    states = []
    reset_as_recorded(environment, episode)
    for step, action in enumerate(actions):
        seen = environment.observe(cameras)
        states.append(np.concatenate([seen.state[key] for key in embodiment.proprioception.declared()]))
        for name, camera in cameras.items():
            image = seen.sensors[name] if name in seen.sensors else camera.example()
            videos[name].add(image)
            pixels[name].append(image.reshape(-1, 3)[step % _PIXEL_STRIDE :: _PIXEL_STRIDE].copy())
        environment.step(Action(action.values.copy(), action.kind))
    require_recorded(episode, "end", environment.evidence().final_hash, episode.final_hash)
    generator = episode.id.generator("pixels")
    rows = {"states": states, "actions": [action.values for action in actions]}
    samples = {name: generator.choice(np.concatenate(parts), _SAMPLED_PIXELS) for name, parts in pixels.items()}
    return DemonstrationFiles(
        embodiment=embodiment.name,
        series=encode_series({name: np.array(values, np.float32) for name, values in rows.items()}),
        videos={name: video.finish() for name, video in videos.items()},
        pixels=encode_series(samples),
    )
