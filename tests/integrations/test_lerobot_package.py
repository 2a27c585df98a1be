import subprocess
from pathlib import Path

from tests.needs import LEROBOT, LEROBOT_PYTHON


@LEROBOT
def test_the_whole_way_round_with_the_real_package():
    """LeRobot needs Python 3.12 and pins its own PyTorch, so its tests run in an environment of their own."""
    command = [
        LEROBOT_PYTHON,
        "-m",
        "pytest",
        "tests/lerobot_package",
        "-q",
        "-p",
        "no:cacheprovider",
        "--show-capture=no",
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr[-2000:]
