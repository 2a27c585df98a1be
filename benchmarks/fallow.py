"""How much faster than real time Fallow's expert runs on one core.

Each time is the CPU time of a whole episode in the runner's own loop, with its reset and its evidence.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing

from benchmarks.timing import Row, median_seconds
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId
from trivet.fallow.benchmarks import FallowSimulator
from trivet.fallow.contract import HORIZON_STEPS, STEP_SECONDS
from trivet.runs.rollout.actors import ExpertActor
from trivet.runs.rollout.episode import Rollout, play


def measure() -> Iterable[Row]:
    for task in HORIZON_STEPS:
        target = 15 if task == "pour" else 25
        yield Row(f"Fallow expert, {task}", _speed(task, sensors=False, rounds=5), "x real time", at_least=target)
    for task in HORIZON_STEPS:
        speed = _speed(task, sensors=True, rounds=1)
        yield Row(f"Fallow expert, {task}, with both raster RGB-D cameras", speed, "x real time", at_least=3)


def _speed(task: str, *, sensors: bool, rounds: int) -> float:
    simulator, episode = FallowSimulator(), EpisodeId(task=task, split="development", seed=0, index=0)
    rollouts = []
    with closing(simulator.open(task, SimulatorOptions(renderer="raster", sensors=sensors))) as environment:
        actor = ExpertActor(simulator)
        (seconds,) = median_seconds(
            lambda: rollouts.append(play(Rollout(environment, episode, HORIZON_STEPS[task]), actor)), rounds=rounds
        )
    if not rollouts[-1].succeeded:
        raise RuntimeError(f"The expert failed {task}, so its time means nothing: {rollouts[-1].verdict}")
    return len(rollouts[-1].actions) * STEP_SECONDS / seconds
