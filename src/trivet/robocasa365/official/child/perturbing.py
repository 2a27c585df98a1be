"""Moves the robot's start and rewords the instruction, through RoboCasa's own code and with its generator untouched."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from robocasa.utils import env_utils

_BASE_JOINTS = [f"mobilebase0_joint_mobile_{name}" for name in ("forward", "side", "yaw")]


@contextlib.contextmanager
def changed_start(changes: Sequence[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """A reset in the block ends its placing of the robot with the first change at which it touches nothing.

    Yields the list of those that were tried. It is a step of the reset, so that the robot then settles as usual.
    """
    place_robot, tried = env_utils.set_robot_base, []

    def place_and_change(env: Any, **arguments: Any) -> Any:
        position = place_robot(env=env, **arguments)
        robot, sim = env.robots[0], env.sim
        places = [sim.model.get_joint_qpos_addr(name) for name in (*_BASE_JOINTS, *robot.robot_model.arm_joints)]
        plain = sim.data.qpos[places].copy()
        for change in changes:
            tried.append(change)
            sim.data.qpos[places] = plain + np.hstack([change["offset_m"], change["turn_rad"], change["arm_rad"]])
            sim.forward()
            if not env_utils.detect_robot_collision(env):
                break
        else:
            raise RuntimeError("The robot touches something at every start that was drawn for it.")
        # Or the arm's controller would take it back to where it was.
        robot.composite_controller.update_state()
        robot.part_controllers["right"].update_initial_joints(sim.data.qpos[places[len(_BASE_JOINTS) :]])
        return position

    env_utils.set_robot_base = place_and_change if changes else place_robot
    try:
        yield tried
    finally:
        env_utils.set_robot_base = place_robot


def paraphrase(env: Any, number: int) -> str:
    """One of the task's variants in the install, counted from 1, with this episode's words filled in."""
    generator_state = env.rng.bit_generator.state
    env._load_novel_instructions()
    env.novel_instructions, env.use_novel_instructions = [env.novel_instructions[number - 1]], True
    try:
        return str(env.get_ep_meta()["lang"])
    finally:
        env.use_novel_instructions, env.rng.bit_generator.state = False, generator_state
