"""Signatures, observations and a scripted policy for the two real contracts, with no simulator."""

import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from trivet import ActionScale, EEActionSpace, Frame, GripperFormat, Observation, PolicySignature, RotationFormat
from trivet.fallow import contract as fallow
from trivet.policies.driver import Driver
from trivet.robocasa365 import contract as robocasa365

ROBOCASA, FALLOW = robocasa365.CONTRACT, fallow.CONTRACT
METRES = ActionScale(position=1.0, rotation=1.0)
WHOLE_BODY = ROBOCASA.embodiments[0].action
ARM, BASE, TORSO = WHOLE_BODY.groups


def arm(**changes):
    fields = {"rotation": RotationFormat.AXIS_ANGLE, "gripper": GripperFormat.SIGNED_OPEN_LOW, "frame": Frame.BASE}
    return EEActionSpace(**{**fields, "delta": True, **changes})


def whole_body(**arm_changes):
    return WHOLE_BODY.replace(groups=(arm(**arm_changes), BASE, TORSO))


def signature(action_space=WHOLE_BODY, **fields):
    return PolicySignature(action_space=action_space, **fields)


def manual_examples():
    """The names that docs/reference/conventions.md has defined after each of its whole examples."""
    page = (Path(__file__).parents[2] / "docs" / "reference" / "conventions.md").read_text(encoding="utf-8")
    namespace, found = {}, []
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if "import" in example:
            exec(example, namespace)
            found.append(dict(namespace))
    return found


def encoded(rotation, form):
    """SciPy's account of each format."""
    return {
        RotationFormat.AXIS_ANGLE: rotation.as_rotvec,
        RotationFormat.QUATERNION: rotation.as_quat,
        RotationFormat.QUATERNION_WXYZ: lambda: rotation.as_quat(scalar_first=True),
        RotationFormat.EULER_XYZ: lambda: rotation.as_euler("xyz"),
        RotationFormat.ROTATION_6D: lambda: rotation.as_matrix()[:, :2].T.ravel(),
    }[form]()


def pose(values):
    return np.array(values[:3], dtype=float), Rotation.from_quat(values[3:7])


def turn(rng):
    return Rotation.from_quat(rng.normal(size=4))


def robocasa_observation(rng):
    heading = Rotation.from_euler("z", rng.uniform(-3, 3)).as_quat()
    state = {
        "ee_pose": np.float32([*rng.uniform(0.2, 0.6, 3), *turn(rng).as_quat(canonical=True), 0.03, -0.03]),
        "base_pose": np.float32([*rng.uniform(-2, 2, 2), 0.7, *heading]),
    }
    images = {camera.name: rng.integers(0, 256, camera.shape, np.uint8) for camera in ROBOCASA.cameras}
    return Observation(state, images, "Close the lid.")


def fallow_observation(rng, frames=True):
    state = {
        "ee_pose": np.array([*rng.uniform(-1, 1, 3), *turn(rng).as_quat()]),
        "joint_pos": np.array([0.0, -0.5, 0.0, -2.0, 0.0, 1.5, 0.7]) + rng.uniform(-0.1, 0.1, 7),
        "joint_vel": rng.normal(size=7),
        "gripper_open": np.array([0.25]),
    }
    images, calibrations = {}, {}
    for name in ("fixed", "wrist") if frames else ():
        images[name] = rng.integers(0, 256, (240, 320, 3), np.uint8)
        images[f"{name}_depth"] = rng.uniform(0.3, 2.0, (240, 320)).astype(np.float32)
        world_from_camera = np.eye(4)
        world_from_camera[:3] = np.column_stack([turn(rng).as_matrix(), rng.normal(size=3)])
        intrinsics = np.array([260.0, 255.0, 158.0, 123.0])
        calibrations[name] = {"intrinsics": intrinsics, "world_from_camera": world_from_camera, "captured_at": 0.1}
    return Observation(state, images, "Put the lid on.", 0.2, calibrations)


class Scripted:
    """Gives its replies in turn, then repeats the last, and keeps what it was shown."""

    def __init__(self, signature, *replies):
        self.signature, self.replies, self.seen, self.seeds = signature, list(replies), [], []

    def reset(self, seed):
        self.seeds.append(seed)

    def predict(self, observation):
        self.seen.append(observation)
        return self.replies[min(len(self.seen), len(self.replies)) - 1]


class AskingDriver(Driver):
    """Asks the policy whenever it must, so that each `act` gives an action."""

    def __init__(self, policy, contract, **options):
        super().__init__(policy.signature, contract, **options)
        self.policy = policy

    def reset(self, seed=0):
        self.policy.reset(seed)
        super().reset()

    def act(self, observe):
        chosen = super().act(observe)
        return self.answer(self.policy.predict(chosen)) if isinstance(chosen, Observation) else chosen


def driving(policy, contract=ROBOCASA, **options):
    driver = AskingDriver(policy, contract, **options)
    driver.reset(0)
    return driver


def only(observation, asked=None):
    """An `observe` that, like an environment, gives only the cameras asked for."""

    def observe(cameras):
        if asked is not None:
            asked.append(tuple(cameras))
        images = {name: image for name, image in observation.sensors.items() if name in cameras}
        return Observation(observation.state, images, observation.instruction, observation.time, observation.cameras)

    return observe


def converted(space, values, observation, contract=ROBOCASA, **fields):
    """What the benchmark receives for one action."""
    return driving(Scripted(signature(space, **fields), values), contract).act(only(observation)).values


def shown(observation, contract=ROBOCASA, **fields):
    """What a policy that declares `fields` is shown."""
    policy = Scripted(signature(arm(scale=METRES), **fields), np.zeros(7))
    driving(policy, contract).act(only(observation))
    return policy.seen[0]
