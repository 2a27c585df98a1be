"""Reads `--instructions`: a user's own templates for what the policy is told, by task."""

from __future__ import annotations

import os
import re
import string
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from trivet.contract.benchmark import Simulator
from trivet.contract.errors import UsageError, unknown_name
from trivet.contract.record_files import RecordForm, read_records
from trivet.contract.text import printable

LONGEST_TEMPLATE = 1000
_FORM = RecordForm(
    fields=("task", "template"),
    other_names={"taskname": "task"}
    | dict.fromkeys(("templates", "instruction", "instructions", "prompt"), "template"),
)


def read_instructions(given: Any, simulator: Simulator) -> dict[str, tuple[str, ...]]:
    """From a file, or from a dict of templates or lists of them. What it returns is safe for `str.format`."""
    slots: Mapping[str, Collection[str]] | None = getattr(simulator, "instruction_slots", None)
    if slots is None:
        raise UsageError(
            f"The {simulator.name} simulator of this benchmark gives its own instructions. Leave out --instructions."
        )
    tasks, found = {_plain(task): task for task in slots}, dict[str, list[str]]()
    for place, name, templates in _entries(given):
        try:
            if not isinstance(name, str) or _plain(name) not in tasks:
                raise unknown_name("task", str(name or ""), slots)
            task = tasks[_plain(name)]
            for template in templates if isinstance(templates, list | tuple) and templates else [templates]:
                found.setdefault(task, []).append(_checked(template, task, slots[task]))
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
    # In any order, the same templates make the same run.
    return {task: tuple(sorted(set(templates))) for task, templates in sorted(found.items())}


def _entries(given: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(given, Mapping):
        yield from (("instructions", task, templates) for task, templates in given.items())
    elif isinstance(given, str | os.PathLike):
        for record in read_records(Path(given).expanduser(), _FORM).records:
            if record.problem:
                raise UsageError(f"{given}, {record.place}: {record.problem}.")
            yield f"{given}, {record.place}", record.fields.get("task"), record.fields.get("template")
    else:
        raise UsageError("instructions must be the name of a file, or a dict of templates by task.")


def _checked(template: Any, task: str, slots: Collection[str]) -> str:
    if not isinstance(template, str) or not template.strip():
        raise UsageError(f"The template of {task} is empty, or is not text. Write one, or leave the task out.")
    if len(template) > LONGEST_TEMPLATE:
        raise UsageError(f"The template of {task} is over the limit of {LONGEST_TEMPLATE} characters. Shorten it.")
    template = " ".join(template.split())
    if printable(template) != template:
        raise UsageError(f"The template of {task} holds a control character. Remove it: {printable(template)}")
    try:
        pieces = list(string.Formatter().parse(template))
    except ValueError:
        raise UsageError(
            f"A brace has no partner in {template!r}. Close it, or double it to keep it as text."
        ) from None
    tidied = ""
    for text, slot, form, conversion in pieces:
        tidied += text.replace("{", "{{").replace("}", "}}")
        if slot is not None:
            if form or conversion or _plain(slot) not in slots:
                known = ", ".join(f"{{{name}}}" for name in slots) or "none"
                written = slot + f"!{conversion}" * bool(conversion) + f":{form}" * bool(form)
                raise UsageError(f"{task} has no slot {{{written}}}. Its slots: {known}.")
            tidied += f"{{{_plain(slot)}}}"
    return tidied


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
