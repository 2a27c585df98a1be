"""What each built-in suite's `scene_version` stands for: its starts, its rules, and the ends of a few episodes.

`python -m tests.fingerprints.fingerprints` stores the fingerprint of any version that has none. After a change that
cannot alter a score, such as renaming a condition or adding a task, delete the stored file and store it again.

Numbers are compared within a tolerance, since processors round differently. Episodes are played from stored actions,
so that a change to the expert is not taken for a change to the task.
"""

import inspect
import json
from contextlib import closing
from pathlib import Path
from types import CodeType

import numpy as np

from trivet.catalog.registry import find_benchmark
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId, EventKind, Verdict
from trivet.contract.values import Action

STORE = Path(__file__).parent / "stored"
PLAYED = {
    "robocasa365": ("OpenDrawer", "TurnOnMicrowave", "NavigateKitchen", "PickPlaceCounterToStove", "RinseSinkBasin"),
    "fallow": ("lid", "pan", "drawer", "pour", "oven"),
}
TOLERANCES = {"model": 1e-3, "rule": 0.0, "start": 1e-3, "end": 2e-3}
"""The start and the end are mostly in metres and radians. At the end, a larger number may differ by that share."""
_MODEL_ARRAYS = {
    "bodies": "body_pos body_mass body_inertia",
    "contacts": "geom_friction geom_solref geom_solimp geom_margin geom_condim",
    "joints": "jnt_range jnt_stiffness dof_damping dof_armature dof_frictionloss",
    "drives": "actuator_gainprm actuator_biasprm actuator_forcerange",
    "looks": "geom_rgba mat_rgba light_pos light_diffuse cam_pos cam_quat cam_fovy",
}
_SOLVER_OPTIONS = "timestep impratio density viscosity cone integrator solver iterations noslip_iterations"


class Suite:
    def __init__(self, name):
        self.name, self._benchmark = name, find_benchmark(name)
        self.simulator = self._benchmark.simulators[0]
        self.tasks = [task.name for task in self._benchmark.tasks]

    @property
    def path(self):
        return STORE / f"{self.name}-{self.simulator.scene_version}.json"

    def check(self, task):
        """Raise `AssertionError`, saying what to do, unless the task is as it was stored."""
        command = "python -m tests.fingerprints.fingerprints"
        assert self.path.exists(), f"{self.path.name} is missing. Store the new scene_version with: {command}"
        with np.load(self.path.with_suffix(".npz")) as actions:
            found = self._take(task, actions.get(task))
        changes = list(_differences(json.loads(self.path.read_text("utf-8")).get(task), found, ()))
        assert not changes, (
            f"{task} has changed, so its new scores cannot be paired with earlier ones. Undo the change, or raise "
            f"scene_version in {Path(inspect.getfile(type(self.simulator))).name} of {self.name}, say so in "
            f"CHANGELOG.md and run: {command}\n" + "\n".join(changes[:10])
        )

    def store(self):
        actions = {task: self._expert_actions(task) for task in PLAYED[self.name]}
        lines = [f"{json.dumps(task)}: {json.dumps(self._take(task, actions.get(task)))}" for task in self.tasks]
        STORE.mkdir(exist_ok=True)
        for outdated in STORE.glob(f"{self.name}-*"):
            outdated.unlink()
        np.savez_compressed(self.path.with_suffix(".npz"), **actions)
        self.path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")

    def _started(self, task):
        """The tasks take the splits in turn."""
        splits = self._benchmark.splits
        environment = self.simulator.open(task, SimulatorOptions(renderer="raster"))
        environment.reset(EpisodeId(task=task, split=splits[self.tasks.index(task) % len(splits)], seed=1, index=1))
        return closing(environment)

    def _expert_actions(self, task):
        with self._started(task) as environment:
            expert, actions, verdict = self.simulator.expert(environment), [], None
            while verdict is None:
                action = expert()
                assert not isinstance(action, Verdict), f"The expert failed {task}. Put another task in PLAYED."
                actions.append(np.asarray(action.values, np.float32))
                verdict = environment.step(Action(actions[-1].astype(float), action.kind))
        return np.array(actions)

    def _take(self, task, actions):
        with self._started(task) as environment:
            start = environment.evidence()
            if self.name == "fallow":
                model, rule = environment.world.model, start.configuration["thresholds"]
            else:
                goal = environment.episode.goal
                model = environment.episode.model
                rule = {part: [*map(_described, getattr(goal, part))] for part in ("success", "strict", "stages")}
            found = {
                "instruction": start.instruction,
                "model": _summarised(model),
                "rule": rule,
                "start": _positions(start.initial_state),
            }
            if actions is not None:
                found["end"] = _played(environment, actions)
        return _rounded(found)


def _played(environment, actions):
    steps, verdict = 0, None
    while verdict is None and steps < len(actions):
        steps, verdict = steps + 1, environment.step(Action(actions[steps].astype(float)))
    end = environment.evidence()
    return {
        "outcome": verdict and verdict.outcome.value,
        "steps": steps,
        "stages": {event.subject: event.step for event in end.events if event.kind is EventKind.STAGE},
        "task": end.final_state.get("task"),
        **_positions(end.final_state),
    }


def _positions(state):
    joints = [abs(position) for position in state.get("joints", {}).values()]
    objects = {name: pose[:3] for name, pose in state["objects"].items()}
    return {"hand": state["ee_pose"][:3], "base": state.get("base_pose", [])[:3], "joints": sum(joints), **objects}


def _summarised(model):
    arrays = {part: [getattr(model, name) for name in names.split()] for part, names in _MODEL_ARRAYS.items()}
    # The frame that MuJoCo gives a round or open mesh is a matter of rounding, so only its spread counts.
    meshes = np.split(model.mesh_vert.astype(float), model.mesh_vertadr[1:])
    radii = np.array([np.linalg.norm(vertices.std(axis=0)) for vertices in meshes])
    arrays["shapes"] = [model.geom_size[model.geom_dataid < 0], radii]
    solver = [*model.opt.gravity, *(getattr(model.opt, name) for name in _SOLVER_OPTIONS.split())]
    return {part: [*map(_log_sum, each)] for part, each in arrays.items()} | {"solver": _described(solver)}


def _log_sum(array):
    """A change of 1% in any element moves it by about 0.01, whether that is a spoon's mass or a wall's."""
    return float(np.arcsinh(array.astype(float) / 1e-4).sum())


def _described(thing):
    """A condition's class, its arguments and the limits that are written in its code, as one line."""
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(_described, thing))}]"
    if isinstance(thing, float):
        return f"{thing:.4g}"
    if not hasattr(thing, "holds"):
        return str(thing if isinstance(thing, int | str | None) else getattr(thing, "name", type(thing).__name__))
    arguments = [value for name, value in vars(thing).items() if name != "memory"]
    methods = [inspect.unwrap(getattr(thing, name)) for name in ("holds", "update") if hasattr(thing, name)]
    limits = sorted({limit for method in methods for limit in _numbers_in(method.__code__)})
    return f"{type(thing).__name__}{_described(arguments)}{_described(limits) if limits else ''}"


def _numbers_in(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _numbers_in(constant)
        elif type(constant) is float or (type(constant) is int and constant > 2):  # The smallest are indices.
            yield constant


def _rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


def _differences(stored, found, place):
    if isinstance(stored, dict) and isinstance(found, dict):
        for key in stored | found:
            yield from _differences(stored.get(key), found.get(key), (*place, key))
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        for number, pair in enumerate(zip(stored, found, strict=True)):
            yield from _differences(*pair, (*place, number))
    elif not _agree(stored, found, place):
        yield f"  {'.'.join(map(str, place))} was {stored}, and is now {found}"


def _agree(stored, found, place):
    if isinstance(stored, float) and isinstance(found, float):
        return abs(found - stored) <= TOLERANCES[place[0]] * (max(1, abs(stored)) if place[0] == "end" else 1)
    if place[:1] == ("end",) and type(stored) is type(found) is int:  # A step on which something happened.
        return abs(found - stored) <= 2
    return stored == found


if __name__ == "__main__":
    for suite in map(Suite, PLAYED):
        if suite.path.exists():
            print(f"{suite.path.name} is stored already, and stays as it is. Raise scene_version to replace it.")
        else:
            suite.store()
            print(f"Stored {suite.path.name}.")
