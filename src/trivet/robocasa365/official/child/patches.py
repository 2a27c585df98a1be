"""Every change that Trivet makes to RoboCasa and robosuite. All are in memory, and none alters physics or pixels.

Each function's docstring is what a run's manifest says of it.
"""

from __future__ import annotations

import copy
import functools
import io
import os
import types
import xml.etree.ElementTree as ET
from typing import Any


def order_counter_regions() -> None:
    """A counter's candidate regions keep their order, where a set put them in the order of their memory addresses."""
    from robocasa.models.fixtures import counter

    counter.set = dict.fromkeys


def seed_every_generator() -> None:
    """A NumPy generator that is made without a seed takes one from the episode."""
    import numpy as np

    make_generator = np.random.default_rng

    def seeded(seed: Any = None) -> Any:
        return make_generator(np.random.randint(2**31, size=4) if seed is None else seed)  # noqa: NPY002

    np.random.default_rng = seeded


def keep_object_models_in_memory() -> None:
    """The temporary copy of an object's XML stays in memory, and is not written into the install."""
    from robocasa.models.objects import objects
    from robosuite.models import base

    unwritten: dict[str, str] = {}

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
        return ET.parse(io.StringIO(unwritten.pop(source)) if source in unwritten else source)

    objects.open = open_unless_writing
    base.ET = types.SimpleNamespace(**{**vars(ET), "parse": parse})


def draw_on_demand() -> None:
    """The cameras note what they would have drawn, and it is drawn when it is asked for, less what is out of view."""
    from robosuite.environments import base

    from trivet.robocasa365.official.child.frame_capture import FrameCapture

    base.MjRenderContextOffscreen = FrameCapture


def parse_yaml_once() -> None:
    """Each YAML file is parsed once, and copied after that."""
    import yaml

    parse = functools.cache(functools.partial(yaml.load, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    yaml.safe_load = lambda source: copy.deepcopy(parse(source if isinstance(source, str | bytes) else source.read()))


def skip_spare_robot_model() -> None:
    """The model of the robot alone, which a kitchen never reads, is not compiled on every reset."""
    from robosuite.models.robots.robot_model import RobotModel

    RobotModel.set_mujoco_model = lambda self, mujoco_model=None: None


def count_actions_once() -> None:
    """The robot counts its action's values once an episode, and not three times in every physics step."""
    from robosuite.robots.robot import Robot

    count = Robot.action_dim.fget
    remembered = functools.lru_cache(maxsize=1)(lambda robot, controller: count(robot))
    Robot.action_dim = property(lambda robot: remembered(robot, robot.composite_controller))


PATCHES = (
    order_counter_regions,
    seed_every_generator,
    keep_object_models_in_memory,
    draw_on_demand,
    parse_yaml_once,
    skip_spare_robot_model,
    count_actions_once,
)
