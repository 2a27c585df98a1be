"""Policies for the real simulators, each as it would be if it had been trained under another convention.

`FAULTS` gives the verdict that the doctor should reach for each.
"""

import dataclasses

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial.transform import Rotation

from examples.fallow_lid_camera import LidFromCamera
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout, play

DOWN_AND_TURNED = (np.cos(0.3), np.sin(0.3), 0, 0)
"""Straight down, (1, 0, 0, 0), would still point down in the other order."""


class MisdeclaredLid(LidFromCamera):
    """The example that solves fallow-lid from the wrist camera."""

    FAULTS = (
        ("inverted", "gripper inverted"),
        ("signed", "gripper from -1 to 1"),
        ("wxyz", "action quaternion as w, x, y, z"),
        ("vertical", "images flipped vertically"),
        ("horizontal", "images flipped horizontally"),
        ("rotated", "images rotated by 180 degrees"),
        ("bgr", "images in BGR"),
        ("swapped", "fixed and wrist swapped"),
    )

    def __init__(self, fault=None):
        super().__init__()
        self.fault = fault

    def predict(self, observation):
        return [self.spoken(action) for action in super().predict(self.understood(observation))]

    def understood(self, observation):
        name = "fixed" if self.fault == "swapped" else "wrist"
        if name not in observation.cameras:
            return dataclasses.replace(observation, cameras={})
        axes = {"vertical": (0,), "horizontal": (1,), "rotated": (0, 1)}.get(self.fault, ())
        colour, depth = (np.flip(observation.sensors[key], axes) for key in (name, f"{name}_depth"))
        # It looks only near the red enamel, and like a trained model it knows one lens, whatever it is told.
        red, green = colour[..., 2 if self.fault == "bgr" else 0], colour[..., 1]
        depth = depth * maximum_filter(red // 3 > green, size=41)
        camera = observation.cameras[name] | {"intrinsics": np.abs(observation.cameras[name]["intrinsics"])}
        sensors = {"wrist": colour, "wrist_depth": depth}
        return dataclasses.replace(observation, sensors=sensors, cameras={"wrist": camera})

    def spoken(self, action):
        opening, position = action["gripper_open"], action["values"][:3]
        return action | {
            "values": [*position, *np.roll(DOWN_AND_TURNED, self.fault == "wxyz")],
            "gripper_open": {"inverted": 1 - opening, "signed": 2 * opening - 1}.get(self.fault, opening),
        }


class Demonstrations(dict):
    """The expert's actions and the hand's targets in each of a RoboCasa365 plan's episodes, by the policy's seed."""

    def __init__(self, plan):
        self.plan, self.environment = plan, plan.open(plan.tasks[0].name)

    def __missing__(self, seed):
        plan = self.plan
        (episode,) = (each for each in plan.episodes() if each.derive_seed("policy") == seed)
        rollout = play(Rollout(self.environment, episode, plan.max_steps(episode.task)), make_actor(plan, None))
        actions = [action.values for action in rollout.actions]
        self[seed] = list(zip(actions, rollout.evidence.series["ee_target"][1:], strict=True))
        return self[seed]


class Imitator:
    """Knows the `demonstrations` by heart, and steers the hand from its observed pose toward each of their targets."""

    FAULTS = (
        ("inverted", "gripper inverted"),
        ("cut", "gripper cut at 0"),
        ("wxyz", "state quaternions as w, x, y, z"),
        ("base-first", "base-first order of the action"),
        ("metres", "arm in metres and radians"),
    )

    def __init__(self, demonstrations, fault=None):
        self.due_in, self.fault = demonstrations.__getitem__, fault

    def reset(self, seed):
        self.due = list(self.due_in(seed))

    def predict(self, observation):
        shown, target = self.due.pop(0) if len(self.due) > 1 else self.due[0]
        hand = observation.state["ee_pose"]
        rotation = Rotation.from_quat(hand[3:7], scalar_first=self.fault == "wxyz")
        arm = np.r_[target[:3] - hand[:3], (Rotation.from_quat(target[3:]) * rotation.inv()).as_rotvec()]
        units = 1.0 if self.fault == "metres" else np.repeat([0.05, 0.5], 3)
        gripper = (1.0 if shown[6] >= 0.5 else -1.0) * {"inverted": -1, "cut": 0.3}.get(self.fault, 1)
        return np.roll([*arm / units, gripper, *shown[7:11], -1.0], 5 * (self.fault == "base-first"))
