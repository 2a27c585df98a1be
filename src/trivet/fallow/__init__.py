"""Fallow: five physically audited kitchen tasks for one fixed Panda."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trivet.fallow.session import Session

__all__ = ["Session"]


def __getattr__(name: str) -> Any:
    # Listing the benchmarks imports this package, and must not wait for MuJoCo.
    if name == "Session":
        from trivet.fallow.session import Session

        return Session
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
