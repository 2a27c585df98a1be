"""Plays a recorded episode again, to collect what a policy would have seen before each action."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from trivet.contract.environment import Environment
from trivet.contract.errors import TrivetError, UsageError
from trivet.contract.values import Action
from trivet.runs.folder import RunFolder
from trivet.runs.plan import plan_of_run
from trivet.runs.recording import recorded_actions
from trivet.runs.records import Episode
from trivet.workflows.lerobot.features import filmed_cameras, frame_rate

_SAMPLED_PIXELS = 2048


@dataclass(frozen=True)
class Source:
    run: Path
    task: str
    index: int


@dataclass(frozen=True)
class Demonstration:
    source: Source
    episode: Episode
    embodiment: str
    states: NDArray[np.float32]
    actions: NDArray[np.float32]
    videos: dict[str, bytes]
    """An MP4 by feature name."""
    pixels: dict[str, NDArray[np.uint8]]
    """A sample of each video's colours, for the dataset's statistics."""


class Replayer:
    """Keeps one environment open for as long as the episodes come from the same run and task."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._opened_for: tuple[Path, str] | None = None
        self._environment: Environment | None = None

    def __call__(self, source: Source) -> Demonstration:
        folder = RunFolder(source.run)
        plan = plan_of_run(folder.manifest, **self._options)
        if self._environment is None or self._opened_for != (source.run, source.task):
            self.close()
            self._environment, self._opened_for = plan.open(source.task), (source.run, source.task)
        environment, contract = self._environment, plan.benchmark.contract
        episode = folder.intact_episode(source.task, source.index)
        actions = recorded_actions(folder.series(source.task, source.index), contract)
        kinds = {action.kind for action in actions}
        if len(kinds) > 1:
            raise UsageError(f"{_name(source)} mixes kinds of action, and a LeRobot dataset can hold only one.")
        embodiment = next(each for each in contract.embodiments if kinds <= {each.name, None})

        cameras = filmed_cameras(contract)
        films = {key: _Film(*camera.height_and_width, frame_rate(contract)) for key, camera in cameras.items()}
        states = []
        environment.reset(episode.id)
        _require_same(source, "start", environment.evidence().start_hash, episode.start_hash)
        for action in actions:
            seen = environment.observe([camera.name for camera in cameras.values()])
            states.append(np.concatenate([seen.state[key] for key in embodiment.proprioception.declared()]))
            for key, camera in cameras.items():
                films[key].add(seen.sensors[camera.name] if camera.name in seen.sensors else camera.example())
            environment.step(Action(action.values.copy(), action.kind))
        _require_same(source, "end", environment.evidence().final_hash, episode.final_hash)
        return Demonstration(
            source,
            episode,
            embodiment.name,
            states=np.array(states, np.float32),
            actions=np.array([action.values for action in actions], np.float32),
            videos={key: film.finish() for key, film in films.items()},
            pixels={key: film.sample() for key, film in films.items()},
        )

    def close(self) -> None:
        if self._environment is not None:
            self._environment.close()
            self._environment = None


class _Film:
    def __init__(self, height: int, width: int, rate: int) -> None:
        self._file = io.BytesIO()
        self._container = av.open(self._file, "w", format="mp4")
        # Training reads frames at random, so every second one is a key frame, as in LeRobot's own datasets.
        options = {"g": "2", "bf": "0", "crf": "20", "preset": "veryfast", "threads": "1"}
        self._stream = self._container.add_stream("libx264", rate=rate, options=options)
        self._stream.height, self._stream.width, self._stream.pix_fmt = height, width, "yuv420p"
        self._pixels: list[NDArray[np.uint8]] = []

    def add(self, image: NDArray[np.uint8]) -> None:
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        # A prime stride and a moving offset spread the sample over the whole picture.
        self._pixels.append(image.reshape(-1, 3)[len(self._pixels) % 251 :: 251].copy())

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode())
        self._container.close()
        return self._file.getvalue()

    def sample(self) -> NDArray[np.uint8]:
        pixels = np.concatenate(self._pixels)
        return np.random.default_rng(0).choice(pixels, _SAMPLED_PIXELS)


def _require_same(source: Source, moment: str, replayed: str, recorded: str) -> None:
    if replayed != recorded:
        raise TrivetError(
            f"{_name(source)} does not {moment} here as it was recorded, so its images would not match its actions. "
            "Use the package versions in the run's manifest."
        )


def _name(source: Source) -> str:
    return f"Episode {source.index} of {source.task} in {source.run}"
