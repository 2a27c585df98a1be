"""Writes a task's scene as MJCF or USD, and reads one back."""

from __future__ import annotations

import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import PIL.Image

from trivet.contract.errors import UsageError, missing_extra
from trivet.fallow.environment import SETTLING_STEPS
from trivet.fallow.sensors.cameras import CAMERAS
from trivet.fallow.station.building import build_spec, built_in_model
from trivet.fallow.station.kitchen import DRAWER, WORKTOP
from trivet.fallow.station.robot import PHYSICS_HZ
from trivet.fallow.tasks.task import FallowTask
from trivet.robots.fixed_panda.robot import FixedPanda
from trivet.robots.panda import ARM_JOINTS, FINGERS, HAND, PADS, ROOT

_MJCF_SUFFIXES, _USD_SUFFIXES = (".xml", ".mjcf"), (".usd", ".usda", ".usdc")


def write_stage(task: type[FallowTask], to: str | os.PathLike[str]) -> Path:
    """Returns the folder, beside the file, that holds its textures. Neither may exist yet."""
    path = Path(to)
    as_usd, textures = _is_usd(path), path.with_name(f"{path.name.replace('.', '_')}_textures")
    if taken := next((each for each in (path, textures) if each.exists()), None):
        raise UsageError(f"{taken} already exists, and may have been edited. Remove it, or choose another name.")
    with tempfile.TemporaryDirectory() as scratch:
        draft, spec = Path(scratch, f"stage{path.suffix.lower()}"), build_spec(task)
        _move_textures_to_files(spec, draft.with_name(textures.name))
        if as_usd:
            _write_usd(task, spec, draft)
        else:
            spec.compile()
            draft.write_text(spec.to_xml(), encoding="utf-8")
        try:
            shutil.copytree(draft.with_name(textures.name), textures)
            shutil.copyfile(draft, path)
        except OSError as error:
            raise UsageError(f"Could not write {path}: {error.strerror or error}.") from None
    return textures


def load_stage(stage_path: str | os.PathLike[str], task: type[FallowTask]) -> mujoco.MjModel:
    """Raises `UsageError` if the file cannot be read, or lacks something that the task needs."""
    path = Path(stage_path)
    remedy = f"Write a fresh one with: trivet stage fallow-{task.name} FILE"
    as_usd = _is_usd(path)
    if not path.is_file():
        raise UsageError(f"There is no stage file at {path}. {remedy}")
    try:
        if as_usd:
            from trivet.sim.usd.reading import read_stage

            spec = read_stage(path)
        else:
            spec = mujoco.MjSpec.from_string(path.read_text(encoding="utf-8-sig"))
            spec.modelfiledir = str(path.resolve().parent)
        for each in task.objects:  # Their masses vary, which MuJoCo's shortcut for simple bodies would not notice.
            if body := spec.body(each.name):
                body.simple = False
        model = spec.compile()
    except (ValueError, OSError, mujoco.FatalError) as error:
        raise UsageError(f"Could not load {path}: {str(error).strip()}\n{remedy}") from None
    if faults := _faults(model, task):
        raise UsageError(f"{path} cannot run the {task.name} task: {'; '.join(faults)}. {remedy}")
    return model


def _is_usd(path: Path) -> bool:
    if path.suffix.lower() not in (*_MJCF_SUFFIXES, *_USD_SUFFIXES):
        raise UsageError(
            f"The name of a stage file ends in {' or '.join(_MJCF_SUFFIXES)} for MJCF, "
            f"or {', '.join(_USD_SUFFIXES)} for USD, but this is {path.name!r}."
        )
    if path.suffix.lower() in _USD_SUFFIXES and not importlib.util.find_spec("pxr"):
        raise missing_extra("A USD stage", "usd")
    return path.suffix.lower() in _USD_SUFFIXES


def _move_textures_to_files(spec: mujoco.MjSpec, folder: Path) -> None:
    """Both formats can hold meshes, but not pixels."""
    folder.mkdir()
    for texture in spec.textures:
        pixels = np.frombuffer(bytes(texture.data), np.uint8).reshape(texture.height, texture.width, 3)
        texture.file, texture.data = f"{folder.name}/{texture.name}.png", b""
        PIL.Image.fromarray(pixels).save(folder.parent / texture.file)
    spec.modelfiledir = str(folder.parent)


def _write_usd(task: type[FallowTask], spec: mujoco.MjSpec, path: Path) -> None:
    """As an episode begins: settled, and with each drive aimed so that it bears the arm's weight."""
    from trivet.sim.usd.looks import write_looks
    from trivet.sim.usd.physics import PhysicsStage

    model = spec.compile()
    data = mujoco.MjData(model)
    for joint, position in task.starting_joints.items():
        data.joint(joint).qpos = position
    arm = FixedPanda(model, data)
    arm.reset()
    for _ in range(SETTLING_STEPS.start):
        arm.hold()
    arm.reset()
    arm.aim_drives_to_hold()
    physics = PhysicsStage(model, data, spec.modelname)
    write_looks(physics, model, {texture.name: texture.file for texture in spec.textures})
    physics.stage.GetRootLayer().Export(str(path))


def _faults(model: mujoco.MjModel, task: type[FallowTask]) -> list[str]:
    reference, objects = built_in_model(task), [each.name for each in task.objects]
    needed = {
        "body": [ROOT, HAND, WORKTOP, DRAWER, *objects, *task.fixtures],
        "joint": [reference.joint(index).name for index in range(reference.njnt)],
        "actuator": [*ARM_JOINTS, *FINGERS],
        "geom": [*PADS, *task.geoms],
        "site": [reference.site(index).name for index in range(reference.nsite)],
        "camera": list(CAMERAS),
    }
    faults = [
        f"it has no {kind} named {name!r}"
        for kind, names in needed.items()
        for name in names
        if mujoco.mj_name2id(model, mujoco.mju_str2Type(kind), name) < 0
    ]
    if faults:
        return faults[:5]
    rules = {
        f"its timestep must be 1/{PHYSICS_HZ} s": abs(model.opt.timestep * PHYSICS_HZ - 1) < 1e-5,
        "its friction cone must be elliptic": model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC,
        "the arm's joints and drives must keep their order": all(
            (np.diff([find(name).id for name in needed["actuator"]]) == 1).all()
            for find in (model.joint, model.actuator)
        ),
        "each joint must keep its type": all(model.joint(n).type == reference.joint(n).type for n in needed["joint"]),
    }
    return [rule for rule, holds in rules.items() if not holds]
