"""RoboCasa's own gym wrapper in the loop that its users write: the peer for Trivet's official simulator.

This file is also the script that runs in RoboCasa's interpreter. It shares no code with Trivet's child.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

STATE_KEYS = {
    "ee_pose": ("end_effector_position_relative", "end_effector_rotation_relative", "gripper_qpos"),
    "base_pose": ("base_position", "base_rotation"),
}
CAMERA_KEYS = {"agentview_left": "agentview_left", "agentview_right": "agentview_right", "wrist": "eye_in_hand"}


class StockLoop:
    def __init__(self, python: Path, environment: dict[str, str]) -> None:
        command = [str(python), "-P", __file__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def make(self, task: str) -> None:
        """Before the first reset. The constructor resets once itself."""
        self._ask({"make": task})

    def reset(self, task: str, seed: int) -> dict[str, Any]:
        return self._ask({"task": task, "seed": seed})

    def step(self, action: np.ndarray, *, draw: bool = True) -> dict[str, Any]:
        """A step that does not `draw` gives black images, and takes a fifth of the time."""
        return self._ask({"action": action.tolist(), "draw": draw})

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        self._process.stdin.flush()
        size = int(self._process.stdout.readline())
        return dict(np.load(io.BytesIO(self._process.stdout.read(size))))


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    import logging

    logging.disable(logging.WARNING)
    import gymnasium
    from robocasa.models.fixtures import counter
    from robocasa.utils.env_utils import convert_action, create_env

    # The one change, without which the same seed does not give the same scene twice.
    counter.set = dict.fromkeys

    def reply(**arrays: Any) -> None:
        archive = io.BytesIO()
        np.savez(archive, **arrays)
        replies.write(b"%d\n%b" % (archive.tell(), archive.getvalue()))
        replies.flush()

    for line in sys.stdin:
        request = json.loads(line)
        if "make" in request:
            task = request["make"]
            env = gymnasium.make(f"robocasa/{task}", split="pretrain", seed=0, disable_env_checker=True)
            reply()
            continue
        if "action" in request:
            blind = mock.patch.object(env.unwrapped.env.sim, "render", lambda **_: np.zeros((256, 256, 3), np.uint8))
            with contextlib.nullcontext() if request["draw"] else blind:
                observation, _, _, _, info = env.step(convert_action(np.array(request["action"])))
        else:
            if request["task"] != task:
                # What a new wrapper would hold, without the reset that its constructor spends and throws away.
                task = request["task"]
                env.unwrapped.env.close()
                env.unwrapped.env = create_env(task, split="pretrain", camera_widths=256, camera_heights=256)
            observation, info = env.reset(seed=request["seed"])
        kitchen = env.unwrapped.env
        reply(
            **{name: np.concatenate([observation[f"state.{k}"] for k in keys]) for name, keys in STATE_KEYS.items()},
            **{name: observation[f"video.robot0_{key}"] for name, key in CAMERA_KEYS.items()},
            instruction=observation["annotation.human.task_description"],
            success=info["success"],
            qpos=kitchen.sim.data.qpos,
            joint_pos=kitchen._get_observations()["robot0_joint_pos"],
            torso_pos=[kitchen.sim.data.get_joint_qpos("mobilebase0_joint_torso_height")],
        )


if __name__ == "__main__":
    _serve()
