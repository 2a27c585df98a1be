"""The camera for videos."""

import mujoco
import numpy as np
import pytest

from trivet.contract.environment import EpisodeId
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.scene.overview import place_overview_camera
from trivet.robocasa365.builtin.tasks import TASKS
from trivet.robots.mobile_panda.control import YAW
from trivet.robots.panda import ROOT


def is_inside_something(episode):
    model, data = episode.model, episode.data
    local = np.einsum("gji,gj->gi", data.geom_xmat.reshape(-1, 3, 3), data.camera("overview").xpos - data.geom_xpos)
    within = (np.abs(local - model.geom_aabb[:, :3]) < model.geom_aabb[:, 3:] + 0.03).all(axis=1)
    return bool((within & (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX) & ~episode.world.contacts.geoms(ROOT)).any())


@pytest.mark.parametrize("task", ["OpenCabinet", "CloseFridge", "TurnOnSinkFaucet"])
def test_it_stays_out_of_the_units_as_the_robot_turns_where_a_fixed_one_would_not(task):
    episode = sample_episode(TASKS[task], EpisodeId(task=task, split="pretrain", seed=0, index=0))
    model, data, fixed, placed, eyes = episode.model, episode.data, [], [], []
    model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    for episode.robot.qpos[YAW] in np.linspace(-np.pi, np.pi, 120):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_camlight(model, data)
        fixed.append(is_inside_something(episode))
        place_overview_camera(model, data, episode.kitchen.layout)
        placed.append(is_inside_something(episode))
        eyes.append(data.camera("overview").xpos.copy())
    assert any(fixed)
    assert not any(placed)
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 0.12
