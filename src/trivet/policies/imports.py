"""Finds the user's own code behind a module: the files that it imports, directly or not, short of any library."""

from __future__ import annotations

import ast
import functools
import importlib.util
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from trivet.about import PACKAGE_FOLDER

_TRIVET = PACKAGE_FOLDER.resolve()
_SYSTEM_FOLDERS = (
    *map(Path, ("/proc", "/sys", "/dev", "/etc", "/System", "/Library")),
    *(
        Path(prefix, folder).resolve()
        for prefix in (sys.prefix, sys.base_prefix, "/usr", "/usr/local")
        for folder in ("bin", "etc", "include", "lib", "lib64", "Lib", "share", "ssl")
    ),
    _TRIVET,
)


def is_installed(path: Path) -> bool:
    """Whether the file belongs to the system, to Python or to an installed library. An editable install's do not."""
    within = {folder for folder in _SYSTEM_FOLDERS if path.parts[: len(folder.parts)] == folder.parts}
    if path.parts[:3] == ("/", "dev", "shm"):  # Where people copy a checkpoint, to load it sooner.
        within.discard(Path("/dev"))
    return bool(within) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


@dataclass
class Code:
    files: set[Path] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    """The top-level names of the installed libraries that the files import."""

    def library_versions(self) -> dict[str, str]:
        """Of those that have been imported by now."""
        versions = {
            name: vars(sys.modules[name]).get("__version__") for name in self.libraries if sys.modules.get(name)
        }
        return {name: str(version) for name, version in sorted(versions.items()) if isinstance(version, str)}


def code_behind(modules: Iterable[ModuleType | None], own_packages: Collection[str] = ()) -> Code:
    """Read from the source and not from `sys.modules`, so that it covers an import inside a function that has not run.

    The modules' own packages and `own_packages` count as the user's even where they are installed.
    """
    files = {module.__name__: getattr(module, "__file__", None) for module in modules if module}
    given = {name: Path(file).resolve() for name, file in files.items() if file}
    own = {name.partition(".")[0] for name in given} | set(own_packages)
    own -= {"trivet", *sys.stdlib_module_names}
    code, waiting = Code(), [file for file in given.values() if not file.is_relative_to(_TRIVET)]
    waiting += [file for name in given if "." in name for file in _absolute_import(name, own, code)]
    while waiting:
        file = waiting.pop().resolve()
        if file in code.files or not file.is_file():  # A notebook's cell has a name but no file.
            continue
        code.files.add(file)
        for level, name in _imports_in(file.read_bytes()) if file.suffix == ".py" else ():
            if level == 0:
                waiting += _absolute_import(name, own, code)
            elif level <= len(file.parents):
                package = file.parents[level - 1]
                waiting += [package / "__init__.py", *_files_on_the_way([package], name.split("."))]
    return code


def _absolute_import(name: str, own: Collection[str], code: Code) -> list[Path]:
    top, *rest = name.split(".")
    try:
        spec = None if top in ("trivet", "__main__") else importlib.util.find_spec(top)
    except ValueError:  # The module was made by hand, and has no spec.
        return []
    if spec is None:
        return []
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    files = [Path(spec.origin)] if spec.has_location and spec.origin else []
    if top not in own and all(is_installed(place.resolve()) for place in [*files, *folders]):
        code.libraries |= {top} - sys.stdlib_module_names
        return []
    return [*files, *_files_on_the_way(folders, rest)]


def _files_on_the_way(folders: list[Path], names: list[str]) -> Iterator[Path]:
    """Each file that importing the dotted name from these packages would run, if it existed."""
    for name in names:
        yield from (file for folder in folders for file in (folder / f"{name}.py", folder / name / "__init__.py"))
        folders = [folder / name for folder in folders]


@functools.lru_cache(maxsize=4096)
def _imports_in(source: bytes) -> list[tuple[int, str]]:
    """How many dots lead each imported name, and the name. `from a import b` gives `a.b`, which may be a module."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            statements: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError):  # Python will say so, if the file is ever imported.
        return []
    found = []
    while statements:
        match node := statements.pop():
            case ast.Import(names=names):
                found += [(0, each.name) for each in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                found += [(level, f"{module}.{each.name}" if module else each.name) for each in names]
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
                statements += node.orelse  # What a file does as a script, such as training, is no part of it here.
            case _:
                statements += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return found
