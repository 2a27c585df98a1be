"""The object that the parent's `ChildProcess` calls."""

from __future__ import annotations

import functools
from typing import Any

from trivet.robocasa365.official.child.inspection import inspect_install


class Requests:
    """`inspect`, and the public methods of a `RobocasaSession`."""

    inspect = staticmethod(inspect_install)

    def __getattr__(self, name: str) -> Any:
        return getattr(_session(), name)


@functools.cache
def _session() -> Any:
    # Importing RoboCasa fails in a broken install, which `inspect` must be able to describe.
    from trivet.robocasa365.official.child.session import RobocasaSession

    return RobocasaSession()
