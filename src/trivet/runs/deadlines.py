"""Bounds the wait for a policy that runs in Trivet's own process."""

from __future__ import annotations

import contextlib
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from trivet.contract.errors import TrivetError
from trivet.contract.signature import PolicySignature
from trivet.contract.values import Observation
from trivet.policies.policy import Policy, PolicyIdentity

Deadline = Callable[[float], contextlib.AbstractContextManager[None]]
"""Ends its block, one way or another, after so many seconds."""


class PolicyTimeoutError(TrivetError):
    """A policy in Trivet's process did not answer. The episode has no outcome."""

    @classmethod
    def after(cls, seconds: float) -> PolicyTimeoutError:
        return cls(f"The policy gave no answer within {seconds:g} s. If it is slow, not stuck, raise --policy-timeout.")


class _Overdue(BaseException):
    """Not an `Exception`, so that a policy's own `except Exception` cannot swallow it."""


@contextlib.contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Interrupts the block. Python delivers signals only to the main thread, so elsewhere this does nothing."""
    if threading.current_thread() is not threading.main_thread() or not hasattr(signal, "setitimer"):
        yield
        return

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise _Overdue

    previous_handler = signal.signal(signal.SIGALRM, interrupt)
    previous_timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except _Overdue as overdue:
        error = PolicyTimeoutError.after(seconds)
        error.add_note("".join(["The policy was here:\n", *traceback.format_tb(overdue.__traceback__)[2:-1]]))
        raise error from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, *previous_timer)
        signal.signal(signal.SIGALRM, previous_handler)


class PolicyWithDeadline:
    def __init__(self, policy: Policy, deadline: Deadline, seconds: float) -> None:
        self._policy, self._deadline, self._seconds = policy, deadline, seconds

    @property
    def signature(self) -> PolicySignature | None:
        return self._policy.signature

    @property
    def identity(self) -> PolicyIdentity:
        return self._policy.identity

    def reset(self, seed: int) -> None:
        with self._deadline(self._seconds):
            self._policy.reset(seed)

    def predict(self, observation: Observation) -> Any:
        with self._deadline(self._seconds):
            return self._policy.predict(observation)

    def close(self) -> None:
        self._policy.close()
