"""Keeps secrets out of everything that a run writes or a server sends.

A secret is known by its name, as in `api_key=...`, or by its form, as in `hf_...` or a password inside a URL.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

CONCEALED = re.compile(r"<secret(?: [0-9a-f]{8})?>")
"""What stands in a secret's place. The digits change when the secret does, so that `--resume` notices."""

_SHORTEST_SOUGHT = 6
"""A shorter value would be found by chance all over a traceback."""

_SECRET_NAME = re.compile(
    r"(^|_)(secrets?|password|passwd|passphrase|credentials?|authorization|bearer|cookies?|apikey)(_|$)"
    r"|(^|_)(api|access|private|license|licence|auth|subscription)_?(keys?|token)(_|$)"
    r"|(^|_)(auth|pass)$|^key$|^(?!(.*_)?(pad|eos|bos|unk|sep|cls|mask|image|action|stop|start|end)_token$)(.*_)?token$"
)
_MAYBE_SECRET_NAME = re.compile(r"_key$")
"""`wandb_key` holds a secret and `unnorm_key` does not, so the value decides."""
_RANDOM_LOOKING = re.compile(r"(?=(?:\D*\d){3})(?=.*[A-Za-z])[A-Za-z0-9+=-]{12,}")
_SECRET_FORMS = [
    re.compile(form)
    for form in (
        r"(?<![\w/.-])((?:sk|xai)-[\w-]{8,}|(?:hf_|gsk_|gh[opsu]_)[A-Za-z0-9]{16,}|(?:github_pat_|glpat-|AIza)[\w-]{20,})",
        r"(?<![\w-])((?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)",
        r"\b(?:Bearer|Api-Key) +(?=[A-Za-z._~+/-]{0,40}\d)([\w.~+/=-]{8,})",
        r"://(?:[^\s/:@{}]{0,200}:)?(?!git@)([^\s/@{}<]{1,500})@",
        r"(?i)[?&][\w-]{0,30}(?:key|token|secret|password|signature|sig|credential)=([^\s&#\"'{}<]+)",
        r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----([^-]+)",
    )
]
_ASSIGNED_TEXT = re.compile(r"""\b([\w-]{1,60})["']?\]?\s{0,9}(?::\s?str\s?)?[=:]\s{0,9}["']([^\s"'{}]{8,500})["']""")


class Secrets:
    """Those in a policy's arguments and in this process's environment."""

    def __init__(self, arguments: Mapping[str, Any] | None = None) -> None:
        found = {*_secrets_in(arguments or {}), *_secrets_in(os.environ)}
        # A traceback may show a secret as Python, JSON or a URL would write it.
        spellings = {each for text in found for each in (text, repr(text)[1:-1], json.dumps(text)[1:-1], _quoted(text))}
        self._sought = sorted((text for text in spellings if len(text) >= _SHORTEST_SOUGHT), key=len, reverse=True)

    def removed_from(self, text: str) -> str:
        for secret in self._sought:
            text = text.replace(secret, "<secret>")
        return _without_secret_forms(text, marked=False)

    def occur_in(self, source: bytes) -> bool:
        """Whether this Python file holds a secret, and so must stay out of the run's folder."""
        text = source.decode(errors="replace")
        assigned = (pair for pair in _ASSIGNED_TEXT.findall(text) if pair[0] != "key")
        return self.removed_from(text) != text or any(_is_secret(name, value) for name, value in assigned)


def concealed(value: Any, name: str = "") -> Any:
    """A policy's arguments as they may be recorded. Concealing them twice changes nothing more."""
    if isinstance(value, Mapping):
        return {key: concealed(item, _inner_name(name, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [concealed(item, name) for item in value]
    if _is_secret(name, value):
        return _mark(str(value))
    return _without_secret_forms(value, marked=True) if isinstance(value, str) else value


def _secrets_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _secrets_in(item, _inner_name(name, key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _secrets_in(item, name)
    elif _is_secret(name, value):
        yield str(value)
    elif isinstance(value, str):
        yield from (found for form in _SECRET_FORMS for found in form.findall(value))


def _inner_name(outer: str, key: Any) -> str:
    """Whatever lies inside `credentials={...}` is secret too."""
    return outer if _SECRET_NAME.search(_snake_case(outer)) else str(key)


def _is_secret(name: str, value: Any) -> bool:
    if not isinstance(value, str | int | float) or isinstance(value, bool) or value == "":
        return False
    text, name = str(value), _snake_case(name)
    if CONCEALED.fullmatch(text):
        return False
    return bool(_SECRET_NAME.search(name) or (_MAYBE_SECRET_NAME.search(name) and _RANDOM_LOOKING.fullmatch(text)))


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _without_secret_forms(text: str, *, marked: bool) -> str:
    def replace(found: re.Match[str]) -> str:
        before, after = text[found.start() : found.start(1)], text[found.end(1) : found.end()]
        return before + (_mark(found[1]) if marked else "<secret>") + after

    for form in _SECRET_FORMS:
        text = form.sub(replace, text)
    return text


@functools.lru_cache(maxsize=64)
def _mark(secret: str) -> str:
    # Slow to compute and too short to single out one guess, since a password may be weak.
    digest = hashlib.scrypt(secret.encode(errors="replace"), salt=b"trivet", n=2**14, r=8, p=1, dklen=4)
    return f"<secret {digest.hex()}>"
