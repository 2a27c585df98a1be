"""Stations to test on, and ways to play them."""

import functools

import numpy as np

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Verdict
from trivet.fallow.benchmarks import FallowSimulator
from trivet.fallow.expert.baseline import expert_steps

TASKS = ("lid", "pan", "drawer", "pour", "oven")
EXAMPLE = {"kind": "ee_pose", "values": [-1.2, 1.6, 1.3, 1, 0, 0, 0], "gripper_open": 1}


def episode(task, seed=0, split="development", index=0):
    return EpisodeId(task=task, split=split, seed=seed, index=index)


def started(task, seed=0, renderer="raster", sim="builtin", **options):
    environment = FallowSimulator(sim).open(task, SimulatorOptions(renderer=renderer, **options))
    environment.reset(episode(task, seed))
    return environment


def play(environment, steps):
    """The first verdict of the environment or among the steps, or None if the steps run out."""
    for chosen in steps:
        if verdict := chosen if isinstance(chosen, Verdict) else environment.step(chosen):
            return verdict
    return None


@functools.cache
def solved(task):
    """The environment as the expert left it, with its verdict and actions. Shared, so leave it as you found it."""
    environment, actions = started(task), []
    verdict = play(environment, (actions.append(each) or each for each in expert_steps(environment)))
    return environment, verdict, actions


def unmet(environment):
    return {name for name, holds in environment.task.checks().items() if not holds}


def solve(session, seed=0):
    session.reset(seed, "development")
    for action in session.expert_actions():
        session.step(action)
    return session.result


def joint_action(angles, opening=1):
    return {"kind": "joint_positions", "values": np.asarray(angles).tolist(), "gripper_open": opening}
