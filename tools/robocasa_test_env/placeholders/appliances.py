"""RoboCasa's own appliance models, where they are given without their meshes and textures."""

from __future__ import annotations

import tarfile
import xml.etree.ElementTree as ET
from pathlib import Path, PurePosixPath

from placeholders.mjcf import Vector, add

_SHAPE = ("type", "size", "pos", "quat", "euler", "fromto")


def read_models(path: Path) -> dict[str, bytes]:
    """From a folder or a tar archive that holds `KIND/NAME/model.xml`, by their paths below RoboCasa's assets."""
    if path.is_dir():
        files = {file.as_posix(): file.read_bytes() for file in path.rglob("model.xml")}
    else:
        with tarfile.open(path) as archive:
            files = {
                each.name: archive.extractfile(each).read() for each in archive if each.name.endswith("/model.xml")
            }
    return {"/".join(("fixtures", *PurePosixPath(name).parts[-3:])): text for name, text in files.items()}


def without_meshes(model: bytes, rgb: Vector) -> str:
    """Joints, regions and collision shapes stay as they are. Cameras see a copy of each collision shape."""
    root = ET.fromstring(model)
    root.set("model", "placeholder")
    root.find("asset").clear()
    for body in root.iter("body"):
        # Moving parts are darker, so that a door or a knob shows against its case.
        shade = 0.6 if body.find("joint") is not None else 1.0
        for geom in body.findall("geom"):
            if geom.get("mesh"):
                body.remove(geom)
            elif geom.get("class") == "collision":
                shape = {"type": "sphere"} | {key: geom.get(key) for key in _SHAPE if geom.get(key)}
                add(body, "geom", **shape, **{"class": "visual"}, mass=0, rgba=(*(shade * each for each in rgb), 1))
    return ET.tostring(root, encoding="unicode")
