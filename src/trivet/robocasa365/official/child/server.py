"""Answers the parent's requests, one at a time."""

from __future__ import annotations

import functools
import socket
import traceback
from typing import Any

from trivet.robocasa365.official.child import wire
from trivet.robocasa365.official.child.inspection import inspect_install


def serve(channel: socket.socket) -> None:
    while True:
        name, arguments = wire.receive(channel)
        try:
            handler = inspect_install if name == "inspect" else getattr(_session(), name)
            reply = {"result": handler(**arguments)}
        except Exception:
            reply = {"error": traceback.format_exc(limit=-8)}
        wire.send(channel, reply)


@functools.cache
def _session() -> Any:
    # Importing RoboCasa fails in a broken install, which `inspect` must be able to describe.
    from trivet.robocasa365.official.child.session import RobocasaSession

    return RobocasaSession()
