"""Whether the camera example really looks: `python -m benchmarks._fallow_looking`.

It plays the 50 held-out lid episodes from seed 1000 with the lid moved 5 cm, in another direction each time: first with
its images, and then with blank ones. A blind replay plays the same episodes.
"""

from __future__ import annotations

import copy
import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from examples.fallow_blind_replay import BlindReplay
from examples.fallow_lid_camera import LidFromCamera
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Outcome
from trivet.contract.values import Action
from trivet.fallow import Session
from trivet.fallow.actions import parse_actions
from trivet.fallow.contract import HORIZON_STEPS
from trivet.fallow.environment import FallowEnvironment
from trivet.fallow.station.building import built_in_model
from trivet.fallow.tasks.lid import LID, LidTask

EPISODES, SEED, MOVED_M = 50, 1000, 0.05


def blind_replay() -> BlindReplay:
    """Of the expert's first episode on the development split."""
    with Session(None, "lid", sensors=False) as session:
        session.reset(0, "development")
        actions = []
        for action in session.expert_actions():
            session.step(action)
            actions.append([*action["values"], action["gripper_open"]])
    return BlindReplay(np.array(actions))


def finds_moved_lid(policy: Any, episode: EpisodeId, blank: bool = False) -> bool:
    model, heading = copy.copy(built_in_model(LidTask)), math.tau * episode.index / EPISODES
    model.joint(LID.name).qpos0[:2] += MOVED_M * np.array([math.cos(heading), math.sin(heading)])
    environment = FallowEnvironment(model, LidTask, SimulatorOptions(renderer="raster"))
    environment.reset(episode)
    policy.reset()
    blind = isinstance(policy, BlindReplay)
    queue: deque[Action] = deque()
    for _ in range(HORIZON_STEPS["lid"]):
        if not queue:
            seen = environment.observe(() if blind else ("wrist", "wrist_depth"))
            if blank:
                seen = replace(seen, sensors={name: np.zeros_like(image) for name, image in seen.sensors.items()})
            queue.extend([Action(policy.predict(seen))] if blind else parse_actions(policy.predict(seen)))
        if verdict := environment.step(queue.popleft()):
            return verdict.outcome is Outcome.SUCCESS
    return False


if __name__ == "__main__":
    episodes = [EpisodeId(task="lid", split="heldout", seed=SEED, index=index) for index in range(EPISODES)]
    for name, policy, blank in (
        ("camera example", LidFromCamera(), False),
        ("camera example with blank images", LidFromCamera(), True),
        ("blind replay", blind_replay(), False),
    ):
        successes = sum(finds_moved_lid(policy, episode, blank) for episode in episodes)
        print(f"{name}: {successes}/{EPISODES}", flush=True)
