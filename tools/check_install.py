"""Installs Trivet as a stranger would, and runs it: `python tools/check_install.py PYTHON...`.

With each interpreter, the last commit is installed once as a wheel and once from git, with no pinned versions. Each
install then runs twice at once in an empty folder, with a new home folder and an empty cache. Those runs have no
programs on their path, no network, and GL libraries that are empty files. It needs Linux and `unshare`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GL_LIBRARY = re.compile(r"=> (/\S*/lib(?:GL|EGL|OpenGL|GLX|GLES\w*|OSMesa)\.so\S*)")


def isolation() -> list[str]:
    """The start of a command that has no network, and finds the machine's GL libraries empty."""
    libraries = GL_LIBRARY.findall(subprocess.check_output(["/sbin/ldconfig", "-p"], text=True))
    mounts = [shlex.join([shutil.which("mount"), "--bind", "/dev/null", path]) for path in libraries]
    script = " && ".join([*mounts, 'exec "$@"'])
    return [shutil.which("unshare"), "--map-root-user", "--net", "--mount", "/bin/sh", "-c", script, "sh"]


class Stranger:
    def __init__(self, folder: Path, python: str, requirement: str) -> None:
        self.home, self.work, venv = (folder / name for name in ("home", "work", "venv"))
        for path in (self.home, self.work):
            path.mkdir(parents=True)
        subprocess.run([python, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", "--only-binary", ":all:", requirement], check=True)
        self.installed = self._files(venv)
        self._venv, self._environment = venv, {"HOME": str(self.home), "PATH": ""}

    def start(self, arguments: str) -> subprocess.Popen[str]:
        command = [*isolation(), self._venv / "bin/trivet", *arguments.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.work, env=self._environment, text=True, **pipes)

    def new_files_in_the_install(self) -> set[Path]:
        return self._files(self._venv) - self.installed

    @staticmethod
    def _files(folder: Path) -> set[Path]:
        return {path for path in folder.rglob("*.*") if path.suffix != ".pyc"}


def output_of(process: subprocess.Popen[str], status: int = 0) -> str:
    output, _ = process.communicate()
    require(process.returncode == status and "Traceback" not in output, f"{process.args} said:\n{output}")
    return output


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"Failed: {fault}")


def check(stranger: Stranger) -> None:
    require("libosmesa6" in output_of(stranger.start("run debug-robocasa365 --renderer gl"), 2), "GL was not hidden")
    job = "run debug-robocasa365 {} --sensors --videos all --workers 1"
    for process in [stranger.start(job.format(name)) for name in ("first", "second")]:
        require("2/2 succeeded" in output_of(process), "the expert did not solve both episodes")
    require("Compiling" not in output_of(stranger.start(job.format("third"))), "the cache was not used")
    tasks = [json.loads((stranger.work / name / "receipt.json").read_text())["tasks"] for name in ("first", "third")]
    require(tasks[0] == tasks[1], "episodes from a cold cache and a warm one differ")
    require(any(stranger.work.glob("third/videos/*/*.mp4")), "there is no video")
    output_of(stranger.start("verify second --resimulate"))
    require(any(stranger.home.glob(".cache/trivet/compiled/*")), "nothing is in the user's cache folder")
    require(not stranger.new_files_in_the_install(), "it wrote to its own install")
    advice = re.search(r"Run: (.*)", output_of(stranger.start("export lerobot third --to dataset"), 2))
    subprocess.run([*shlex.split(advice[1]), "--quiet"], check=True)
    output_of(stranger.start("export lerobot third --to dataset --cameras wrist"))


def main(pythons: list[str]) -> None:
    os.environ["PIP_DISABLE_PIP_VERSION_CHECK"] = "1"
    os.environ.pop("PYTHONPATH", None)
    for python in pythons:
        require(shutil.which(python), f"there is no {python}. Name the interpreters: make install-check PYTHONS=...")
    with tempfile.TemporaryDirectory() as scratch:
        from_git = f"git+{ROOT.as_uri()}"
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, from_git], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        for python in pythons:
            for kind, requirement in (("wheel", str(wheel)), ("git", from_git)):
                start = time.monotonic()
                with tempfile.TemporaryDirectory() as folder:
                    check(Stranger(Path(folder), python, requirement))
                print(f"{python}, {kind}: passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
