"""Reads the manual as a user would copy from it, and runs what it says at a reduced size."""

import contextlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.released.archive import RELEASES, manual
from tests.reports.command_line import run_trivet

ROOT = Path(__file__).parents[2]
PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {path.stem: path.read_text(encoding="utf-8") for path in PATHS}
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"(?:\$ |srun )?((?:trivet|python examples/)\S* .*)")
_ADDRESS = "trivet://127.0.0.1:8000"


def blocks(page, *languages, pages=PAGES):
    return [text for language, text in _FENCED.findall(pages[page]) if language in languages]


def commands(page, pages=PAGES):
    """Each as a list of words, in the order of the page."""
    indented = re.sub(r"^    (trivet .*)\n", r"```sh\n\1\n```\n", pages[page], flags=re.MULTILINE)
    lines = [
        line
        for language, text in _FENCED.findall(indented)
        for line in text.splitlines()
        if language in ("sh", "bash") or line.startswith("$ ")
    ]
    return [shlex.split(found[1], comments=True) for found in map(_COMMAND.fullmatch, lines) if found]


def editions(programs, leaving_out=()):
    """As test parameters, each page that has `programs(page, pages)`: today's, and a release's where they differ."""
    found = [pytest.param(page, PAGES, id=page) for page in PAGES if page not in leaving_out and programs(page, PAGES)]
    for release in RELEASES:
        pages = manual(release)
        for page in pages.keys() - set(leaving_out):
            if programs(page, pages) not in ([], page in PAGES and programs(page, PAGES)):
                found.append(pytest.param(page, pages, id=f"{page} of {release.name}"))
    return sorted(found, key=lambda parameter: parameter.id)


def reduced(words):
    """Of two values for an option, the later counts."""
    small = ["--count", "1", "--workers", "1"]
    match words:
        case ["trivet", "run" | "sweep" | "robustness", benchmark, *rest]:
            task = (benchmark.partition("-")[2] or "lid") if benchmark.startswith("fallow") else "CloseBlenderLid"
            steps = ["--max-steps", "4"] if "--policy" in rest or benchmark.startswith("debug") else []
            return [*words, *small, *steps, "--videos", "none", *([] if "--tasks" in rest else ["--tasks", task])]
        case ["trivet", "doctor", *_]:
            return [*words, *small, "--max-steps", "2", "--budget", "3"]
        case ["trivet", "branch", *_]:
            return [*words, *small, "--videos", "none"]
        case ["trivet", "replay", run, task, _, *rest]:
            return ["trivet", "replay", run, task, "0", *rest]
        case ["trivet", "export", "lerobot", *_]:
            return [*words, *small[2:]]
        case ["python", *_]:
            return [*words, "--steps", "20"]
    return words


def follow(steps):
    """Runs commands in the working folder, with any server on a free port. Returns their exit statuses."""
    statuses, address = [], _ADDRESS
    with contextlib.ExitStack() as stack:
        for words in map(reduced, steps):
            if words[0] == "python":
                statuses.append(subprocess.run([sys.executable, *words[1:]]).returncode)
            elif words[1] == "serve":
                command = [sys.executable, "-m", *words, "--port", "0"]
                server = stack.enter_context(
                    subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
                )
                stack.callback(server.terminate)
                address = next(line for line in server.stdout if line.startswith("Serving")).split()[-1]
                statuses.append(server.poll() or 0)
            else:
                statuses.append(run_trivet(*(word.replace(_ADDRESS, address) for word in words[1:])))
    return statuses
