"""What a report may show of a run. It is made to be sent on, so it holds no secret and no path of its author's."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from trivet.contract.text import printable_line
from trivet.policies.redaction import CONCEALED, Secrets, concealed
from trivet.runs.storage.records import Manifest, PolicyRecord

_ROOT = r"(?:file://)?(?:~[\w.-]*|\.\.|[A-Za-z]:)?[\\/]"
_WHOLE_PATH = re.compile(rf"{_ROOT}.*", re.DOTALL)
_PATH_IN_TEXT = re.compile(
    rf"""(?<=['"]){_ROOT}[^'"\n]{{1,4096}}(?=['"])|(?<![\w./\\~<>…-])(?!(?<=:)//){_ROOT}(?=[\w.])[^\s'",;:()\[\]]+"""
)
_MOST_FOLDERS_IN_A_LINK = 2


class PublicView:
    """Rewrites text that comes from one run."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest, self._secrets = manifest, Secrets(manifest.policy.arguments)
        # A path with spaces can be told from the words around it only if the run names it.
        self._paths = sorted(
            (name for name in manifest.policy.files if " " in name and _WHOLE_PATH.fullmatch(name)), key=len
        )

    def text(self, text: str) -> str:
        """One line, with each path cut to its last part."""
        text = CONCEALED.sub("<secret>", self._secrets.removed_from(text))
        if _WHOLE_PATH.fullmatch(text):
            return printable_line(_last_part(text))
        for path in reversed(self._paths):
            text = text.replace(path, _last_part(path))
        return printable_line(_PATH_IN_TEXT.sub(lambda found: _last_part(found[0]), text))

    def data(self, value: Any) -> Any:
        """The same for every text in JSON data."""
        if isinstance(value, Mapping):
            found: dict[str, Any] = {}
            for key, item in value.items():
                name = self.text(key)
                while name in found:  # Two paths may end alike.
                    name += "'"
                found[name] = self.data(item)
            return found
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    @functools.cached_property
    def manifest(self) -> Manifest:
        fields = self._manifest.model_dump(mode="json")
        # A run of the first release recorded its secrets.
        fields["policy"]["arguments"] = concealed(fields["policy"]["arguments"])
        return self._manifest.model_copy(
            update={
                "policy": PolicyRecord(**{name: self.data(value) for name, value in fields["policy"].items()}),
                **{
                    name: self.data(fields[name])
                    for name in ("assets", "simulator_settings", "simulator_details", "machine", "instructions")
                },
                **{name: tuple(self.data(fields[name])) for name in ("limits", "adapters")},
            }
        )


def without_paths(values: Mapping[str, Any]) -> dict[str, Any]:
    """For a study's own values, whose secrets were concealed before they were recorded."""

    def public(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        scheme, mark, place = CONCEALED.sub("<secret>", value).rpartition("://")
        return scheme + mark + (_last_part(place) if _WHOLE_PATH.fullmatch(place) else place)

    return {name: public(value) for name, value in values.items()}


def link_to(run: Path, page: Path) -> Path | None:
    """The way from a page to a run's folder, unless spelling it out would give away where the run lies."""
    run, folder = run.resolve(), page.resolve().parent
    way = Path(os.path.relpath(run, folder))
    named = [part for part in way.parts[:-1] if part != ".."]
    shared = Path(os.path.commonpath([run, folder]))
    enters_home = run.is_relative_to(Path.home()) and not shared.is_relative_to(Path.home())
    return None if len(named) > _MOST_FOLDERS_IN_A_LINK or enters_home or shared == shared.parent else way


def _last_part(path: str) -> str:
    parts = re.split(r"[\\/]+", path.rstrip("\\/"))
    return f"…/{parts[-1]}" if len(parts) > 1 else path
