"""RoboCasa365's contract without physics, and a policy that needs every one of its conventions to be right.

The left camera shows a red block and the right one a red goal, each beside a blue decoy. The wrist camera shows the
angle at which the block must be gripped.
"""

import dataclasses

import numpy as np

from trivet import Benchmark, Observation, StateVector
from trivet.contract.benchmark import Provenance, Task
from trivet.contract.environment import Evidence, Outcome, Verdict
from trivet.robocasa365 import contract as robocasa365

PIXELS = 16
NEAR = 0.01
CONTRACT = dataclasses.replace(
    robocasa365.CONTRACT,
    cameras=tuple(camera.replace(shape=(PIXELS, PIXELS, 3)) for camera in robocasa365.CONTRACT.cameras),
)
SIGNATURE = CONTRACT.signature.replace(state_vectors=[StateVector(parts=("ee_pose", "base_pose"))])


def place(pixel):
    return 0.4 * (np.array(pixel) / PIXELS - 0.5)


def angle(pixel):
    return 0.3 + (pixel[0] + 0.5 * pixel[1]) / PIXELS


class Table:
    heading = (0, 0, 0, 1)

    def reset(self, episode):
        self.images, red = {}, []
        for camera in CONTRACT.cameras:
            pixels = episode.generator(camera.name).choice(PIXELS, (2, 2), replace=False)
            image = self.images[camera.name] = np.zeros(camera.shape, np.uint8)
            image[(*pixels[0], 0)] = image[(*pixels[1], 2)] = 255
            red.append(pixels[0])
        self.block, self.goal, self.grip_angle = place(red[0]), place(red[1]), angle(red[2])
        self.hand, self.yaw, self.closed, self.stages = np.array([0.3, 0.0]), 0.0, False, 0

    def observe(self, cameras):
        finger = 0.0 if self.closed else 0.04
        hand = [*self.hand, 0, 0, 0, np.sin(self.yaw / 2), np.cos(self.yaw / 2), finger, -finger]
        state = {"ee_pose": np.float32(hand), "base_pose": np.float32([1, 2, 0.7, *self.heading])}
        return Observation(state, {name: self.images[name] for name in cameras}, "Move the block.")

    def step(self, action):
        values = np.clip(action.values, -1, 1)
        self.hand, self.yaw = self.hand + 0.05 * values[:2], self.yaw + 0.5 * values[5]
        closes, self.closed = values[6] >= 0.5 and not self.closed, values[6] >= 0.5
        at_block, at_goal = (np.abs(self.hand - point).max() < NEAR for point in (self.block, self.goal))
        gripped = at_block and closes and abs(self.yaw - self.grip_angle) < 0.02
        self.stages += int((at_block, gripped, at_goal and self.closed, at_goal and not self.closed)[self.stages])
        return Verdict(outcome=Outcome.SUCCESS) if self.stages == 4 else None

    def evidence(self):
        return Evidence("", {}, {}, {}, "", "", self.stages / 4, [], {})

    def close(self):
        pass


class Simulator:
    name, scene_version, renderers, film_cameras, has_expert = "builtin", 1, ("raster",), (), False

    def prepare(self, tasks, options):
        return Provenance()

    def open(self, task, options):
        return Table()


BENCHMARKS = (
    Benchmark(
        name="tabletop",
        summary="A block and three small cameras",
        contract=CONTRACT,
        tasks=(Task(name="Move", task_set="all", horizons={"usual": 24}),),
        episodes_per_task=50,
        splits=("test",),
        horizons=("usual",),
        simulators=(Simulator(),),
    ),
)


class Mover:
    """Always declares the benchmark's conventions. Each of its `faults` is one that it really has another way."""

    def __init__(self, faults=(), skill=1.0, declared=True, noise=0.0):
        self.faults, self.skill, self.noise = faults, skill, noise
        self.signature = SIGNATURE if declared else None
        self.unseeded = np.random.default_rng(0)

    def reset(self, seed):
        # Unseeded, like a server's, so that its luck differs between the episodes of a pair.
        self.tries = self.skill == 1 or self.unseeded.random() < self.skill

    def predict(self, observation):
        state = observation.state.get("state", observation.state["ee_pose"])
        state = state[7:] if "base-first state" in self.faults else state
        z, w = (state[6], state[3]) if "wxyz" in self.faults else state[5:7]
        block, goal, grip = (self.red(observation, camera.name) for camera in CONTRACT.cameras)
        block, goal = (goal, block) if "swapped" in self.faults else (block, goal)
        closed = state[7] < 0.02
        offset, turn = place(goal if closed else block) - state[:2], angle(grip) - 2 * np.arctan2(z, w)
        arrived = np.abs(offset).max() < NEAR / 2 and abs(turn) < 0.01
        arm = np.clip([*offset / 0.05, 0, 0, 0, turn / 0.5], -1, 1) * self.tries
        arm = arm * np.repeat([0.05, 0.5], 3) if "metres" in self.faults else arm
        gripper = (0.3 if "cut" in self.faults else 1.0) if closed != arrived else -1.0
        action = np.array([*arm, -gripper if "inverted" in self.faults else gripper, 0, 0, 0, 0, -1])
        action += self.noise * self.unseeded.normal(size=12)
        return np.roll(action, 5) if "base-first" in self.faults else action

    def red(self, observation, name):
        flips = {"vertical": [0], "horizontal": [1], "rotated": [0, 1], "bgr": [2], f"{name} upside down": [0]}
        image = np.flip(observation.sensors[name], [axis for fault in self.faults for axis in flips.get(fault, [])])
        return divmod(image[..., 0].argmax(), PIXELS)
