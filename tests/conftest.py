import importlib.util

import pytest

from tests.toy.install import toy_installed

# Those run in LeRobot's own environment, started by tests/integrations/test_lerobot_package.py.
collect_ignore = [] if importlib.util.find_spec("lerobot") else ["lerobot_package"]


@pytest.fixture
def toy():
    """Makes the simulator-free `toy` benchmark available, here and in child processes."""
    with toy_installed():
        yield


@pytest.fixture
def without_workers(monkeypatch):
    """For a test of many small runs, each of which would spend most of its time starting a worker."""
    from trivet.runs.execution import executors, scheduler

    monkeypatch.setattr(scheduler, "LocalWorkers", executors.InProcess)


_LONGEST_FILES = (
    "test_lerobot_package.py",
    "test_robocasa.py",
    "test_conformance.py",
    "test_rules.py",
    "test_commands.py",
)


def pytest_collection_modifyitems(items):
    """Each file goes to one process, so a long one that began last would leave the other cores idle."""
    items.sort(key=lambda item: item.path.name not in _LONGEST_FILES)
