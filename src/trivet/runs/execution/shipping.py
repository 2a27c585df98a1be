"""Takes a policy's small files to a machine that may not have them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trivet.policies.checkpoints import paths_named_by
from trivet.policies.redaction import concealed
from trivet.runs.planning.options import RunOptions
from trivet.runs.storage.records import Manifest

LARGEST_BYTES = 16 * 2**20
"""For all the files together. A larger checkpoint must be on each machine already, under the same name."""


@dataclass(frozen=True)
class Shipment:
    options: RunOptions
    working_folder: str
    files: dict[str, bytes]
    """By the name that the options give them."""

    def is_already_here(self) -> bool:
        """As on a shared file system, where the policy can then find its neighbours too."""
        folder = Path(self.working_folder)
        paths = {folder / Path(name).expanduser(): data for name, data in self.files.items()}
        return folder.is_dir() and all(path.is_file() and path.read_bytes() == data for path, data in paths.items())

    def unpack(self, folder: Path) -> RunOptions:
        """Write the files, and return options that name them for a process that works in `folder`."""
        places = {name: _place(name) for name in self.files}
        for name, data in self.files.items():
            (folder / places[name]).parent.mkdir(parents=True, exist_ok=True)
            (folder / places[name]).write_bytes(data)
        moved = {"policy_args": _renamed(self.options.policy_args, places)}
        for option in ("policy", "signature"):
            if (file := _python_file(reference := getattr(self.options, option))) in places:
                moved[option] = places[file] + reference.removeprefix(file)
        return self.options.model_copy(update=moved)

    def restore_names(self, manifest: Manifest) -> Manifest:
        """The manifest of an unpacked shipment, with the names that the user gave."""
        policy = manifest.policy
        if policy.served:
            return manifest
        names = {_place(name): name for name in self.files}
        files = {names.get(place, place): sha256 for place, sha256 in policy.files.items()}
        archived = tuple(names.get(place, place) for place in policy.archived)
        arguments = concealed(self.options.policy_args)
        given = {"name": self.options.policy, "arguments": arguments, "files": files, "archived": archived}
        return manifest.model_copy(update={"policy": policy.model_copy(update=given)})


def pack(options: RunOptions) -> Shipment:
    """The policy's file, its signature's, and those that its arguments name, as far as they fit."""
    code = [_python_file(options.policy), _python_file(options.signature)]
    files, room = {}, LARGEST_BYTES
    for name in [*filter(None, code), *paths_named_by(options.policy_args)]:
        path = Path(name).expanduser()
        if path.is_file() and path.stat().st_size <= room:
            files[name] = path.read_bytes()
            room -= len(files[name])
    return Shipment(options, str(Path.cwd()), files)


def _python_file(reference: object) -> str:
    location = reference.rpartition(":")[0] if isinstance(reference, str) else ""
    return location if location.endswith(".py") else ""


def _place(name: str) -> str:
    """The same name where that stays within the folder."""
    path = Path(name)
    inside = [part for part in path.parts if part not in (path.anchor, "..", "~")]
    return name if len(inside) == len(path.parts) else str(Path(*inside))


def _renamed(value: Any, places: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, places) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, places) for item in value]
    return places.get(value, value) if isinstance(value, str) else value
