import mujoco
import numpy as np

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, Verdict
from trivet.robocasa365.builtin.simulator import BuiltinSimulator
from trivet.robocasa365.task_sets import TASK_SETS

SIMULATOR = BuiltinSimulator()
HORIZONS = {task.name: task.horizons["1.0.1"] for tasks in TASK_SETS.values() for task in tasks}
UNTUNED_SEED = 3000


def episode_id(task, index=0, split="pretrain"):
    return EpisodeId(task=task, split=split, seed=UNTUNED_SEED, index=index)


def started(task, index=0, split="pretrain", **options):
    environment = SIMULATOR.open(task, SimulatorOptions(renderer="raster", **options))
    environment.reset(episode_id(task, index, split))
    return environment


def play(environment, act, steps):
    """The verdict, or None at the last step, and the actions taken."""
    verdict, actions = None, []
    while verdict is None and len(actions) < steps:
        action = act()
        if isinstance(action, Verdict):
            return action, actions
        actions.append(action)
        verdict = environment.step(action)
    return verdict, actions


def wake(episode):
    """Turn sleeping off and show every body to the collision search, so that MuJoCo itself lists every contact."""
    model = episode.model
    model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    np.bitwise_or.at(model.body_contype, model.geom_bodyid, model.geom_contype)
    np.bitwise_or.at(model.body_conaffinity, model.geom_bodyid, model.geom_conaffinity)
    mujoco.mj_forward(model, episode.data)


def teleport(episode, name, pose):
    first = episode.world.qpos_index(name)
    episode.data.qpos[first : first + 7] = [*pose.position, *pose.quat_wxyz]
    mujoco.mj_forward(episode.model, episode.data)


def shift_robot(episode, offset):
    episode.model.body("robot").pos += offset
    mujoco.mj_forward(episode.model, episode.data)
