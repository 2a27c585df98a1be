"""Builds a Python environment with RoboCasa's real code on placeholder assets: `python build.py FOLDER [FIXTURES]`."""

import argparse
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent


def build(folder: Path, fixtures: Path | None) -> None:
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=True)
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-deps", "-r", HERE / "requirements.txt"], check=True
    )
    subprocess.run([python, "-B", "-m", "placeholders", *filter(None, [fixtures])], cwd=HERE, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("fixtures", type=Path, nargs="?", help="a folder or tar archive of RoboCasa's appliance models")
    arguments = parser.parse_args()
    if arguments.fixtures and not arguments.fixtures.exists():
        parser.error(f"{arguments.fixtures} does not exist.")
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        parser.error("RoboCasa's pinned packages need Python 3.11 to 3.13.")
    build(arguments.folder.absolute(), arguments.fixtures and arguments.fixtures.absolute())
