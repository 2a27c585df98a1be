"""The Panda's meshes, read from the installed Gymnasium-Robotics and simplified once into the cache."""

from __future__ import annotations

import functools
import hashlib
import importlib.metadata
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trivet.cache.entries import entry_path, read_entry, write_entry
from trivet.cache.folder import cache_folder
from trivet.sim.meshes import Surface

_FOLDER = "gymnasium_robotics/envs/assets/kitchen_franka/franka_assets/meshes"
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])

# The files have no colours, but each painted piece is a connected surface of its own. For each file, the pieces that
# are kept, by rank in size: their finish, and how many triangles they are left with.
_PIECES: dict[str, dict[int, tuple[str, int]]] = {
    "link0": {0: ("white", 1000), **dict.fromkeys((1, 2, 3, 4), ("dark", 60)), **dict.fromkeys((8, 9), ("white", 40))},
    "link1": {0: ("white", 800)},
    "link2": {0: ("white", 800)},
    "link3": {0: ("white", 800), 1: ("dark", 160), 2: ("white", 80), 3: ("white", 80)},
    "link4": {0: ("white", 800), 1: ("dark", 160), 2: ("white", 80), 3: ("white", 80)},
    "link5": {0: ("white", 900), 1: ("dark", 240)},
    "link6": {0: ("white", 900), 1: ("dark", 200), 2: ("dark", 140), 3: ("white", 80)}
    | dict.fromkeys(range(4, 9), ("dark", 24))
    | {9: ("white", 151), 17: ("white", 22)},
    "link7": {0: ("white", 400), 1: ("dark", 240), 2: ("dark", 60), 3: ("white", 60), 4: ("dark", 60), 6: ("dark", 30)},
    "hand": {0: ("white", 500), 1: ("dark", 300), 2: ("white", 120), 3: ("white", 100)},
    "finger": {0: ("grey", 262), 1: ("grey", 254), 2: ("dark", 56), 3: ("dark", 52)},
}


@functools.cache
def visual_surfaces() -> dict[tuple[str, str], Surface]:
    """By file name and finish."""
    recipe = Path(__file__).read_bytes(), asset_hashes(), importlib.metadata.version("fast-simplification")
    path = entry_path(cache_folder() / "meshes", "panda", *recipe)
    if (data := read_entry(path)) is None:
        archive = io.BytesIO()
        np.savez(archive, **_simplify())
        write_entry(path, data := archive.getvalue())
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        corners = {key: arrays[key] for key in arrays}
    return {(key.split("/")[0], key.split("/")[1]): _surface(triangles) for key, triangles in corners.items()}


@functools.cache
def hull_surface(name: str) -> Surface:
    return _surface(_read_corners(_path("collision", name)))


@functools.cache
def asset_hashes() -> dict[str, str]:
    return {
        f"panda/{kind}/{name}.stl": hashlib.sha256(_path(kind, name).read_bytes()).hexdigest()
        for kind in ("visual", "collision")
        for name in _PIECES
    }


def _path(kind: str, name: str) -> Path:
    return _folder() / kind / f"{name}.stl"


@functools.cache
def _folder() -> Path:
    # Located without importing the package, which would register its environments and print notices.
    return Path(str(importlib.metadata.distribution("gymnasium-robotics").locate_file(_FOLDER)))


def _read_corners(path: Path) -> NDArray[np.float32]:
    return np.fromfile(path, dtype=_STL_TRIANGLE, offset=84)["corners"]


def _weld(corners: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    vertices, faces = np.unique(corners.reshape(-1, 3).round(6), axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)


def _surface(corners: NDArray[np.float32]) -> Surface:
    vertices, faces = _weld(corners)
    return Surface(vertices, faces=faces)


def _simplify() -> dict[str, Any]:
    """The corners of the remaining triangles, by "name/finish"."""
    import fast_simplification
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    kept: dict[str, list[NDArray[np.float32]]] = {}
    for name, pieces in _PIECES.items():
        vertices, faces = _weld(_read_corners(_path("visual", name)))
        edges = faces[:, [0, 0]].ravel(), faces[:, 1:].ravel()
        graph = coo_array((np.ones(len(edges[0])), edges), shape=(len(vertices),) * 2)
        piece_of_face = connected_components(graph, directed=False)[1][faces[:, 0]]
        by_size = np.argsort(-np.bincount(piece_of_face), kind="stable")
        for rank, (finish, count) in pieces.items():
            points, triangles = _weld(vertices[faces[piece_of_face == by_size[rank]]])
            if count < len(triangles):
                # The library's error thresholds are absolute, and suit millimetres.
                points, triangles = fast_simplification.simplify(points * 1000, triangles, target_count=count)
                points = points / 1000
            kept.setdefault(f"{name}/{finish}", []).append(points[triangles].astype(np.float32))
    return {key: np.concatenate(corners) for key, corners in kept.items()}
