"""Makes other people's text safe to show."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters but tabs and newlines, marks that reverse the direction of text, and bytes that were not UTF-8."""


def printable(text: str) -> str:
    r"""The text with whatever could drive a terminal or fail to encode spelt out, as in `\x1b`."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_line(text: str) -> str:
    """As `printable`, for a name, which must not be able to pass for a further line of output."""
    return printable(text).replace("\n", r"\n")
