"""Bounds the wait for a policy that runs in Trivet's own process."""

from __future__ import annotations

import contextvars
import ctypes
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent import futures
from types import FrameType
from typing import Any

from trivet.contract.errors import TrivetError
from trivet.policies.torch_models import settings_of_this_thread

Deadline = Callable[[float, Callable[[], Any]], Any]
"""Makes a call, and ends it one way or another after so many seconds."""

LOADING_SECONDS = 3600.0
"""The longest that a policy may take to load, unless `--policy-timeout` is longer still."""


class PolicyTimeoutError(TrivetError):
    """A policy in Trivet's process did not answer. The episode has no outcome."""

    @classmethod
    def after(cls, seconds: float, stack: list[str] | None = None) -> PolicyTimeoutError:
        error = cls(
            f"The policy gave no answer within {seconds:g} s. If it is slow, not stuck, raise --policy-timeout."
        )
        if stack:
            error.add_note("".join(["The policy was here:\n", *stack]))
        return error


class _Overdue(BaseException):
    """Not an `Exception`, so that a policy's own `except Exception` cannot swallow it."""


def call_within(seconds: float, call: Callable[[], Any]) -> Any:
    """The `Deadline` for a user's own process, which must outlive it."""
    if threading.current_thread() is threading.main_thread() and hasattr(signal, "setitimer"):
        return _call_with_alarm(seconds, call)
    return _call_in_another_thread(seconds, call)


def _call_with_alarm(seconds: float, call: Callable[[], Any]) -> Any:
    def interrupt(number: int, frame: FrameType | None) -> None:
        raise _Overdue

    start = time.monotonic()
    previous_handler = signal.signal(signal.SIGALRM, interrupt)
    due, interval = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return call()
    except _Overdue as overdue:
        raise PolicyTimeoutError.after(seconds, traceback.format_tb(overdue.__traceback__)[1:-1]) from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
        if due:  # The caller's own alarm rings when it would have, or now.
            signal.setitimer(signal.ITIMER_REAL, max(due - (time.monotonic() - start), 1e-6), interval)


def _call_in_another_thread(seconds: float, call: Callable[[], Any]) -> Any:
    """Signals reach only the main thread, so any other can stop waiting only if it is not the one that calls."""
    result: futures.Future[Any] = futures.Future()
    torch_settings = settings_of_this_thread()

    def work() -> None:
        try:
            with torch_settings():
                result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), name="trivet-policy", daemon=True)
    thread.start()
    if futures.wait([result], seconds).done:
        return result.result()
    frame = sys._current_frames().get(thread.ident or 0)
    stack = traceback.format_stack(frame) if frame else None
    # Ends the call as soon as it next runs Python code.
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Overdue))
    raise PolicyTimeoutError.after(seconds, stack)
