import errno
import os
from pathlib import Path

import pytest

from trivet.cache.entries import entry_path, read_entry, write_entry
from trivet.robots import panda_meshes


def test_no_entry_survives_being_cut_changed_or_swapped(tmp_path):
    path, other = entry_path(tmp_path, "a", 1), entry_path(tmp_path, "a", 2)
    write_entry(path, b"machine code")
    assert read_entry(path) == b"machine code"
    whole = path.read_bytes()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert read_entry(path) is None
    other.write_bytes(whole)
    assert read_entry(other) is None


def test_a_cache_that_cannot_be_written_stops_nothing_and_says_so_once(tmp_path, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "replace", refuse)
    for number in range(2):
        write_entry(entry_path(tmp_path / "compiled", "a", number), b"machine code")
    assert caplog.text.count("No space left on device") == 1
    assert not list((tmp_path / "compiled").iterdir())


@pytest.mark.parametrize("share_left", [0, 0.5])
def test_damaged_meshes_are_made_again_once(tmp_path, monkeypatch, share_left):
    corners = {f"{name}/{finish}": s.vertices[s.faces] for (name, finish), s in panda_meshes.visual_surfaces().items()}
    made = []
    monkeypatch.setattr(panda_meshes, "_simplify", lambda: made.append(1) or corners)
    monkeypatch.setenv("TRIVET_CACHE", str(tmp_path))

    def load():
        return {key: surface.msh for key, surface in panda_meshes.visual_surfaces.__wrapped__().items()}

    sound = load()
    (file,) = tmp_path.rglob("panda-*")
    os.truncate(file, int(file.stat().st_size * share_left))
    assert load() == load() == sound
    assert len(made) == 2
