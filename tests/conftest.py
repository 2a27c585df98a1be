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
