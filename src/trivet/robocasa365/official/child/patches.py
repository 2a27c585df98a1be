"""Every change that Trivet makes to RoboCasa and robosuite. All are in memory, and none alters physics or pixels.

Each function's docstring is what a run's manifest says of it. Each returns a test of whether it has taken effect, which
is given the task's object after a reset.
"""

from __future__ import annotations

import functools
import io
import marshal
import os
import sys
import types
import xml.etree.ElementTree as ET
from collections.abc import Callable
from typing import Any

TookEffect = Callable[[Any], bool]
OBSERVED = {
    "ee_pose": ("robot0_base_to_eef_pos", "robot0_base_to_eef_quat", "robot0_gripper_qpos"),
    "base_pose": ("robot0_base_pos", "robot0_base_quat"),
}
"""robosuite's observables, by the state that they make up."""
_ONE_CAMERA = "robot0_eye_in_hand_image"
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


def order_counter_regions() -> TookEffect:
    """A counter's candidate regions keep their order, where a set put them in the order of their memory addresses."""
    from robocasa.models.fixtures import counter

    counter.set = dict.fromkeys
    # Only some tasks reach that line, so the test is that the function still has it.
    return lambda env: "set" in counter.Counter.get_reset_regions.__code__.co_names


def seed_every_generator() -> TookEffect:
    """A NumPy generator that is made without a seed takes one from the episode."""
    import numpy as np

    make_generator = np.random.default_rng

    def seeded(seed: Any = None) -> Any:
        return make_generator(np.random.randint(2**31, size=4) if seed is None else seed)  # noqa: NPY002

    return _replace(np.random, "default_rng", seeded)


def keep_object_models_in_memory() -> TookEffect:
    """The temporary copy of an object's XML stays in memory, and is not written into the install."""
    from robocasa.models.objects import objects
    from robosuite.models import base

    unwritten: dict[str, str] = {}
    read_back: list[str] = []

    class Unwritten(io.StringIO):
        def __init__(self, path: str) -> None:
            super().__init__()
            self.path = path

        def close(self) -> None:
            if not self.closed:
                unwritten[self.path] = self.getvalue()
            super().close()

    def open_unless_writing(path: Any, mode: str = "r", **options: Any) -> Any:
        return Unwritten(os.fspath(path)) if mode == "w" else open(path, mode, **options)  # noqa: PTH123

    def parse(source: Any) -> Any:
        if source not in unwritten:
            return ET.parse(source)
        read_back[:] = [source]
        return ET.parse(io.StringIO(unwritten.pop(source)))

    objects.open = open_unless_writing
    base.ET = types.SimpleNamespace(**{**vars(ET), "parse": parse})
    return lambda env: bool(read_back or not env.objects)


def draw_on_demand() -> TookEffect:
    """The cameras note what they would have drawn, and it is drawn when it is asked for, less what is out of view."""
    from robosuite.environments import base

    from trivet.robocasa365.official.child.frame_capture import FrameCapture

    return _replace(base, "MjRenderContextOffscreen", FrameCapture)


def parse_yaml_once() -> TookEffect:
    """Each YAML file is parsed once, and copied after that."""
    import yaml

    @functools.cache
    def parsed(text: str | bytes) -> bytes:
        return marshal.dumps(yaml.load(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)))

    def load(source: Any) -> Any:
        return marshal.loads(parsed(source if isinstance(source, str | bytes) else source.read()))

    return _replace(yaml, "safe_load", load)


def search_xml_in_one_pass() -> TookEffect:
    """A search of a model's XML no longer copies all that it has found at every element."""
    from robosuite.utils import mjcf_utils

    def find_elements(root: Any, tags: Any, attribs: Any = None, return_first: bool = True) -> Any:
        wanted, values = [tags] if isinstance(tags, str) else tags, (attribs or {}).items()
        elements = root.iter(tags if isinstance(tags, str) else None)
        found = (each for each in elements if each.tag in wanted and all(each.get(k) == v for k, v in values))
        return next(found, None) if return_first else list(found) or None

    original = mjcf_utils.find_elements
    users = [module for module in list(sys.modules.values()) if vars(module).get("find_elements") is original]
    tests = [_replace(module, "find_elements", find_elements) for module in users]
    return lambda env: any(test(env) for test in tests)


def write_xml_in_one_pass() -> TookEffect:
    """A model's XML, which a reset writes three times, is written without a search for namespaces."""
    from robocasa.environments.kitchen import kitchen
    from robosuite.environments import base as environments
    from robosuite.models import base as models

    def tostring(root: ET.Element, encoding: str = "utf8") -> str | bytes:
        text = "".join(_xml_pieces(root, []))
        return text if encoding == "unicode" else text.encode()

    tests = []
    for module in (kitchen, environments, models):
        module.ET = types.SimpleNamespace(**vars(module.ET))
        tests.append(_replace(module.ET, "tostring", tostring))
    return lambda env: all(test(env) for test in tests)


def _xml_pieces(element: ET.Element, pieces: list[str]) -> list[str]:
    """Appends to `pieces`. MuJoCo's format has no text between its tags."""
    attributes = "".join([f' {name}="{value.translate(_XML_ESCAPES)}"' for name, value in element.items()])
    pieces.append(f"<{element.tag}{attributes}>")
    for child in element:
        _xml_pieces(child, pieces)
    pieces.append(f"</{element.tag}>")
    return pieces


def skip_spare_robot_model() -> TookEffect:
    """The model of the robot alone, which a kitchen never reads, is not compiled on every reset."""
    from robosuite.models.robots.robot_model import RobotModel

    return _replace(RobotModel, "set_mujoco_model", lambda self, mujoco_model=None: None)


def count_actions_once() -> TookEffect:
    """The robot counts its action's values once an episode, and not three times in every physics step."""
    from robosuite.robots.robot import Robot

    count = Robot.action_dim.fget
    remembered = functools.lru_cache(maxsize=1)(lambda robot, controller: count(robot))
    Robot.action_dim = property(lambda robot: remembered(robot, robot.composite_controller))
    return lambda env: remembered.cache_info().hits > 0


def observe_only_what_is_read() -> TookEffect:
    """Sensors that no policy is sent are not kept up to date."""
    from robocasa.environments.kitchen.kitchen import Kitchen

    set_up, names = Kitchen._setup_observables, [*(key for keys in OBSERVED.values() for key in keys), _ONE_CAMERA]
    Kitchen._setup_observables = lambda env: {name: each for name, each in set_up(env).items() if name in names}
    return lambda env: set(env._observables) == set(names)


def look_up_contacts_in_sets() -> TookEffect:
    """The test of whether two things touch reads the list of contacts once."""
    from robosuite.utils import sim_utils

    def names(geoms: Any) -> set[str]:
        return {geoms} if isinstance(geoms, str) else set(getattr(geoms, "contact_geoms", geoms))

    def check_contact(sim: Any, geoms_1: Any, geoms_2: Any = None) -> bool:
        name_of, first = sim.model._geom_id2name, names(geoms_1)
        pairs = sim.data._data.contact.geom.tolist()
        others = {name_of[b] for a, b in pairs if name_of[a] in first}
        others |= {name_of[a] for a, b in pairs if name_of[b] in first}
        return bool(others) and (geoms_2 is None or not others.isdisjoint(names(geoms_2)))

    was_called = _replace(sim_utils, "check_contact", check_contact)
    return lambda env: not env.check_contact([]) and was_called(env)


def skip_distant_pairs() -> TookEffect:
    """A physics step leaves out the pairs of bodies that are proven to be apart, and the drag on what cannot move."""
    from robosuite.utils.binding_utils import MjSim

    from trivet.robocasa365.official.child.half_step import FirstHalfStep

    def step1(sim: Any) -> None:
        if not hasattr(sim, "first_half_step"):
            sim.first_half_step = FirstHalfStep(sim.model._model, sim.data._data)
        sim.first_half_step()

    return _replace(MjSim, "step1", step1)


def control_without_copies() -> TookEffect:
    """Between actions the controllers do the same arithmetic with less Python. Each action checks it, bit for bit."""
    from robosuite.robots.wheeled_robot import WheeledRobot

    from trivet.robocasa365.official.child.control import HeldGoalControl

    stock_control = WheeledRobot.control

    def control(robot: Any, action: Any, policy_step: bool = False) -> None:
        if not policy_step:
            robot.sim.held_goal_control.apply()
            return
        stock_control(robot, action, policy_step)
        if not hasattr(robot.sim, "held_goal_control"):
            # An episode's first command comes from readings that robosuite took before the robot was placed.
            robot.sim.held_goal_control = HeldGoalControl(robot)
        elif not robot.sim.held_goal_control.agrees():
            raise RuntimeError("This robosuite's controllers are not those that control_without_copies was made for.")

    return _replace(WheeledRobot, "control", control)


PATCHES = (
    order_counter_regions,
    seed_every_generator,
    keep_object_models_in_memory,
    draw_on_demand,
    parse_yaml_once,
    search_xml_in_one_pass,
    write_xml_in_one_pass,
    skip_spare_robot_model,
    count_actions_once,
    observe_only_what_is_read,
    look_up_contacts_in_sets,
    skip_distant_pairs,
    control_without_copies,
)


def apply_patches() -> dict[str, TookEffect]:
    tests: dict[str, TookEffect] = {}
    for patch in PATCHES:
        try:
            tests[patch.__name__] = patch()
        except (ImportError, AttributeError):  # What it changes has moved.
            tests[patch.__name__] = lambda env: False
    return tests


def _replace(owner: Any, name: str, replacement: Callable[..., Any]) -> TookEffect:
    """It has taken effect once the replacement has been called."""
    called = False

    def noting(*arguments: Any, **keywords: Any) -> Any:
        nonlocal called
        called = True
        return replacement(*arguments, **keywords)

    setattr(owner, name, noting)
    return lambda env: called
