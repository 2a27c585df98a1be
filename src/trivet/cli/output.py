"""Writes to the terminal."""

from __future__ import annotations

from typing import TextIO

from trivet.contract.text import printable


def say(*lines: object, file: TextIO | None = None) -> None:
    """`print` for text that may hold a name from a user, a file or a server, none of which may drive the terminal."""
    print(*(printable(str(line)) for line in lines), sep="\n", file=file)
