"""A stand-in for each GR00T server, strict about what the real one is strict about.

Its arrays go through `np.save` and the `msgpack-numpy` package, as theirs do.
"""

import io
import json
import threading
from contextlib import contextmanager

import msgpack
import msgpack_numpy
import numpy as np
import zmq

CAMERAS = ["robot0_agentview_left", "robot0_agentview_right", "robot0_eye_in_hand"]
STATE = [
    "gripper_qpos",
    "base_position",
    "base_rotation",
    "end_effector_position_relative",
    "end_effector_rotation_relative",
]
# Each part holds its places in RoboCasa's action. The server lists them in another order, as NVIDIA's does.
ACTIONS = {
    "gripper_close": [6],
    "end_effector_position": [0, 1, 2],
    "end_effector_rotation": [3, 4, 5],
    "base_motion": [7, 8, 9, 10],
    "control_mode": [11],
}


class Gr00tServer:
    def __init__(self, version, *, flat=False, token=None, horizon=16, video_steps=(0,), state_steps=(0,), **keys):
        self.version, self.token, self.horizon = version, token, horizon
        self.flat = flat or version == "1.5"
        self.keys = {"video": CAMERAS, "state": STATE, "action": ACTIONS, "language": ["annotation.human.task"]} | keys
        self.steps = {
            "video": list(video_steps),
            "state": list(state_steps),
            "action": list(range(horizon)),
            "language": [0],
        }
        self.queries, self.resets = [], 0

    def __call__(self, message):
        try:
            request = self.unpack(message)
            if request.get("api_token") != self.token:
                return self.pack({"error": "Unauthorized: Invalid API token"})
            data, endpoint = request.get("data", {}), request["endpoint"]
            if self.version == "1.5":
                return self.pack(
                    self.act(data) if endpoint == "get_action" else {"get_modality_config": self.config()}[endpoint]
                )
            return self.pack(getattr(self, endpoint)(**data))
        except Exception as error:
            return self.pack({"error": repr(error)})

    def get_modality_config(self):
        return self.config()

    def reset(self, options):
        self.resets += 1
        return {}

    def get_action(self, observation, options):
        return self.act(observation), {}

    def config(self):
        marker = "__ModalityConfig__" if self.version == "1.7" else "__ModalityConfig_class__"
        config = {}
        for kind, keys in self.keys.items():
            prefix = f"{kind}." if self.version == "1.5" and kind != "language" else ""
            fields = {"delta_indices": self.steps[kind], "modality_keys": [prefix + key for key in keys]}
            config[kind] = {marker: True, "as_json": json.dumps(fields) if self.version == "1.5" else fields}
        return config

    def act(self, observation):
        seen = {"sent": set(observation)}
        for kind, dtype, rank in ("video", np.uint8, 5), ("state", np.float32, 3):
            for key in self.keys[kind]:
                array = seen[key] = observation[f"{kind}.{key}"] if self.flat else observation[kind][key]
                assert (array.dtype, array.ndim, array.shape[:2]) == (dtype, rank, (1, len(self.steps[kind])))
        (key,) = self.keys["language"]
        (seen["instruction"],) = observation[key] if self.flat else observation["language"][key][0]
        self.queries.append(seen)
        return {
            "action." * self.flat + key: np.tile(np.float32(places), (1, self.horizon, 1))
            for key, places in self.keys["action"].items()
        }

    def pack(self, value):
        def as_npy(array):
            np.save(file := io.BytesIO(), array)
            return {"__ndarray_class__": True, "as_npy": file.getvalue()}

        return msgpack.packb(value, default=msgpack_numpy.encode if self.version == "1.7" else as_npy)

    def unpack(self, message):
        def from_npy(fields):
            return np.load(io.BytesIO(fields["as_npy"])) if "__ndarray_class__" in fields else fields

        return msgpack.unpackb(message, object_hook=msgpack_numpy.decode if self.version == "1.7" else from_npy)


class RldxServer(Gr00tServer):
    """RLDX-1's, which keeps a memory for each session. Here that is a count of its queries."""

    def __init__(self):
        super().__init__("1.6", flat=True, video_steps=(-6, -4, -2, 0))
        self.memories = {}

    def reset(self, options):
        for session in (options or {}).get("session_ids", list(self.memories)):
            self.memories.pop(session, None)
        return {"cleared_sessions": []}

    def get_action(self, observation, options):
        (session,), (is_first,) = options["session_ids"], options["reset_memory"]
        self.memories[session] = 1 if is_first else self.memories.get(session, 0) + 1
        return self.act(observation), {}


@contextmanager
def zeromq_server(answer, port="*"):
    """Yields a `gr00t://` address. If `answer` returns None, the server dies without replying."""
    context = zmq.Context()
    socket = context.socket(zmq.REP)
    socket.bind(f"tcp://127.0.0.1:{port}")
    address = socket.last_endpoint.decode().replace("tcp", "gr00t")

    def run():
        try:
            while (reply := answer(socket.recv())) is not None:
                socket.send(reply)
        except zmq.ContextTerminated:
            pass
        finally:
            socket.close(linger=0)

    threading.Thread(target=run, daemon=True).start()
    try:
        yield address
    finally:
        context.term()
