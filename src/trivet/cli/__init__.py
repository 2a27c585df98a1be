"""The `trivet` command: parse, call one library function, print."""

from trivet.cli.app import main

__all__ = ["main"]
