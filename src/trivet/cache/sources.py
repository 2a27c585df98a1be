"""Finds the source that a module's compiled code can depend on.

numba builds into a function every constant that it reads and every function that it calls, wherever they come from.
"""

from __future__ import annotations

import ast
import functools
import hashlib
import importlib.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from trivet.cache.entries import entry_path, read_entry, write_entry
from trivet.cache.folder import cache_folder

_HOLDS_NO_NUMBERS = ("trivet.cache", "trivet.contract.errors")
"""Every kernel's module reaches these, so a new message in one would compile them all again."""


def source_digest(module: str) -> str:
    """Hashes a loaded module, and all that it imports from Trivet or its own package, however indirectly."""
    # Its own file is read each time, since the module may have been edited and reloaded.
    return _source_digest(module, Path(sys.modules[module].__file__ or "").read_bytes())


@functools.cache
def _source_digest(module: str, source: bytes) -> str:
    packages = {"trivet", module.partition(".")[0]}
    sources = {module: source}
    waiting = [(module, sys.modules[module].__package__ or "")]
    while waiting:
        importer, package = waiting.pop()
        for name in _imported_modules(sources[importer], package, frozenset(packages)):
            if name not in sources and not name.startswith(_HOLDS_NO_NUMBERS) and (file := _file_of(name)):
                sources[name] = _read(file)
                waiting.append((name, name if file.stem == "__init__" else name.rpartition(".")[0]))
    digest = hashlib.sha256()
    for name in sorted(sources):
        digest.update(name.encode() + hashlib.sha256(sources[name]).digest())
    return digest.hexdigest()


@functools.cache
def _imported_modules(source: bytes, package: str, packages: frozenset[str]) -> list[str]:
    modules = []
    for name in _imported_names(source):
        absolute = importlib.util.resolve_name(name, package)
        if absolute.partition(".")[0] in packages:
            # `from a import b` takes either the module `a.b` or something that `a` holds.
            modules.append(absolute if _file_of(absolute) else absolute.rpartition(".")[0])
    return modules


def _imported_names(source: bytes) -> list[str]:
    """Is itself cached, since parsing would slow every start."""
    recipe = hashlib.sha256(_read(Path(__file__)) + source).hexdigest()
    path = entry_path(cache_folder() / "compiled", "imports", recipe)
    if (data := read_entry(path)) is None:
        data = json.dumps(sorted(set(_names_in(ast.parse(source))))).encode()
        write_entry(path, data)
    names: list[str] = json.loads(data)
    return names


def _names_in(tree: ast.AST) -> Iterator[str]:
    """Yields the dotted name of everything that is imported, with the leading dots of a relative import."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            prefix = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (prefix + alias.name for alias in node.names)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                parts = alias.name.split(".")
                shortest = len(parts) if alias.asname else 1  # `import a.b` also puts all of `a` within reach.
                yield from (".".join(parts[:length]) for length in range(shortest, len(parts) + 1))


@functools.cache
def _file_of(module: str) -> Path | None:
    """Looks on disk, as `importlib.util.find_spec` would import the packages above the module."""
    top, *below = module.split(".")
    for folder in getattr(sys.modules.get(top), "__path__", ()):
        stem = Path(folder, *below)
        for file in (stem / "__init__.py", stem.with_suffix(".py")):
            if file.is_file():
                return file
    return None


@functools.cache
def _read(file: Path) -> bytes:
    return file.read_bytes()
