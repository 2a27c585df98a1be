"""Which files a policy's arguments name, and which of those can be a part of the policy."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

MAX_FILES_IN_A_FOLDER = 10_000
"""More than any checkpoint has."""

_WEIGHTS = re.compile(r"\.(pt|pth|ckpt|safetensors|bin|npy|npz|pkl|onnx|gguf|h5|pb|engine|tflite|msgpack|jit)$", re.I)
_LOGS = re.compile(r"\.(log|out|err|mp4|gif|lock|tmp)$|^events\.out\.tfevents", re.I)
_OUTPUT_ARGUMENT = re.compile(
    r"(^|_)(log|logs|logdir|logfile|out|outdir|outputs?|trace|debug|dump|videos?|tmp)(_(dir|folder|path|file|to))?$",
    re.I,
)
_STEPS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?:step|iter|iteration|update)s?[-_=]?(\d{1,12})(k?)",
        r"(?:checkpoint|ckpt|epoch)[-_=]?(\d{1,12})(k?)",
        r"(?:^|[-_])(\d{1,12})(k?)$",
    )
]
_CACHE_FOLDER = re.compile(r"^\.|^__pycache__$|^torchinductor_|\.(egg|dist)-info$")


def paths_named_by(value: Any) -> Iterator[str]:
    """The existing files and folders that a policy's arguments name, at any depth of lists and mappings."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from paths_named_by(item)
    elif isinstance(value, str | Path):
        path = os.path.expanduser(value)  # noqa: PTH111 (any text may arrive here, and Path raises on some)
        if os.path.exists(path):  # noqa: PTH110
            yield path


def inputs_named_by(arguments: Mapping[str, Any]) -> list[str]:
    """As `paths_named_by`, without the places that a policy is told to write to, such as a `log_dir`."""
    inputs = {
        name: value for name, value in arguments.items() if not _OUTPUT_ARGUMENT.search(name) or _holds_weights(value)
    }
    return [name for name in paths_named_by(inputs) if not (_LOGS.search(Path(name).name) and Path(name).is_file())]


def training_step(path: str) -> int | None:
    """As a checkpoint's name gives it: `step_500.pt`, `epoch=3-step=500.ckpt`, `010000/pretrained_model`, `run_20k`."""
    for part in reversed(re.split(r"[\\/]+", path.rstrip("\\/"))[-2:]):
        for pattern in _STEPS:
            if found := pattern.search(_WEIGHTS.sub("", part)):
                return int(found[1]) * (1000 if found[2] else 1)
    return None


def is_weights(path: Path) -> bool:
    return bool(_WEIGHTS.search(path.name))


def is_cached(path: Path, homes: Collection[Path]) -> bool:
    """Whether the file is hidden, or lies in a cache or a hidden folder. The folders above any of `homes` may be."""
    above = max((len(home.parts) for home in homes if path.is_relative_to(home)), default=0)
    return any(map(_CACHE_FOLDER.search, path.parts[above:]))


def checkpoint_files(folder: Path) -> list[Path] | None:
    """In order, or None for a folder that is no checkpoint: one that holds the working folder, or a data set."""
    if Path.cwd().is_relative_to(folder.resolve()):
        return None
    files = sorted(islice(_lasting_files(folder), MAX_FILES_IN_A_FOLDER + 1))
    return files if len(files) <= MAX_FILES_IN_A_FOLDER else None


def weights_directly_in(folder: Path) -> list[Path]:
    """None at all if there are so many that they are a data set's samples."""
    files = list(islice(filter(is_weights, folder.glob("[!.]*")), MAX_FILES_IN_A_FOLDER + 1))
    return sorted(filter(Path.is_file, files)) if len(files) <= MAX_FILES_IN_A_FOLDER else []


def _holds_weights(value: Any) -> bool:
    """A trainer's `output_dir` is where its checkpoint lies."""
    found = (file for name in paths_named_by(value) for file in [Path(name), *weights_directly_in(Path(name))])
    return any(is_weights(file) and file.suffix not in (".npy", ".npz", ".pkl") for file in found)


def _lasting_files(folder: Path) -> Iterator[Path]:
    """Follows links, and leaves out the caches, logs and runs that come and go beside a checkpoint."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        is_a_run = {"manifest.json", "source.zip"} <= set(names) or {"study.json", "report.html"} <= set(names)
        if real in visited or is_a_run or "pyvenv.cfg" in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _CACHE_FOLDER.search(name))
        lasting = (Path(parent, name) for name in names if not name.startswith(".") and not _LOGS.search(name))
        yield from filter(Path.is_file, lasting)
