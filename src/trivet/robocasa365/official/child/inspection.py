"""Gathers the facts about an install. The parent decides what they mean."""

from __future__ import annotations

import csv
import hashlib
import importlib
import importlib.util
import inspect
import os
import platform
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ASSET_GROUPS = (
    "arenas",
    "scenes",
    "fixtures",
    "textures",
    "generative_textures",
    "objects/objaverse",
    "objects/lightwheel",
    "objects/aigen_objs",
)
PARAPHRASES = "novel_instructions/task_instruction_variants.csv"
_LEFTOVER = re.compile(r"\d+_\d+_\d+\.xml")
"""What stock RoboCasa leaves beside a model when it is killed while loading it."""
_PLACEHOLDER = b'<mujoco model="placeholder"'


def inspect_install(opengl: bool) -> dict[str, Any]:
    facts: dict[str, Any] = {"versions": {"python": platform.python_version()}, "errors": {}}

    def attempt(subject: str, action: Callable[[], Any]) -> Any:
        try:
            return action()
        except Exception as error:
            facts["errors"][subject] = f"{type(error).__name__}: {error}"

    # MuJoCo starts OpenGL as it is imported, and a failure of that is not a missing MuJoCo.
    backend, os.environ["MUJOCO_GL"] = os.environ["MUJOCO_GL"], "disable"
    for name in ("numpy", "mujoco", "robosuite", "robocasa"):
        facts["versions"][name] = attempt(name, lambda: importlib.import_module(name).__version__)  # noqa: B023
    if facts["versions"]["robosuite"]:
        facts["robosuite"] = attempt("robosuite", _describe_robosuite)
    if facts["versions"]["robocasa"]:
        facts["robocasa"] = attempt("robocasa", _describe_robocasa)
    if opengl and facts["versions"]["mujoco"]:
        attempt("opengl", lambda: _try_opengl(backend))
    return facts


def _describe_robosuite() -> dict[str, Any]:
    import robosuite
    from robosuite.environments.base import MujocoEnv

    return {
        "source_sha256": _source_sha256(Path(robosuite.__path__[0])),
        "defers_loading": "load_model_on_init" in inspect.signature(MujocoEnv.__init__).parameters,
        "timestep": robosuite.macros.SIMULATION_TIMESTEP,
    }


def _describe_robocasa() -> dict[str, Any]:
    import robocasa
    from robocasa.models.objects.kitchen_object_utils import OBJ_CATEGORIES
    from robosuite.environments.base import REGISTERED_ENVS

    package = Path(robocasa.__path__[0])
    models = {
        name: [len(registries[each].mjcf_paths) for each in ("objaverse", "lightwheel") if each in registries]
        for name, registries in OBJ_CATEGORIES.items()
    }
    return {
        "source_sha256": _source_sha256(package),
        "tasks": list(REGISTERED_ENVS),
        "empty_categories": [name for name, counts in models.items() if counts and not any(counts)],
        "shows_sites": robocasa.macros.SHOW_SITES,
        "assets": {group: _describe_assets(package / "models" / "assets" / group) for group in ASSET_GROUPS},
        "paraphrases": _describe_paraphrases(package / "models" / "assets" / PARAPHRASES),
    }


def _describe_paraphrases(path: Path) -> dict[str, Any]:
    """A row has a task, its usual instruction, and then the variants."""
    data = path.read_bytes() if path.is_file() else b""
    rows = csv.reader(data.decode(errors="replace").splitlines())
    counts = {row[0]: sum(map(bool, row[2:])) for row in rows if row}
    return {"sha256": hashlib.sha256(data).hexdigest(), "counts": counts}


def _source_sha256(package: Path) -> str:
    digest = hashlib.sha256()
    for name, path in _files(package, skip=("assets", "__pycache__")):
        if path.suffix in (".py", ".json"):
            digest.update(f"{name}\0".encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _describe_assets(folder: Path) -> dict[str, Any]:
    """Meshes and images count by name and size alone: reading their 10 GB would hold up every run."""
    digest, files, meshes, placeholders, folders = hashlib.sha256(), 0, 0, 0, set()
    for name, path in _files(folder):
        if not _LEFTOVER.fullmatch(path.name):
            digest.update(f"{name}\0{path.stat().st_size}\0".encode())
            if path.suffix in (".xml", ".yaml"):
                digest.update(text := path.read_bytes())
                placeholders += _PLACEHOLDER in text
            files += 1
            meshes += path.suffix.lower() in (".obj", ".stl", ".msh")
            folders.update(name.split("/")[:-1][:1])
    counts = {"files": files, "meshes": meshes, "placeholders": placeholders}
    return {"sha256": digest.hexdigest(), "folders": sorted(folders), **counts}


def _files(folder: Path, skip: tuple[str, ...] = ()) -> Iterator[tuple[str, Path]]:
    """With their names below `folder`, in one order on any file system. Assets are often linked from another disk."""
    for parent, children, names in os.walk(folder, followlinks=True):
        children[:] = sorted(child for child in children if child not in skip and not child.startswith("."))
        for name in sorted(names):
            if not name.startswith("."):
                path = Path(parent, name)
                yield path.relative_to(folder).as_posix(), path


def _try_opengl(backend: str) -> None:
    import mujoco

    context = importlib.import_module(f"mujoco.{'glfw' if backend == 'glx' else backend}").GLContext(16, 16)
    context.make_current()
    model = mujoco.MjModel.from_xml_string('<mujoco><visual><quality shadowsize="0"/></visual></mujoco>')
    mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100).free()
