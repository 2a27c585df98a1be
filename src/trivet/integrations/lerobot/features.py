"""What each column of the dataset holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from trivet.contract.environment import EventKind, Stage
from trivet.contract.signature import PolicySignature
from trivet.contract.value_names import action_names, value_names
from trivet.policies.lerobot.form import ACTION, IMAGES, STATE, state_columns
from trivet.runs.storage.records import Episode

SUBTASK = "subtask"
SCALARS = {
    "next.reward": "float32",
    "next.done": "bool",
    "intervention": "bool",
    "timestamp": "float32",
    "frame_index": "int64",
    "episode_index": "int64",
    "index": "int64",
    "task_index": "int64",
}


def features(signature: PolicySignature, fps: int) -> dict[str, dict[str, Any]]:
    """As `meta/info.json` lists them. The signature is in the form of a dataset."""
    declared = signature.proprioception.declared()
    state = [
        f"{column[0]}.{value_names(declared[column[0]])[column[1]]}" if column else f"padding{number}"
        for number, column in enumerate(state_columns(signature))
    ]
    found: dict[str, dict[str, Any]] = {
        key: {"dtype": "float32", "shape": [len(names)], "names": names}
        for key, names in [(STATE, state), (ACTION, action_names(signature.action_space))]
        if names
    }
    for camera in signature.cameras:
        height, width = camera.height_and_width
        video = {"height": height, "width": width, "channels": 3, "codec": "h264", "pix_fmt": "yuv420p", "fps": fps}
        info = {f"video.{name}": value for name, value in video.items()}
        found[IMAGES + camera.name] = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": info | {"has_audio": False, "is_depth_map": False},
        }
    others = SCALARS | {SUBTASK: "string"}
    return found | {key: {"dtype": dtype, "shape": [1], "names": None} for key, dtype in others.items()}


def subtasks(episode: Episode, stages: Sequence[Stage]) -> list[str]:
    """For each frame, the first stage that is still to be completed. The last one holds to the end."""
    completed = {event.subject: event.step for event in reversed(episode.events) if event.kind is EventKind.STAGE}
    names = [stage.name for stage in stages] or [episode.task]
    return [
        next((name for name in names if completed.get(name, episode.steps) > frame), names[-1])
        for frame in range(episode.first_own_step, episode.steps)
    ]
