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
