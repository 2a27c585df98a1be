"""Runs Trivet's real child on a make-believe RoboCasa, which starts in a moment and has whatever fault is asked for.

`install(folder)` writes an "interpreter" that runs this file as `stand_in.py FOLDER launcher.py DESCRIPTOR TARGET`.
"""

import ctypes
import json
import os
import runpy
import signal
import sys
import types
from pathlib import Path

import numpy as np

FIXTURES = ("blenders", "coffee_machines", "fridges", "microwaves", "sinks", "stoves")
ASSETS = (
    "arenas/empty.xml",
    "scenes/layout.yaml",
    "textures/oak.png",
    "generative_textures/tiles.png",
    *(f"fixtures/{name}/model.xml" for name in FIXTURES),
    *(
        f"objects/{name}/mug/{file}"
        for name in ("objaverse", "lightwheel", "aigen_objs")
        for file in ("m.xml", "m.obj")
    ),
)
SOUND = {
    "versions": {"numpy": "2.2.5", "mujoco": "3.3.1", "robosuite": "1.5.2", "robocasa": "1.0.0"},
    "tasks": ["CloseBlenderLid", "TurnOnMicrowave", "GarnishPancake"],
    "defers_loading": True,
    "timestep": 0.002,
    "shows_sites": False,
    "mugs": 1,
    "succeeds_at": None,
    "faults": [],  # One for each child that starts an episode: `[request, kind]`.
}


def install(folder, **changes):
    """Returns the interpreter. A version of None leaves that package out."""
    for name in ASSETS:
        (assets(folder) / name).parent.mkdir(parents=True, exist_ok=True)
        (assets(folder) / name).write_text("a")
    (folder / "robocasa" / "kitchen.py").write_text("a")
    versions = SOUND["versions"] | changes.get("versions", {})
    (folder / "settings.json").write_text(json.dumps(SOUND | changes | {"versions": versions}))
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "{folder}" "$@"\n')
    python.chmod(0o755)
    return python


def assets(folder):
    return folder / "robocasa" / "models" / "assets"


def children(folder):
    """The ids of the processes that have started an episode."""
    path = folder / "children"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


class Session:
    def __init__(self):
        earlier = len(children(FOLDER))
        self.fault = SETTINGS["faults"][earlier] if earlier < len(SETTINGS["faults"]) else None
        self.resets = 0
        with (FOLDER / "children").open("a") as file:
            print(os.getpid(), file=file)

    def reset(self, task, split, seed):
        self.steps, self.resets = 0, self.resets + 1
        self.qpos = np.array([seed + self.resets * (self.fault == ["reset", "remember"])], float)
        self._misbehave("reset")
        configuration = {"split": split, "layout": 11, "style": 12, "objects": {}}
        return {"instruction": task, "configuration": configuration, "row": self._row(), **self.state()}

    def step(self, action):
        self._misbehave("step")
        self.steps, self.qpos = self.steps + 1, self.qpos + action.sum()
        return {"success": self.steps == SETTINGS["succeeds_at"], "unstable": False, "row": self._row()}

    def state(self):
        return {"qpos": self.qpos, "qvel": np.zeros(1), "objects": {}}

    def _row(self):
        return {"ee_pose": np.eye(9)[6], "base_pose": np.eye(7)[6], "qpos": self.qpos}

    def _misbehave(self, request):
        if self.fault == [request, "hang"]:
            (FOLDER / "hanging").touch()
            ctypes.PyDLL(None).sleep(600)  # Holds the interpreter's lock, so no Python thread can end the process.
        if self.fault == [request, "crash"]:
            print("the last thing that it printed")
            os.kill(os.getpid(), signal.SIGABRT)
        if self.fault == [request, "raise"]:
            raise RuntimeError("Ran _load_model() 50 times")


def _module(name, **attributes):
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(attributes)


def _pretend():
    space, versions = types.SimpleNamespace, SETTINGS["versions"]
    start = (lambda self, load_model_on_init: None) if SETTINGS["defers_loading"] else (lambda self: None)
    np.__version__ = versions["numpy"]
    _module("mujoco")
    _module("robosuite", __path__=[str(FOLDER / "robosuite")], macros=space(SIMULATION_TIMESTEP=SETTINGS["timestep"]))
    _module("robosuite.environments.base", MujocoEnv=space(__init__=start), REGISTERED_ENVS=SETTINGS["tasks"])
    _module("robocasa", __path__=[str(FOLDER / "robocasa")], macros=space(SHOW_SITES=SETTINGS["shows_sites"]))
    categories = {"mug": {"objaverse": space(mjcf_paths=["m.xml"] * SETTINGS["mugs"])}, "leek": {"aigen": None}}
    _module("robocasa.models.objects.kitchen_object_utils", OBJ_CATEGORIES=categories)
    _module("trivet.robocasa365.official.child.session", RobocasaSession=Session)
    for name in ("mujoco", "robosuite", "robocasa"):
        sys.modules[name].__version__ = versions[name]
        if versions[name] is None:
            sys.modules[name] = None


if __name__ == "__main__":
    FOLDER = Path(sys.argv[1])
    SETTINGS = json.loads((FOLDER / "settings.json").read_text())
    _pretend()
    del sys.argv[:2]
    runpy.run_path(sys.argv[0], run_name="__main__")
