"""Brings a recorded episode to the step at which another policy takes over."""

from __future__ import annotations

import numpy as np

from trivet.adapters.robot import State
from trivet.contract.benchmark import Contract
from trivet.contract.environment import Environment, EpisodeId
from trivet.contract.errors import TrivetError
from trivet.runs.rollout.episode import Rollout
from trivet.runs.rollout.recording import recorded_actions
from trivet.runs.storage.folder import LeadIn, decode_series
from trivet.runs.storage.records import Episode


def require_recorded(episode: Episode, moment: str, *, holds: bool) -> None:
    if not holds:
        raise TrivetError(
            f"{episode.task} {episode.index} does not {moment} here as it was recorded, so anything made from it would "
            "mislead. Use the run's source.zip, and the package versions in its manifest."
        )


def led_in(
    lead_in: LeadIn, environment: Environment, contract: Contract, episode: EpisodeId, max_steps: int
) -> tuple[Rollout, State]:
    """Returns the state at the episode's start too. `episode` seeds whoever takes over."""
    recorded, series, step = lead_in.files.episode, decode_series(lead_in.files.series), lead_in.origin.step
    rollout = Rollout(environment, episode, max_steps, recorded.scene)
    require_recorded(recorded, "start", holds=environment.evidence().start_hash == recorded.start_hash)
    first_state = {name: np.array(values) for name, values in environment.observe(()).state.items()}
    rollout.replay(recorded_actions(series, contract)[:step])
    is_as_recorded = all(
        np.array_equal(values, series[name][: step + 1], equal_nan=True)
        for name, values in environment.evidence().series.items()
        if name in series and values.shape[:1] == (step + 1,) and series[name].shape[:1] == (recorded.steps + 1,)
    )
    require_recorded(recorded, f"reach step {step}", holds=is_as_recorded and rollout.verdict is None)
    return rollout, first_state
