"""Ends a command that plays episodes cleanly, when the user or a job scheduler stops it."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator

import typer

from trivet.cli.output import say


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    # A job scheduler's time limit arrives as SIGTERM, and deserves the same clean stop as Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        say(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), file=sys.stderr)
        raise typer.Exit(1) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
