import pytest

from trivet.cli import main


def run_trivet(*arguments):
    """Returns the exit status."""
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code
