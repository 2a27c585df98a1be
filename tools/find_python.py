"""Prints the path of an interpreter of one minor version, as in `python tools/find_python.py 3.12`."""

import shutil
import subprocess
import sys


def find_python(version: str) -> str | None:
    """On the path, or else among pyenv's versions, whose shims are on the path but run only once selected."""
    candidates = [shutil.which(f"python{version}")]
    if pyenv := shutil.which("pyenv"):
        listed = subprocess.run([pyenv, "whence", "--path", f"python{version}"], capture_output=True, text=True)
        candidates += listed.stdout.splitlines()
    working = (each for each in candidates if each and not subprocess.run([each, "-V"], capture_output=True).returncode)
    return next(working, None)


if __name__ == "__main__":
    print(find_python(sys.argv[1]) or sys.exit(f"This needs Python {sys.argv[1]}. Install it, and put it on the path."))
