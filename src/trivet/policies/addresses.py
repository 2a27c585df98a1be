"""Tells servers' addresses from the other things that `--policy` can name, without importing a network library."""

from __future__ import annotations

from trivet.policies.lerobot.checkpoint import SCHEME


def is_address(reference: str) -> bool:
    return "://" in reference and not reference.startswith(SCHEME)


def addresses_in(reference: str) -> list[str]:
    """Several are parted by commas. Empty if the reference is not a server's."""
    return [each.strip() for each in reference.split(",") if each.strip()] if is_address(reference) else []
