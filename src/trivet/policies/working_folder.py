"""Lets a policy call `os.chdir` without moving the run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class WorkingFolder:
    """A policy's own, so that its `os.chdir` holds for its later calls and moves nothing of Trivet's."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or Path.cwd()

    @contextmanager
    def entered(self) -> Iterator[None]:
        ours = Path.cwd()
        if self.path != ours:
            os.chdir(self.path)
        try:
            yield
        finally:
            self.path = Path.cwd()
            if self.path != ours:
                os.chdir(ours)
