"""Starts Rerun's viewer. This module does not import Rerun."""

from __future__ import annotations

import importlib.util
import os
import socket
import sys

from trivet.contract.errors import missing_extra

LOOPBACK = "127.0.0.1"


def require_rerun(feature: str) -> None:
    if importlib.util.find_spec("rerun_cli") is None:
        raise missing_extra(feature, "rerun")


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def free_port() -> int:
    """Never Rerun's usual one, where someone else on a shared machine may be listening."""
    with socket.create_server((LOOPBACK, 0)) as server:
        return int(server.getsockname()[1])


def viewer_command(port: int) -> list[str]:
    # -P keeps the working folder, which is the user's, off the path.
    return [sys.executable, "-P", "-m", "rerun_cli", "--bind", LOOPBACK, "--port", str(port), "--hide-welcome-screen"]


def viewer_environment() -> dict[str, str]:
    """The viewer sends its makers statistics of its use, unless it is told that it runs in CI."""
    return {**os.environ, "CI": "1"}
