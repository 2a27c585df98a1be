"""Finds the user's RoboCasa, and says what is wrong with it or else what it is."""

from __future__ import annotations

import logging
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from trivet.contract.benchmark import Provenance, SimulatorOptions
from trivet.contract.errors import UsageError
from trivet.contract.perturbations import Factor
from trivet.render.gl_backend import working_backend
from trivet.robocasa365.official.child.inspection import PARAPHRASES
from trivet.robocasa365.official.child.patches import PATCHES

RELEASES = ("1.0.0", "1.0.1")
_PINS = {"mujoco": "3.3.1", "numpy": "2.2.5"}
_TIMESTEP = 0.002
_DOWNLOADED_FIXTURES = {"blenders", "coffee_machines", "fridges", "microwaves", "sinks", "stoves"}
_TASKS_WITH_GENERATED_OBJECTS = {"GarnishPancake", "PortionHotDogs"}
_GUIDE = "docs/guides/leaderboard.md has the steps."
COMMITS = {
    "ARISE-Initiative/robosuite": "5ce6643f3092639d08f7b0f90ed1c6a84f50552c",
    "robocasa/robocasa": "be22d659b02db8f6d7f3a3c3edc742934fdcbaae",
}
_INSTALL_ROBOSUITE, _INSTALL_ROBOCASA = (
    f"git clone https://github.com/{project} && git -C {name} checkout {commit} && {{python}} -m pip install -e {name}"
    for project, commit in COMMITS.items()
    for name in project.split("/")[1:]
)
# Without -P, Python would take a clone in the working folder for the package.
_DOWNLOAD = "{python} -P -m robocasa.scripts.download_kitchen_assets"

Facts = Mapping[str, Any]
"""What `child.inspection.inspect_install` returns."""


def find_interpreter(options: SimulatorOptions) -> str:
    given = (options.settings and options.settings.robocasa_python) or os.environ.get("TRIVET_ROBOCASA_PYTHON")
    if not given:
        raise UsageError(
            "--sim robocasa runs RoboCasa in its own Python environment. Name that environment's python with "
            f"--robocasa-python or TRIVET_ROBOCASA_PYTHON. {_GUIDE}"
        )
    path = Path(given).expanduser()
    found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
    if found is None:
        raise UsageError(
            f"{given} is not a Python interpreter. Give --robocasa-python or TRIVET_ROBOCASA_PYTHON the python of the "
            "environment in which RoboCasa is installed, as in ~/robocasa/.venv/bin/python."
        )
    # Not resolved: a virtual environment's python is a link to one that has none of its packages.
    return str(Path(found).absolute())


def gl_backend(renderer: str) -> str:
    """The child's `MUJOCO_GL`. The user's own choice is left for the child to try, which may have its own libraries."""
    if renderer != "gl":
        return "disable"
    chosen = os.environ.get("MUJOCO_GL", "").strip().lower()
    backend = chosen if chosen in ("egl", "osmesa", "glx") else working_backend()
    return "glx" if backend == "glfw" else backend  # robosuite's name for it.


def require_sound(facts: Facts, python: str, tasks: Sequence[str]) -> None:
    """Raises a `UsageError` that gives every problem with its fix."""
    problems = [*_package_problems(facts), *_opengl_problems(facts)]
    if facts.get("robocasa"):
        problems += _content_problems(facts, tasks)
    if problems:
        listing = "".join(f"\n  - {problem}" for problem in problems).replace("{python}", python)
        raise UsageError(f"The RoboCasa in {python} cannot be used:{listing}")
    # Only a warning, since the tasks at hand may never draw one.
    if empty := facts["robocasa"]["empty_categories"]:
        logging.getLogger("trivet").warning(
            "RoboCasa has no model of %s, so a reset that draws one will fail. If its download was cut short, run: %s",
            ", ".join(empty[:5]) + (f" or {len(empty) - 5} more objects" if empty[5:] else ""),
            _DOWNLOAD.format(python=python),
        )


def _package_problems(facts: Facts) -> Iterator[str]:
    versions, errors = facts["versions"], facts["errors"]
    unpinned = {name: pin for name, pin in _PINS.items() if versions[name] != pin}
    for name, pin in unpinned.items():
        found = f"this one has {versions[name]}" if versions[name] else f"importing it fails ({errors[name]})"
        yield f"RoboCasa needs {name} {pin}, and {found}. Run: {{python}} -m pip install {name}=={pin}"
    if "robosuite" in errors:
        yield f"robosuite cannot be imported ({errors['robosuite']}). Run: {_INSTALL_ROBOSUITE}"
    elif not facts["robosuite"]["defers_loading"]:
        yield (
            f"This robosuite {versions['robosuite']} lacks load_model_on_init, as the released package does. RoboCasa "
            f"needs the master branch, which has the same version number. Run: {_INSTALL_ROBOSUITE}"
        )
    elif facts["robosuite"]["timestep"] != _TIMESTEP:
        yield f"robosuite's macros_private.py changes the physics. Set SIMULATION_TIMESTEP back to {_TIMESTEP}."
    # RoboCasa checks the pins as it is imported, and that failure has been explained.
    if "robocasa" in errors and not (unpinned and errors["robocasa"].startswith("AssertionError")):
        yield f"robocasa cannot be imported ({errors['robocasa']}). Run: {_INSTALL_ROBOCASA}"
    elif versions["robocasa"] not in (None, *RELEASES):
        yield f"This is RoboCasa {versions['robocasa']}, and Trivet drives v1.0 and 1.0.1. Run: {_INSTALL_ROBOCASA}"


def _opengl_problems(facts: Facts) -> Iterator[str]:
    if "opengl" in facts["errors"]:
        yield (
            f"OpenGL does not start there ({facts['errors']['opengl']}). Without a GPU, install OSMesa (on Debian and "
            "Ubuntu: apt install libosmesa6) and set MUJOCO_GL=osmesa; with one, install EGL (apt install libegl1) and "
            "set MUJOCO_GL=egl. Or use --renderer raster, which needs neither."
        )


def _content_problems(facts: Facts, tasks: Sequence[str]) -> Iterator[str]:
    robocasa = facts["robocasa"]
    if facts["versions"]["robocasa"] not in RELEASES:
        return
    if unknown := [task for task in tasks if task not in robocasa["tasks"]]:
        yield f"It has no task {', '.join(unknown)}. Run: {_INSTALL_ROBOCASA}"
    if robocasa["shows_sites"]:
        yield "RoboCasa's macros_private.py draws debugging marks into the images. Set SHOW_SITES back to False."
    assets = robocasa["assets"]
    missing = {group for group, contents in assets.items() if not contents["files"]}
    if not _DOWNLOADED_FIXTURES.issubset(assets["fixtures"]["folders"]):
        missing.add("fixtures")
    if _TASKS_WITH_GENERATED_OBJECTS.isdisjoint(tasks):
        missing.discard("objects/aigen_objs")
    if missing:
        yield f"Its assets are missing: {', '.join(sorted(missing))}. They take about 10 GB. Run: {_DOWNLOAD}"


def require_paraphrases(facts: Facts, tasks: Sequence[str], options: SimulatorOptions) -> None:
    level, counts = options.perturbations.get(Factor.LANGUAGE, 0), facts["robocasa"]["paraphrases"]["counts"]
    if lacking := [task for task in tasks if counts.get(task, 0) < level]:
        raise UsageError(
            f"This RoboCasa has no paraphrase {level} of {', '.join(lacking)} in models/assets/{PARAPHRASES}. "
            f"Leave out the factor language, or run: {_INSTALL_ROBOCASA}"
        )


def provenance(facts: Facts, options: SimulatorOptions) -> Provenance:
    assets = facts["robocasa"]["assets"]
    # Every real object is a mesh, so this knows boxes for what they are whoever wrote them.
    objects = [contents for group, contents in assets.items() if group.startswith("objects/")]
    placeholders = any(contents["files"] and not contents["meshes"] for contents in objects)
    # And this knows the test environment's own, even among real assets.
    placeholders |= any(contents["placeholders"] for contents in assets.values())
    sources = {package: facts[package]["source_sha256"] for package in ("robocasa", "robosuite")}
    is_reworded = Factor.LANGUAGE in options.perturbations
    wording = {"robocasa/paraphrases": facts["robocasa"]["paraphrases"]["sha256"]} if is_reworded else {}
    limits = []
    if placeholders:
        limits.append("RoboCasa ran on placeholder assets, so this is not a leaderboard score.")
    if options.renderer != "gl":
        limits.append(
            f"Trivet's {options.renderer} renderer drew the images, which differ slightly from the official ones, so "
            "this is not a leaderboard score."
        )
    return Provenance(
        # The sources are here too, since a run may not be resumed or joined to another once any of these has changed.
        assets={f"robocasa/{group}": contents["sha256"] for group, contents in assets.items()}
        | {f"{package}/source": sha256 for package, sha256 in sources.items()}
        | wording,
        details={
            "robocasa_version": facts["versions"]["robocasa"],
            **{f"{package}_source_sha256": sha256 for package, sha256 in sources.items()},
            "versions": facts["versions"],
            "asset_files": {group: contents["files"] for group, contents in assets.items()},
            "placeholder_assets": placeholders,
            "patches": {patch.__name__: patch.__doc__ for patch in PATCHES},
        },
        limits=tuple(limits),
    )
