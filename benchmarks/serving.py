"""What adapters and loopback transport add to one query with three 256 x 256 images.

Each server is a process of its own, with a policy that does no work. The times are wall-clock times, since a query
spans two processes.
"""

from __future__ import annotations

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.timing import Row, median_seconds
from trivet import ActionScale, CameraOrientation, ChannelOrder, GripperFormat, Observation, RotationFormat, StateVector
from trivet.policies.driver import Driver
from trivet.policies.loading import load_policy
from trivet.policies.policy import PolicySource
from trivet.policies.presets import PRESETS
from trivet.robocasa365.contract import CONTRACT

ROUNDS = 20
QUERIES_A_ROUND = 20
MOST_ADDED_MS = 1.5
RESIZED = "images resized to 224 x 224"

_OWN = CONTRACT.signature
_ARM, *_BODY = _OWN.action_space.groups
SIGNATURES = {
    "the benchmark's own conventions": _OWN,
    "flipped images, packed state and converted actions": _OWN.replace(
        cameras=tuple(camera.replace(orientation=CameraOrientation.FLIPPED_VERTICAL) for camera in _OWN.cameras),
        proprioception=_OWN.proprioception.replace(
            ee_pose=_OWN.proprioception.ee_pose.replace(rotation=RotationFormat.ROTATION_6D)
        ),
        state_vectors=(StateVector(parts=("base_pose", "ee_pose")),),
        action_space=_OWN.action_space.replace(
            groups=(
                *_BODY,
                _ARM.replace(
                    rotation=RotationFormat.EULER_XYZ,
                    gripper=GripperFormat.UNSIGNED,
                    scale=ActionScale(position=1.0, rotation=1.0),
                ),
            )
        ),
    ),
    "images turned 180 degrees and made BGR": _OWN.replace(
        cameras=tuple(
            camera.replace(orientation=CameraOrientation.ROTATED_180, channel_order=ChannelOrder.BGR)
            for camera in _OWN.cameras
        )
    ),
    RESIZED: PRESETS["openpi-robocasa365"].signature.replace(chunk_size=1, execution_steps=1),
}

TRIVET_SERVER = "import numpy, trivet; trivet.serve(lambda observation: numpy.zeros(12), port=0)"
VLA_EVAL_SERVER = """
import threading, numpy, vla_eval
from vla_eval.model_servers.predict import PredictModelServer
class Idle(PredictModelServer):
    def predict(self, obs, ctx):
        return {"actions": numpy.zeros(12)}
with vla_eval.serve_background(Idle(), host="127.0.0.1") as server:
    print(server.url, flush=True)
    threading.Event().wait()
"""


def measure() -> Iterable[Row]:
    generator = np.random.default_rng(0)
    observation = Observation(
        state={
            "ee_pose": np.float32([0.3, 0.1, 0.5, 1, 0, 0, 0, 0.04, -0.04]),
            "base_pose": np.float32([1, 2, 0.7, 0, 0, 0, 1]),
        },
        sensors={camera.name: generator.integers(0, 256, camera.shape, np.uint8) for camera in CONTRACT.cameras},
        instruction="Close the blender by placing the lid on top.",
    )
    with ExitStack() as stack:
        address = _start(TRIVET_SERVER, stack)
        queries = [_trivet_query(address, signature, observation, stack) for signature in SIGNATURES.values()]
        queries.append(_vla_eval_query(_start(VLA_EVAL_SERVER, stack), observation, stack))
        queries.append(lambda: [_pillow_resize(image) for image in observation.sensors.values()])
        *ours, peer, pillow = _milliseconds(queries)
    for name, added in zip(SIGNATURES, ours, strict=True):
        detail = f"Pillow's resize alone, which openpi's own client runs, takes {pillow:.3g} ms" * (name == RESIZED)
        yield Row(
            f"Served query, {name}", added, "ms added", at_most=2 if name == RESIZED else MOST_ADDED_MS, detail=detail
        )
    yield Row(
        "Served query, the benchmark's own conventions",
        ours[0] / peer,
        "x the time of vla-eval's client and server",
        detail="vla-eval with raw images, which is its fastest setting",
    )


def _pillow_resize(image: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(image).resize((224, 224), Image.Resampling.BILINEAR))


def _start(program: str, stack: ExitStack) -> str:
    """The address that the server prints."""
    process = stack.enter_context(subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True))
    stack.callback(process.kill)
    return process.stdout.readline().split()[-1]


def _trivet_query(address: str, signature: Any, observation: Observation, stack: ExitStack) -> Callable[[], object]:
    policy = stack.enter_context(closing(load_policy(PolicySource(reference=address, signature=signature))))
    driver = Driver(policy.signature, CONTRACT)
    policy.reset(0)
    driver.reset()
    return lambda: driver.answer(policy.predict(driver.act(lambda cameras: observation)))


def _vla_eval_query(url: str, observation: Observation, stack: ExitStack) -> Callable[[], object]:
    from vla_eval.connection import Connection
    from vla_eval.protocol.numpy_codec import set_image_format

    set_image_format("raw")
    loop, connection = stack.enter_context(closing(asyncio.new_event_loop())), Connection(url)
    loop.run_until_complete(connection.connect())
    stack.callback(lambda: loop.run_until_complete(connection.close()))
    query = {"images": observation.sensors, "state": observation.state, "task_description": observation.instruction}
    return lambda: loop.run_until_complete(connection.act(query))


def _milliseconds(queries: Iterable[Callable[[], object]]) -> list[float]:
    """Several queries a turn, since a run has one client where this has many that push each other out of the cache."""
    jobs = [lambda query=query: [query() for _ in range(QUERIES_A_ROUND)] for query in queries]
    return [1000 * each / QUERIES_A_ROUND for each in median_seconds(*jobs, rounds=ROUNDS, clock=time.perf_counter)]
