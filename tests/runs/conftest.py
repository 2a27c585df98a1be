import pytest


@pytest.fixture(autouse=True)
def _with_the_toy(toy):
    pass


@pytest.fixture
def fault(monkeypatch, tmp_path):
    """Sets how the toy's `Faulty` policy misbehaves, or with None cures it."""
    monkeypatch.setenv("TOY_COUNTER", str(tmp_path / "counter"))
    return lambda way: monkeypatch.setenv("TOY_FAULT", way or "")
