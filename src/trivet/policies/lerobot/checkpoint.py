"""Finds a LeRobot checkpoint, and reads what it says of itself without loading its weights."""

from __future__ import annotations

import importlib.util
import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.contract.errors import UsageError, install_command
from trivet.policies.lerobot.form import ACTION, IMAGES, STATE

SCHEME = "lerobot://"
REQUIREMENT = "lerobot>=0.7.1"
_WITHIN = (".", "pretrained_model", "last/pretrained_model", "checkpoints/last/pretrained_model")
"""Where the files lie under each of the folders that `lerobot-train` makes."""
_HUB_ID = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>.+))?")

Statistics = Mapping[str, NDArray[np.float64]]
"""Of one feature, by `mean`, `std`, `min` and so on."""


def names_a_checkpoint(reference: str) -> bool:
    # Any text may arrive here, and Path raises on some.
    return reference.startswith(SCHEME) or os.path.isdir(os.path.expanduser(reference))  # noqa: PTH111, PTH112


def find_checkpoint(reference: str) -> Path:
    """Its folder, after any download. Raises `UsageError`."""
    place = reference.removeprefix(SCHEME)
    given = Path(place).expanduser()
    hub_id = None if given.exists() else _HUB_ID.fullmatch(place)
    if hub_id is None:
        given = _folder_within(given)
    _require_lerobot()
    return _folder_within(_download(hub_id["name"], hub_id["revision"])) if hub_id else given


def _folder_within(given: Path) -> Path:
    for folder in (given / within for within in _WITHIN):
        if (folder / "config.json").is_file():
            return folder
    why = "it has no config.json" if given.is_dir() else f"there is no such folder in {Path.cwd()}"
    raise UsageError(
        f"{given} is not a LeRobot checkpoint: {why}. Give the pretrained_model folder that lerobot-train wrote, "
        f"a Hub id as {SCHEME}OWNER/NAME, or a factory of your own as path/file.py:make_policy."
    )


def _require_lerobot() -> None:
    if importlib.util.find_spec("lerobot"):
        return
    if sys.version_info < (3, 12):
        raise UsageError(
            "A LeRobot checkpoint needs the lerobot package, which needs Python 3.12 or later. Install Trivet in such "
            f"an environment, and run there: python -m pip install '{REQUIREMENT}'"
        )
    raise UsageError(f"A LeRobot checkpoint needs the lerobot package. Run: {install_command(REQUIREMENT)}")


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # Training may have pushed every checkpoint, with its optimiser's state, beside the final one.
        return Path(snapshot_download(name, revision=revision, ignore_patterns=["checkpoints/*"]))
    except Exception as error:  # The Hub's errors, and those of its HTTP library, have no base in common.
        raise UsageError(
            f"{name} is not a folder in {Path.cwd()}, and the Hugging Face Hub did not give it: "
            f"{str(error).strip().splitlines()[0]} Check the name, or log in with `hf auth login`."
        ) from None


@dataclass(frozen=True)
class Checkpoint:
    inputs: Mapping[str, tuple[int, ...]]
    """Shapes by feature. A fine-tuned model keeps those of its base, whatever the data had."""
    action_width: int
    statistics: Mapping[str, Statistics]
    """Of the data that it was trained on last, by feature."""
    renamed: Mapping[str, str]
    """From a dataset's name for a feature to the model's."""

    @classmethod
    def read(cls, folder: Path) -> Checkpoint:
        """Raises `UsageError`."""
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            config = json.loads((folder / "config.json").read_bytes())
            steps = _preprocessor_steps(folder)
            statistics: dict[str, dict[str, NDArray[np.float64]]] = defaultdict(dict)
            for step in steps:
                for key, values in load_file(folder / step["state_file"]).items() if "state_file" in step else ():
                    feature, _, kind = key.rpartition(".")
                    statistics[feature][kind] = values.double().numpy().ravel()
            return cls(
                {name: tuple(feature["shape"]) for name, feature in config["input_features"].items()},
                config["output_features"][ACTION]["shape"][0],
                dict(statistics),
                {old: new for step in steps for old, new in step.get("config", {}).get("rename_map", {}).items()},
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
            why = f"it has no {error}" if isinstance(error, KeyError) else error
            raise UsageError(
                f"Cannot read {folder} as a LeRobot checkpoint: {why}. Check that it is one, and was copied whole."
            ) from None

    @property
    def cameras(self) -> dict[str, tuple[int, ...]]:
        """Those that it was trained with. Its base may have had others, which it fills with blanks by itself."""
        listed: dict[str, tuple[int, ...]] = {
            name: shape
            for name, shape in self.inputs.items()
            if len(shape) == 3 and not name.startswith(f"{IMAGES}empty_camera_")
        }
        return {name: shape for name, shape in listed.items() if name in self.statistics} or listed

    @property
    def state_widths(self) -> tuple[int, ...]:
        """The widths that it may take, the likeliest first. Some models pad their statistics as they do the state."""
        listed = self.inputs[STATE][0] if STATE in self.inputs else 0
        trained = len(self.statistics.get(STATE, {}).get("mean", ())) if listed else 0
        return (trained, listed) if trained > listed else (trained or listed,)


def _preprocessor_steps(folder: Path) -> list[dict[str, Any]]:
    path = folder / "policy_preprocessor.json"
    return json.loads(path.read_bytes())["steps"] if path.exists() else []
