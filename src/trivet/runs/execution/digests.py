"""Keeps the hashes of large files, so that a checkpoint is hashed once and not by every worker of every run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager

from trivet.cache.entries import read_entry, write_entry
from trivet.cache.folder import cache_folder
from trivet.policies.fingerprints import known_digests

_MOST_KEPT = 4096


@contextmanager
def keeping_digests() -> Iterator[None]:
    """The block knows the hashes that earlier processes computed, and later ones will know those that it does."""
    path = cache_folder() / "files" / "digests"
    known_digests.update(json.loads(read_entry(path) or b"{}"))
    count = len(known_digests)
    yield
    if len(known_digests) > count:
        write_entry(path, json.dumps(dict(list(known_digests.items())[-_MOST_KEPT:])).encode())
