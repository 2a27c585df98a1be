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
    "tasks": ["CloseBlenderLid", "NavigateKitchen", "TurnOnMicrowave", "GarnishPancake"],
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


_BODIES = ["world", "robot0_base", "mobilebase0_base", "robot0_right_hand"]
_BODIES += [f"gripper0_right_{name}" for name in ("right_gripper", "eef", "leftfinger", "rightfinger")]
_JOINTS = [f"mobilebase0_joint_{name}" for name in ("mobile_forward", "mobile_side", "mobile_yaw", "torso_height")]
_JOINTS += [*(f"robot0_joint{n}" for n in range(1, 8)), *(f"gripper0_right_finger_joint{n}" for n in (1, 2))]
_MEASURED = {
    **dict.fromkeys(("qpos", "qvel"), np.zeros(len(_JOINTS))),
    "xpos": np.zeros((len(_BODIES), 3)),
    "xmat": np.tile(np.eye(3).ravel(), (len(_BODIES), 1)),
    "contacts": np.zeros((0, 2), int),
    "normal_forces_n": np.zeros(0),
    "target_position": np.zeros(3),
    "target_rotation": np.eye(3),
    "finger_target_m": 0.0,
}


def _bare_scene():
    """A robot that has no shape, in an empty room: enough for NavigateKitchen."""
    arrays = {"body_parentid": np.array([0, 0, 1, 2, 3, 4, 4, 4]), "geom_bodyid": np.zeros(0, int)}
    return {
        "names": {"body": _BODIES, "joint": _JOINTS, "geom": [], "site": []},
        "arrays": arrays | {"jnt_bodyid": np.full(len(_JOINTS), 2), "jnt_qposadr": np.arange(len(_JOINTS))},
        "solid": np.zeros(0, bool),
        **{kind: {} for kind in ("roots", "objects", "fixtures", "counters", "lids")},
        "choices": {"target_pos": [3, 0, 0], "target_ori": [0, 0, 0]},
    }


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
        idle = ["draw_on_demand"] * (self.fault == ["reset", "ignore a patch"])
        start = {"instruction": task, "configuration": configuration, "idle_patches": idle, "scene": _bare_scene()}
        return start | {"row": self._row(), "measured": _MEASURED, **self.state()}

    def step(self, action):
        self._misbehave("step")
        self.steps, self.qpos = self.steps + 1, self.qpos + action.sum()
        return {
            "success": self.steps == SETTINGS["succeeds_at"],
            "unstable": False,
            "row": self._row(),
            "measured": _MEASURED,
        }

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
