"""Policies that fail in known ways, and a reader of Rerun's files."""

import io
from collections import defaultdict

import numpy as np
import rerun as rr
from PIL import Image

from tests.toy.site import trivet_toy
from trivet import CameraOrientation
from trivet.contract.values import Observation

TOY = trivet_toy.CONTRACT.signature
UPSIDE_DOWN = TOY.replace(cameras=(TOY.cameras[0].replace(orientation=CameraOrientation.FLIPPED_VERTICAL),))


class Recorder:
    """Keeps what it is given, and replies with random chunks."""

    def __init__(self, shape, size=0.3):
        self.shape, self.size, self.seen, self.replies = shape, size, [], []

    def reset(self, seed):
        self.rng = np.random.default_rng(seed)
        self.seen, self.replies = [], []

    def predict(self, observation):
        self.seen.append(Observation(dict(observation.state), {k: v.copy() for k, v in observation.sensors.items()}))
        self.replies.append(self.rng.uniform(-self.size, self.size, self.shape).astype(np.float32))
        return self.replies[-1]


def clumsy(observation):
    """Picks the block up, lets it go on the way, and then leaves."""
    pose, image = observation.state["ee_pose"], observation.sensors["top"]
    action = trivet_toy.solve(pose[:3], trivet_toy.find(image, 0), trivet_toy.find(image, 1), pose[7] == 0)
    has_let_go = pose[7] > 0 and pose[2] > 0.005 and trivet_toy.find(image, 0)[0] > 0.44
    return np.array([0, 0, 0.2, 0, 0, 0, -1]) if has_let_go or (pose[7] == 0 and pose[0] > 0.45) else action


def read_recording(path):
    """By entity, then by the component's own name, then by step."""
    found = defaultdict(lambda: defaultdict(dict))
    for chunk in rr.chunk.RrdReader(path).stream():
        for row in chunk.to_record_batch().to_pylist():
            for column, value in row.items():
                if ":" in column and value is not None:
                    found[chunk.entity_path.replace("\\", "")][column.partition(":")[2]][row.get("step")] = value
    return {entity: dict(components) for entity, components in found.items()}


def picture(recording, name, step):
    return np.asarray(Image.open(io.BytesIO(bytes(recording[name]["blob"][step][0])))).astype(float)
