"""The files that one load of a policy was made from, with proof that it read the very bytes that were hashed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from trivet.contract.text import printable_line
from trivet.policies import checkpoints
from trivet.policies.errors import PolicyChangedError
from trivet.policies.file_access import FileAccess, mapped_files, watching_files
from trivet.policies.fingerprints import BackgroundHashing, file_digest, listing_digest, stamp_of
from trivet.policies.working_folder import WorkingFolder


class PolicyFiles:
    """Make one before the policy loads, let it watch the load, and then have it watch each call."""

    def __init__(self, arguments: Mapping[str, Any] | None = None) -> None:
        self.digests: dict[str, str] = {}
        """SHA-256 by name, once the load is over. A checkpoint's folder has one for all its files."""
        self.sources: dict[str, Path] = {}
        """Those of them that are Python files."""
        self._arguments, self._home = arguments or {}, Path.cwd()
        self._stamps: dict[Path, str] = {}
        self._file_digests: dict[Path, str] = {}
        self._mapped: set[Path] = set()
        self._files: dict[str, Path] = {}
        self._folders: dict[str, dict[str, Path]] = {}
        self._wide_folders: list[Path] = []
        """Too wide to be checkpoints, as `.` is. Only their weights count, and what the policy reads."""

    @classmethod
    def of_code(cls, code: Collection[Path]) -> PolicyFiles:
        """For what Trivet did not see load."""
        files = cls()
        files._add_files(sorted(code))
        files._finish(BackgroundHashing(()))
        return files

    @contextmanager
    def watching_the_load(self, code: Collection[Path] = (), folder: WorkingFolder | None = None) -> Iterator[None]:
        """The block may add to `code`: Python files that belong to the policy whether it runs them or not.

        Raises `PolicyChangedError` if a file changed meanwhile, since the policy may then hold either version.
        """
        self._add_arguments()
        hashing = BackgroundHashing(self._stamps)
        with watching_files() as access:
            yield
        if folder and folder.path != self._home:  # The policy may have looked for its arguments from there.
            with folder.entered():
                self._add_arguments()
        self._add_what_was_opened(access, code)
        self._finish(hashing)

    def include(self, earlier: PolicyFiles) -> None:
        """Add the files of an earlier stage of the same load, such as the import of the factory."""
        self.digests, self.sources = earlier.digests | self.digests, earlier.sources | self.sources
        self._stamps, self._file_digests = earlier._stamps | self._stamps, earlier._file_digests | self._file_digests
        self._mapped |= earlier._mapped

    @contextmanager
    def watching_a_call(self) -> Iterator[None]:
        """Training may overwrite a checkpoint that is safely in memory, but not one that the policy still reads."""
        with watching_files() as access:
            yield
        for path in self._mapped | (access.read.keys() & self._stamps.keys()):
            stamp = access.read.get(path) or stamp_of(path)
            # A mapped file that was replaced, and not written to, lives on as it was.
            if stamp == self._stamps[path] or (path not in access.read and path not in mapped_files()):
                continue
            if stamp != stamp_of(path) or not stamp or file_digest(path) != self._file_digests[path]:
                raise PolicyChangedError.of_file(self._name(path), "after the policy was loaded, and it still reads it")
            self._stamps[path] = stamp

    def _add_arguments(self) -> None:
        for given in checkpoints.inputs_named_by(self._arguments):
            path = Path(given)
            name = given if Path.cwd() == self._home else self._name(path.resolve())
            if path.is_file():
                self._files[name] = self._stamped(path)
            elif path.is_dir() and (files := checkpoints.checkpoint_files(path)) is None:
                self._wide_folders.append(path.resolve())
                self._add_files(checkpoints.weights_directly_in(path.resolve()))
            elif path.is_dir() and files:
                self._folders[name] = {file.relative_to(path).as_posix(): self._stamped(file) for file in files}

    def _add_what_was_opened(self, access: FileAccess, code: Collection[Path]) -> None:
        homes = [self._home, *self._wide_folders, *(file.parent for file in code)]
        # A file that the policy writes is its log or its cache, unless it is one that it was given and read first.
        written = {path for path in access.written if path not in access.read or not self._is_given(path)}
        read = [path for path in access.read if path not in written]
        read = [path for path in read if path in self._stamps or not checkpoints.is_cached(path, homes)]
        self._stamps = {path: access.read[path] for path in read} | self._stamps
        self._add_files([*sorted(code), *sorted(read)])
        for folder in sorted({path.parent for path in read if path.suffix != ".py"}):
            # Compiled code may have read the weights beside a config file, unseen.
            if any(map(folder.is_relative_to, self._wide_folders)):
                self._add_files(checkpoints.weights_directly_in(folder))
        for path in written:
            self._stamps.pop(path, None)

    def _is_given(self, path: Path) -> bool:
        return path in self._stamps or checkpoints.is_weights(path)

    def _add_files(self, paths: Iterable[Path]) -> None:
        named = set(self._files.values())
        for path in paths:
            if (real := self._stamped(path)) not in named:
                self._files[self._name(path)] = real
                named.add(real)

    def _stamped(self, path: Path) -> Path:
        real = path.resolve()
        self._stamps.setdefault(real, stamp_of(real))
        return real

    def _finish(self, hashing: BackgroundHashing) -> None:
        for path, stamp in self._stamps.items():
            if stamp_of(path) == stamp:
                self._file_digests[path] = hashing.digest(path)
            if stamp_of(path) != stamp:
                raise PolicyChangedError.of_file(self._name(path), "while the policy was loading")
        self._name_the_digests()
        self._mapped = mapped_files() & self._stamps.keys()

    def _name_the_digests(self) -> None:
        found = self._file_digests
        self.digests = {printable_line(name): found[path] for name, path in self._files.items() if path in found}
        for name, files in self._folders.items():
            listing = {inner: found[path] for inner, path in files.items() if path in found}
            self.digests[printable_line(name)] = listing_digest(listing)
        self.sources = {
            printable_line(name): path for name, path in self._files.items() if path in found and name.endswith(".py")
        }

    def _name(self, path: Path) -> str:
        """Relative if the file lies under the working folder."""
        with suppress(ValueError):
            path = path.relative_to(self._home)
        return str(path)
