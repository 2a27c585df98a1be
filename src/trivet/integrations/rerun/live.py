"""The process behind `--watch`. It plays one of the run's episodes again, from the actions that the workers send.

So a run does no drawing or logging for the view, and nothing here can hold it up.
"""

from __future__ import annotations

import contextlib
import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import zmq

from trivet.contract.errors import TrivetError
from trivet.contract.values import Action
from trivet.integrations.rerun.recording import EpisodeRecording, new_stream
from trivet.integrations.rerun.viewer import LOOPBACK
from trivet.processes import framing
from trivet.runs.planning.plan import plan_of_run
from trivet.runs.replay.reenactment import PlayedStep, Reenactment, signature_to_follow
from trivet.runs.storage.folder import RunFolder

_CATCH_UP_STEPS = 20
_LAST_SECONDS = 60.0
"""How long it may outlive the run, to finish the episode that it is showing."""


@dataclass
class LiveEpisode:
    task: str
    index: int
    steps: list[PlayedStep] = field(default_factory=list)
    ending: str | None = None
    is_shown: bool = False


class Inbox:
    """Holds the episode that each sender is playing, and the one that began last."""

    def __init__(self) -> None:
        self._by_sender: dict[str, LiveEpisode] = {}
        self.newest: LiveEpisode | None = None
        self.run_is_over = threading.Event()

    def take(self, message: dict[str, Any]) -> None:
        episode, first = self._by_sender.get(message["sender"]), message["first_step"]
        if first == 0:
            if episode:
                episode.ending = episode.ending or "interrupted"
            episode = self._by_sender[message["sender"]] = self.newest = LiveEpisode(message["task"], message["index"])
        if episode and first == len(episode.steps):
            episode.steps += [
                PlayedStep(Action(np.array(values), kind), chunk is not None, chunk)
                for (values, kind), chunk in zip(message["actions"], message["replies"], strict=True)
            ]
            episode.ending = message["ending"]

    def listen(self, socket: zmq.Socket[bytes]) -> None:
        while True:
            with contextlib.suppress(framing.GarbledMessageError, EOFError, LookupError, TypeError, ValueError):
                self.take(framing.receive(io.BytesIO(socket.recv())))

    def episodes(self) -> Iterator[LiveEpisode]:
        """Each is the newest when the one before has been shown. After the run, there is at most one more."""
        is_the_last = False
        while not is_the_last:
            is_the_last = self.run_is_over.wait(0.05)
            if (episode := self.newest) and not episode.is_shown:
                episode.is_shown = True
                yield episode

    def steps(self, episode: LiveEpisode, step_seconds: float) -> Iterator[PlayedStep]:
        """No faster than life, while the run needs the processor."""
        shown, due = 0, time.monotonic()
        while True:
            is_over = self.run_is_over.wait(max(due - time.monotonic(), 0)) or episode.ending
            due = time.monotonic() + step_seconds
            if shown < len(episode.steps):
                yield episode.steps[shown]
                shown += 1
            elif is_over:
                return


def show(inbox: Inbox, setup: dict[str, Any]) -> None:
    relay = new_stream()
    if setup["is_headless"]:
        relay.serve_relay(bind_ip=LOOPBACK, grpc_port=setup["viewer_port"])
    with contextlib.ExitStack() as opened:
        task = None
        for episode in inbox.episodes():
            manifest = RunFolder(setup["run"]).manifest  # It is written before the first episode.
            plan = plan_of_run(manifest, **setup["settings"])
            if episode.task != task:
                opened.close()
                environment, task = opened.enter_context(contextlib.closing(plan.open(episode.task))), episode.task
            reenactment = Reenactment(plan, manifest, signature_to_follow(manifest, setup["signature"]), environment)
            reenactment.begin(plan.episode(task, manifest.origin.scene_index if manifest.origin else episode.index))
            stream = new_stream()
            stream.connect_grpc(f"rerun+http://{LOOPBACK}:{setup['viewer_port']}/relay")
            recording = EpisodeRecording(stream, reenactment, f"{task} {episode.index}", manifest.policy_label)
            for number, step in enumerate(inbox.steps(episode, manifest.step_seconds)):
                recording.add(step)
                if number % _CATCH_UP_STEPS == 0:
                    recording.catch_up()
            recording.catch_up(episode.ending or "interrupted")
            stream.flush()
            stream.disconnect()


def _wait_for_the_run(inbox: Inbox) -> None:
    """Standard input closes however the run ends."""
    os.read(0, 1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Or whatever reads the run's output would wait for this process.
    time.sleep(0.5)  # For the workers' last messages.
    inbox.run_is_over.set()
    time.sleep(_LAST_SECONDS)
    os._exit(0)


def main() -> None:
    inbox, setup = Inbox(), framing.receive(sys.stdin.buffer)
    socket = zmq.Context().socket(zmq.PULL)
    socket.bind(f"tcp://{LOOPBACK}:{setup['feed_port']}")
    threading.Thread(target=inbox.listen, args=[socket], daemon=True).start()
    threading.Thread(target=_wait_for_the_run, args=[inbox], daemon=True).start()
    try:
        show(inbox, setup)
    except (TrivetError, RuntimeError) as error:  # Rerun raises the second once its viewer has been closed.
        print(f"The live view has stopped, and the run goes on. {error}", file=sys.stderr, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
