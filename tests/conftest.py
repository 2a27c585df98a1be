import pytest

from tests.toy.install import toy_installed


@pytest.fixture
def toy():
    """Makes the simulator-free `toy` benchmark available, here and in child processes."""
    with toy_installed():
        yield
