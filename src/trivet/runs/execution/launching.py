"""Starts a worker's interpreter. This imports little, so that one can be started before the rest of Trivet loads."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# The search path is not passed as PYTHONPATH, which would leak into the other interpreter that a simulator may start.
# At its usual threshold, the garbage collector would slow the imports.
_START = (
    "import gc, sys; gc.set_threshold(50_000); sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from trivet.runs.execution.worker import work; work()"
)
_spares: list[subprocess.Popen[bytes]] = []


def launch(folder: str | None = None) -> subprocess.Popen[bytes]:
    if _spares and folder is None:
        return _spares.pop()
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=folder,
        env=_ONE_THREAD | dict(os.environ),
        start_new_session=True,  # Ctrl-C is the parent's to handle, and the group takes any grandchildren along.
    )


@contextlib.contextmanager
def head_start() -> Iterator[None]:
    """Launches now the first worker that the block will ask for."""
    _spares.append(launch())
    try:
        yield
    finally:
        while _spares:
            with _spares.pop() as unused:
                unused.kill()
