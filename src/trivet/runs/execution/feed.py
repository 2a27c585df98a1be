"""Tells a live view what each episode has done so far. It sends only actions and replies, and never waits."""

from __future__ import annotations

import contextlib
import io
import secrets
import time

from trivet.processes import framing
from trivet.runs.rollout.episode import Rollout

_EVERY_SECONDS = 0.1
_MOST_WAITING = 200
_LINGER_MS = 50


class Feed:
    """Of one episode at a time."""

    def __init__(self, port: int) -> None:
        import zmq

        self._at_once, self._would_wait = zmq.NOBLOCK, zmq.Again
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PUSH)
        self._socket.setsockopt(zmq.SNDHWM, _MOST_WAITING)
        self._socket.setsockopt(zmq.LINGER, _LINGER_MS)
        self._socket.connect(f"tcp://127.0.0.1:{port}")
        self._name = secrets.token_hex(8)

    def follow(self, rollout: Rollout) -> None:
        self._rollout, self._steps_sent, self._sent_at = rollout, 0, 0.0
        rollout.after_step = self._now_and_then

    def send(self) -> None:
        """What has happened since the last message that could be sent."""
        rollout, first, message = self._rollout, self._steps_sent, io.BytesIO()
        actions, queries, self._sent_at = rollout.actions[first:], rollout.queries, time.monotonic()
        chunks = {step: queries.chunks.get(step) for step in range(first, len(rollout.actions))}
        fields = {
            "sender": self._name,
            "task": rollout.episode.task,
            "index": rollout.episode.index,
            "first_step": first,
            "actions": [[each.values.tolist(), each.kind] for each in actions],
            "replies": [chunk and (chunk.raw if chunk.adapted is None else chunk.adapted) for chunk in chunks.values()],
            "ending": rollout.verdict and (rollout.verdict.reason or rollout.verdict.outcome.value),
        }
        framing.send(message, fields)
        with contextlib.suppress(self._would_wait):
            self._socket.send(message.getvalue(), self._at_once)
            self._steps_sent = len(rollout.actions)

    def close(self) -> None:
        self._socket.close()

    def _now_and_then(self) -> None:
        if self._rollout.verdict is None and time.monotonic() - self._sent_at > _EVERY_SECONDS:
            self.send()
