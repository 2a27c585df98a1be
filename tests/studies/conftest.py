import pytest


@pytest.fixture
def quick_toy(toy, without_workers, tmp_path, monkeypatch):
    """The toy benchmark, in an empty working folder."""
    monkeypatch.chdir(tmp_path)
