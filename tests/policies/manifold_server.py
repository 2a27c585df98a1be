"""A stand-in for `manifold.serve`, written from its source and apart from Trivet's declarations and codec.

Its models have the SDK's fields and values. They also refuse any other field, which the SDK would drop in silence.
"""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Literal

import msgpack
import numpy as np
from pydantic import BaseModel

Rotation = Literal["axis_angle", "quaternion", "euler_xyz", "rotation_6d"]
Frame = Literal["world", "base", "tool", "mount", "widowx_bridge_ee"]
Gripper = Literal["signed", "signed_open_low", "unsigned", "unsigned_open_low", "binary", "binary_open_low"]
CAMERA_NAMES = {"agentview", "agentview_depth", "agentview_left", "agentview_right", "wrist", "wrist_depth"}


class Model(BaseModel, extra="forbid"):
    pass


class Arm(Model):
    kind: Literal["ee"] = "ee"
    rotation: Rotation
    gripper: Gripper | None = None
    arm_count: int = 1
    frame: Frame = "world"
    delta: bool = False


class Body(Model):
    kind: Literal["body"] = "body"
    part: Literal["torso", "mobile_base"]
    dof: int
    command: Literal["absolute", "delta", "velocity"]
    frame: Frame | None = None


class Composite(Model):
    kind: Literal["composite"] = "composite"
    groups: list[Arm | Body]
    mode_slot: Literal["binary_0", "binary_0.5"] | None = None


class Fingers(Model):
    dim: int = 2
    encoding: Gripper | None = None


class Pose(Model):
    rotation: Rotation
    gripper: Fingers | None = None
    arm_count: int = 1
    frame: Frame = "world"


class Joints(Model):
    dof: int
    gripper: Gripper | None = None
    arm_count: int = 1


class State(Model):
    ee_pose: Pose | None = None
    joint_pos: Joints | None = None
    base_pose: Pose | None = None
    torso_pos: Joints | None = None


class Calibration(Model):
    intrinsics: dict[Literal["fx", "fy", "cx", "cy"], float]
    axes: Literal["opencv", "opengl"] = "opencv"
    frame: Frame = "world"


class Camera(Model):
    name: str
    shape: tuple[int, ...]
    dtype: str = "uint8"
    mount: Literal["scene", "wrist"] = "scene"
    modality: Literal["rgb", "depth", "segmentation"] = "rgb"
    orientation: Literal["upright", "rotated_180", "flipped_vertical", "flipped_horizontal"] = "upright"
    channel_order: Literal["rgb", "bgr"] = "rgb"
    calibration: Calibration | None = None


class Embodiment(Model):
    name: Literal["franka_ee_delta", "panda_omron_whole_body"]
    action: Arm | Composite
    proprioception: State


class Benchmark(Model):
    name: str
    embodiment: Embodiment
    sensors: list[Camera] = []
    instruction: bool = True


class Signature(Model):
    action_space: Arm | Composite
    proprioception: State = State()
    cameras: list[Camera] = []
    instruction: bool = True
    chunk_size: int = 1
    execution_steps: int = 1


def page_signature(gripper="signed_open_low", **changes):
    """The one that Manifold's RoboCasa365 page guarantees to be compatible."""
    groups = [
        Arm(rotation="axis_angle", gripper=gripper, frame="base", delta=True),
        Body(part="mobile_base", dof=3, command="velocity", frame="base"),
        Body(part="torso", dof=1, command="delta"),
    ]
    fields = {
        "action_space": Composite(groups=groups, mode_slot="binary_0.5"),
        "proprioception": State(
            ee_pose=Pose(rotation="quaternion", gripper=Fingers(dim=2), frame="base"),
            base_pose=Pose(rotation="quaternion", frame="world"),
        ),
        "cameras": [
            Camera(name="agentview_left", shape=(256, 256, 3)),
            Camera(name="agentview_right", shape=(256, 256, 3)),
            Camera(name="wrist", shape=(256, 256, 3), mount="wrist"),
        ],
    }
    return Signature(**fields | changes)


def read_array(node):
    if node.get("__image__") is True:
        assert node["format"] == "raw"
        return np.frombuffer(node["data"], np.uint8).reshape(node["shape"])
    assert node["__ndarray__"] is True
    assert node["dtype"] in ("<f2", "<f4", "<f8", "<i4", "<i8", "<u4")
    return np.frombuffer(node["data"], node["dtype"]).reshape(node["shape"])


class ManifoldServer:
    """Of the SDK's adapters it has one, the turn by 180 degrees. With no `script`, it is an older version."""

    def __init__(self, predict, signature=None, script="manifold.serve(predict, SIGNATURE)"):
        self.predict, self.signature, self.script = predict, signature or page_signature(), script
        self.benchmarks, self.observations, self.output, self.resets = [], [], [], 0

    def converse(self, receive, send):
        kind, payload = receive()
        while kind == "get_signature" and self.script:
            script = {"path": "/home/someone/serve.py", "text": self.script}
            send("signature", signature=self.signature.model_dump(mode="json"), sdk_version="0123abc", script=script)
            kind, payload = receive()
        if kind != "hello" or payload["protocol_version"] > 4:
            return
        self.benchmarks.append(benchmark := Benchmark.model_validate(payload["benchmark"]))
        turned = self.pair(benchmark)
        send("ready", protocol_version=4)
        queue = []
        while True:
            kind, payload = receive()
            if kind == "reset":
                queue, self.resets = [], self.resets + 1
            elif kind == "observation":
                self.observations.append(observation := self.read(payload, turned))
                if not queue:
                    chunk = np.reshape(self.predict(observation), (self.signature.chunk_size, -1))
                    queue = list(chunk[: self.signature.execution_steps].astype("<f4"))
                row = queue.pop(0)
                send("action", action={"__ndarray__": True, "data": row.tobytes(), "dtype": "<f4", "shape": [len(row)]})

    def pair(self, benchmark):
        """Raises unless it fits, and returns the cameras to turn."""
        assert self.signature.action_space == benchmark.embodiment.action
        for name, spec in self.signature.proprioception:
            assert spec in (None, getattr(benchmark.embodiment.proprioception, name))
        offered = {camera.name: camera for camera in benchmark.sensors if camera.name in CAMERA_NAMES}
        for wanted in self.signature.cameras:
            for field in ("shape", "dtype", "modality", "channel_order", *["calibration"] * bool(wanted.calibration)):
                assert getattr(wanted, field) == getattr(offered[wanted.name], field)
        return [each.name for each in self.signature.cameras if each.orientation != offered[each.name].orientation]

    def read(self, payload, turned):
        state, colour, depth, extrinsics = (
            {name: read_array(node) for name, node in payload.get(key, {}).items()}
            for key in ("state", "sensors", "depth", "extrinsics")
        )
        sensors = colour | depth | {name: colour[name][::-1, ::-1] for name in turned}
        return SimpleNamespace(state=state, sensors=sensors, extrinsics=extrinsics, instruction=payload["instruction"])


@contextmanager
def manifold_server(stand_in, port=0):
    """Yields a `manifold://` address. Leaving ends every connection, as the end of its process would."""
    peers = []

    class Connection(socketserver.StreamRequestHandler):
        def handle(self):
            peers.append(self.request)
            self.sent = 0
            try:
                stand_in.converse(self.receive, self.send)
            except Exception as error:
                stand_in.output.append(repr(error))

        def receive(self):
            frame = msgpack.unpackb(self.rfile.read(struct.unpack(">I", self.rfile.read(4))[0]))
            return frame["type"], frame["payload"]

        def send(self, kind, **payload):
            frame = msgpack.packb({"type": kind, "payload": payload, "seq": self.sent, "timestamp": 0.0, "lane": 0})
            self.sent += 1
            self.wfile.write(struct.pack(">I", len(frame)) + frame)

    class Listener(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Listener(("127.0.0.1", port), Connection) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"manifold://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            for peer in peers:
                with suppress(OSError):
                    peer.shutdown(socket.SHUT_RDWR)
