"""Marks a text that people edit, such as a LaTeX table, so that only an unedited one is ever replaced."""

import hashlib


def sealed(text: str, comment: str) -> bytes:
    """`comment` is a line in the file's own syntax, with `{}` for its words."""
    body = text.encode(errors="replace")
    return body + comment.format(_words(body)).encode() + b"\n"


def is_sealed(data: bytes) -> bool:
    body, _, last_line = data.rstrip(b"\n").rpartition(b"\n")
    return _words(body + b"\n").encode() in last_line


def _words(body: bytes) -> str:
    return f"Made by Trivet, which replaces this file only while its hash is {hashlib.sha256(body).hexdigest()[:16]}"
