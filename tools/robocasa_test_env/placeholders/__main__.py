"""Writes a placeholder wherever the RoboCasa of this interpreter expects an asset. No real asset is replaced.

Its one optional argument is a folder or an archive of real appliance models, which take the place of the boxes.
"""

from __future__ import annotations

import hashlib
import importlib.util
import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path

import yaml
from PIL import Image, ImageDraw

from placeholders.appliances import read_models, without_meshes
from placeholders.fixtures import cabinet_part, fixture
from placeholders.mjcf import Model, Size
from placeholders.objects import kitchen_object, usable_as_object

PACKAGE = Path(importlib.util.find_spec("robocasa").origin).parent
ASSETS = PACKAGE / "models" / "assets"
FIXTURE_CODE = "\n".join(path.read_text() for path in (PACKAGE / "models" / "fixtures").glob("*.py"))
REGISTRY_FOLDERS = {"objaverse": "objaverse", "aigen": "aigen_objs", "lightwheel": "lightwheel"}
INSTANCES = 2
"""One for each of the splits `pretrain` and `target`."""


def colour(name: str) -> tuple[float, ...]:
    return tuple(0.35 + byte / 510 for byte in hashlib.sha256(name.encode()).digest()[:3])


def texture(name: str) -> Image.Image:
    """It has a darker corner, so that a renderer that maps or flips it wrongly shows."""
    rgb = colour(name)
    image = Image.new("RGB", (32, 32), tuple(round(255 * channel) for channel in rgb))
    ImageDraw.Draw(image).rectangle((0, 0, 11, 19), tuple(round(200 * channel) for channel in rgb))
    return image


def texture_paths() -> Iterator[Path]:
    for text in [FIXTURE_CODE, *(path.read_text() for path in ASSETS.rglob("*.yaml"))]:
        yield from (ASSETS / name for name in re.findall(r"\b(?:generative_)?textures/[\w/.-]+\.png", text))
    for path in list(ASSETS.rglob("*.xml")):
        names = set(re.findall(r'file="([^"]+\.png)"', path.read_text())) - {"unused.png"}
        yield from ((path.parent / name).resolve() for name in names)


def cabinet_parts() -> Iterator[tuple[str, Model]]:
    for folder, name, size in (
        ("handles", "handle", Size(0.008, 0.02, 0.1)),
        ("cabinets/cabinet_panels", "door", Size(0.25, 0.015, 0.4)),
    ):
        for path in re.findall(rf"fixtures/{folder}/\w+/model\.xml", FIXTURE_CODE):
            yield path, cabinet_part(name, size)


def fixtures() -> Iterator[tuple[str, Model]]:
    for registry in sorted((ASSETS / "fixtures" / "fixture_registry").glob("*.yaml")):
        for entry in yaml.safe_load(registry.read_text()).values():
            if entry and (path := entry.get("xml")):
                model = fixture(registry.stem, colour(path))
                # Accessories on the counters share their folders with the objects, and so may be drawn as one.
                if path.startswith("objects/"):
                    model = usable_as_object(model)
                yield path if path.endswith(".xml") else f"{path}/model.xml", model


def objects() -> Iterator[tuple[str, Model]]:
    # Importing the module would import all of RoboCasa, which then lists the objects that are not there yet.
    categories = runpy.run_path(str(PACKAGE / "models" / "objects" / "kitchen_objects.py"))["OBJ_CATEGORIES"]
    for name, category in categories.items():
        for registry in filter(category.__contains__, REGISTRY_FOLDERS):
            files = ["lid/model.xml" if category[registry].get("is_auxiliary_obj") else "model.xml"]
            if name == "sandwich_bread":
                files.append("model_upright.xml")
            for folder in category[registry].get("model_folders", [f"{REGISTRY_FOLDERS[registry]}/{name}"]):
                for path in (f"objects/{folder}/placeholder_{i}/{file}" for i in range(INSTANCES) for file in files):
                    yield (
                        path,
                        kitchen_object(name, category[registry].get("scale", 1.0), colour(path), "upright" in path),
                    )


def is_vacant(path: Path) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    return not path.exists() or path.read_bytes().startswith(b'<mujoco model="placeholder"')


if __name__ == "__main__":
    for path in filter(is_vacant, texture_paths()):
        texture(path.name).save(path)
    appliances = read_models(Path(sys.argv[1])) if sys.argv[1:] else {}
    # An accessory shares its path with an object, and must stay an accessory.
    models = dict([*objects(), *fixtures(), *cabinet_parts()])
    if sys.argv[1:] and models.keys().isdisjoint(appliances):
        sys.exit(f"{sys.argv[1]} holds none of RoboCasa's appliances. It should have KIND/NAME/model.xml for each.")
    for name, model in models.items():
        if is_vacant(ASSETS / name):
            real = appliances.get(name)
            (ASSETS / name).write_text(without_meshes(real, colour(name)) if real else model.text())
    print(f"{len(models.keys() & appliances)} appliances are RoboCasa's own models.")
    print(f"RoboCasa's placeholder assets are in {ASSETS}.")
