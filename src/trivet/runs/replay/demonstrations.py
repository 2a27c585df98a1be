"""Plays a recorded episode again, to collect what a policy would have seen before each action."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.adapters.inverse import InverseActionConverter
from trivet.adapters.plan import plan
from trivet.contract.errors import UsageError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Action
from trivet.policies.lerobot.form import state_of
from trivet.runs.execution.context import JobContext
from trivet.runs.execution.jobs import Job
from trivet.runs.replay.encoder import Encoder, Frame, frame_rate
from trivet.runs.replay.resimulation import reset_as_recorded
from trivet.runs.replay.takeovers import corrected
from trivet.runs.rollout.lead_in import require_recorded
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import EpisodeFiles, LeadIn, decode_series, encode_series
from trivet.runs.storage.records import Episode

_SAMPLED_PIXELS = 2048
_PIXEL_STRIDE = 251
"""A prime, with an offset that moves from frame to frame, spreads the sample over the whole picture."""


@dataclass(frozen=True)
class DemonstrationFiles:
    episode: Episode
    series: bytes
    """`states` and `actions`, with a row for each step. A branch's begin where its policy took over."""
    videos: dict[str, bytes]
    """An MP4 for each camera."""
    pixels: bytes
    """An array for each camera: a sample of its colours, for statistics."""


@dataclass(frozen=True)
class Demonstrate(Job[DemonstrationFiles]):
    files: EpisodeFiles
    signature: PolicySignature
    """In the form of a dataset."""

    def run(self, context: JobContext) -> DemonstrationFiles:
        episode, contract = self.files.episode, context.plan.benchmark.contract
        conversions = plan(self.signature, contract)
        in_policy_form = InverseActionConverter(conversions)
        series = decode_series(self.files.series)
        actions = recorded_actions(series, contract)
        labels = recorded_actions(series, contract, "labels") if "labels" in series else actions
        _require_one_kind(episode, actions[episode.first_own_step :], conversions.robot.embodiment.name)
        # Training reads frames at random, so every second one is a key frame.
        videos = {
            camera.name: Encoder(*camera.height_and_width, frame_rate(contract.step_seconds), g="2", bf="0", crf="20")
            for camera in self.signature.cameras
        }
        pixels: dict[str, list[Frame]] = {name: [] for name in videos}
        rows: dict[str, list[NDArray[Any]]] = {"states": [], "actions": []}
        environment = context.environment(episode.task)
        reset_as_recorded(environment, episode)
        for step, action in enumerate(actions):
            # The state's conversions remember, as a policy's would, so they see the steps before a takeover too.
            is_wanted = step >= episode.first_own_step
            observation = environment.observe(conversions.observations.cameras if is_wanted else ())
            if step == 0:
                conversions.robot.begin(observation.state)
            seen = conversions.observations(observation, step)
            if is_wanted:
                rows["states"].append(state_of(seen, self.signature))
                rows["actions"].append(in_policy_form(labels[step].values, observation.state))
                for name, video in videos.items():
                    video.add(seen.sensors[name])
                    colours = seen.sensors[name].reshape(-1, 3)
                    pixels[name].append(colours[step % min(_PIXEL_STRIDE, len(colours)) :: _PIXEL_STRIDE].copy())
            environment.step(Action(action.values.copy(), action.kind))
        require_recorded(episode, "end", holds=environment.evidence().final_hash == episode.final_hash)
        generator = episode.id.generator("pixels")
        samples = {name: generator.choice(np.concatenate(parts), _SAMPLED_PIXELS) for name, parts in pixels.items()}
        return DemonstrationFiles(
            episode=episode,
            series=encode_series({name: np.array(values, np.float32) for name, values in rows.items()}),
            videos={name: video.finish() for name, video in videos.items()},
            pixels=encode_series(samples),
        )


@dataclass(frozen=True)
class DemonstrateCorrection(Job[DemonstrationFiles | None]):
    """Gives the expert's recovery from a failed episode, or None if it makes none."""

    failure: LeadIn
    signature: PolicySignature

    def run(self, context: JobContext) -> DemonstrationFiles | None:
        files = corrected(context, self.failure)
        return Demonstrate(files, self.signature).run(context) if files else None


def _require_one_kind(episode: Episode, actions: list[Action], wanted: str) -> None:
    if others := {action.kind for action in actions} - {wanted, None}:
        raise UsageError(
            f"{episode.task} {episode.index} has {others.pop()} actions, and the dataset holds {wanted} actions. "
            "Export runs of one kind, with a signature of that kind."
        )
