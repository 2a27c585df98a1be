"""A stand-in for openpi's server, with a codec written apart from the client's."""

import msgpack
import numpy as np

CHUNK = np.arange(600.0).reshape(50, 12)


def read_array(fields):
    if b"__ndarray__" not in fields:
        return fields
    return np.ndarray(fields[b"shape"], fields[b"dtype"], fields[b"data"])


class OpenPiServer:
    def __init__(self, metadata=None, failures=0, chunk=CHUNK):
        self.chunk = chunk
        self.metadata, self.failures, self.queries = metadata or {}, failures, []

    def __call__(self, connection):
        self.headers = connection.request.headers
        connection.send(msgpack.packb(self.metadata))
        for message in connection:
            self.queries.append(msgpack.unpackb(message, object_hook=read_array))
            if len(self.queries) <= self.failures:
                connection.send("Traceback (most recent call last):\nKeyError: 'observation/depth'\n")
                connection.close(1011)
                return
            actions = {b"__ndarray__": True, b"data": self.chunk.tobytes(), b"dtype": "<f8", b"shape": self.chunk.shape}
            timing = {"infer_ms": {b"__npgeneric__": True, b"data": 1.5, b"dtype": "<f4"}}
            connection.send(msgpack.packb({"actions": actions, "policy_timing": timing}))
