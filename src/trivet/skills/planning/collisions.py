"""Whether postures keep clear of the scene, judged by MuJoCo on a copy of it. The simulation is never written to."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import mujoco
import numpy as np

from trivet.robots.mobile_panda.model import JOINTS, YAW_AXIS_X_M
from trivet.robots.mobile_panda.robot import HOME_RAD
from trivet.robots.panda import FINGERS, HAND, ROOT
from trivet.sim.pose import Array, Pose
from trivet.sim.proximity import Proximity
from trivet.sim.world import MujocoWorld
from trivet.skills.planning.paths import Path, Posture

_BODY, _FOREARM, _LOAD = 1, 2, 4
"""Bits of MuJoCo's contact types."""
_WIDEST_M = 0.03
_ROOT = Pose.at((-YAW_AXIS_X_M, 0, 0))
"""Placed here, the robot's first four joints are a stance."""
_AT_HOME = Posture.with_arm(np.zeros(4), HOME_RAD)
_GRIP_FROM_ROOT = _AT_HOME.world_from_grip.inverse() @ _ROOT


@dataclass(frozen=True, eq=False)
class AttachedBody:
    """A free body that moves with the hand."""

    name: str
    grip_from_body: Pose
    riders: tuple[str, ...] = ()
    """The bodies that it contains or is meant to rub against, which are not in anything's way."""


@dataclass(frozen=True, eq=False)
class CollisionContext:
    """What a path is checked with."""

    finger_m: float
    """How far each finger is open."""
    load: AttachedBody | None = None
    touches: tuple[str, ...] = ()
    """The bodies or geoms that the fingers are meant to touch."""
    joints: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Of the scene, with their positions at the start and the end of the path."""
    riders: tuple[str, ...] = ()
    """The bodies that those joints carry along, which are not in anything's way."""


class Obstructed(Enum):
    HAND = auto()
    """The hand or its load, so no other stance would help."""
    ARM = auto()


class CollisionChecker:
    def __init__(self, world: MujocoWorld) -> None:
        self._world = world
        model = self._model = copy.copy(world.model)
        model.opt.enableflags, model.opt.o_margin = int(mujoco.mjtEnableBit.mjENBL_OVERRIDE), _WIDEST_M
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MULTICCD)
        self._root_position, self._root_quat = model.body(ROOT).pos, model.body(ROOT).quat
        self._root_position[:], self._root_quat[:] = _ROOT.position, _ROOT.quat_wxyz
        self._data = mujoco.MjData(model)
        self._proximity = Proximity(model, self._data)
        self._qpos = self._data.qpos[world.qpos_index(JOINTS[0]) :][: len(JOINTS)]

        geoms = world.contacts.geoms
        self.solid = ((model.geom_contype | model.geom_conaffinity) != 0) & (world.data.geom_xpos[:, 2] > 0)
        """The geoms that can be in the way, which the floor cannot."""
        self._robot, self._hand = geoms(ROOT), geoms(HAND)
        self._fingers = geoms(FINGERS[0]) | geoms(FINGERS[1])
        forearm, arm = geoms("link5"), geoms("link0")
        self._types = np.select([forearm, self._robot], [_FOREARM, _BODY], 0) * self.solid
        affinities = [0, _FOREARM | _LOAD]
        self._affinities = np.select([geoms("link3"), self._robot], affinities, _BODY | _FOREARM | _LOAD) * self.solid
        parts = [self._fingers, self._hand, arm, self._robot]
        self._margins_m = {
            True: np.select(parts, [0.0005, 0.004, 0.012, 0.02], -1.0),
            False: np.select(parts, [0.018, 0.02, 0.025, 0.028], -1.0),
        }
        self._behind_hand = np.isin(np.arange(model.nbody), model.geom_bodyid[self._robot & ~geoms("link7")])
        self._context: CollisionContext | None = None
        self._kind: tuple[object, ...] = ()
        self._touchable = self._loaded = np.zeros(model.ngeom, dtype=bool)

    def refresh(self) -> None:
        """Call when the scene may have moved."""
        self._context, self._kind = None, ()

    def margins(self, context: CollisionContext, *, close: bool, start: Posture | None = None) -> Array:
        """The distance that each geom must keep: little for `close` work, and no more than it has at `start`."""
        self._enter(context)
        margins = np.where(self._loaded, -0.002 if close else 0.018, self._margins_m[close])
        if start is not None:
            self._pose(start, 0.0)
            contact = self._data.contact
            np.minimum.at(margins, contact.geom, contact.dist[:, None] - 0.002)
        return margins

    def obstruction(
        self, posture: Posture, context: CollisionContext, margins: Array, progress: float = 0.0
    ) -> Obstructed | None:
        self._enter(context)
        self._pose(posture, progress)
        return self._obstruction(context, margins)

    def fingers_fit(self, posture: Posture, context: CollisionContext) -> bool:
        """Whatever the rest of the robot touches."""
        return not self.obstruction(posture, context, np.where(self._fingers, self._margins_m[True], -1.0))

    def hand_fits(
        self, world_from_grip: Pose, context: CollisionContext, *, close: bool, progress: float = 0.0
    ) -> bool:
        """With its last link and its load, wherever the rest of the robot may be."""
        margins = self.margins(context, close=close)
        root = world_from_grip @ _GRIP_FROM_ROOT
        self._root_position[:], self._root_quat[:] = root.position, root.quat_wxyz
        self._arrange(_AT_HOME, world_from_grip, progress)
        self._proximity.keep_near(np.where(self._behind_hand, -1.0, self._body_margins_m))
        self._model.body_contype[self._behind_hand] = self._model.body_conaffinity[self._behind_hand] = 0
        mujoco.mj_collision(self._model, self._data)
        self._root_position[:], self._root_quat[:] = _ROOT.position, _ROOT.quat_wxyz
        return self._obstruction(context, margins) is None

    def _obstruction(self, context: CollisionContext, margins: Array) -> Obstructed | None:
        if not self._data.ncon:
            return None
        pairs = self._data.contact.geom
        pairs = pairs[self._data.contact.dist < margins[pairs].max(axis=1)]
        if len(pairs) and context.touches:
            pairs = pairs[~(self._fingers[pairs] & self._touchable[pairs[:, ::-1]]).any(axis=1)]
        if not len(pairs):
            return None
        carried = (self._hand | self._loaded)[pairs] & ~self._robot[pairs[:, ::-1]]
        return Obstructed.HAND if carried.any() else Obstructed.ARM

    def along(
        self, path: Path, context: CollisionContext, margins: Array, progress: Array | None = None
    ) -> Obstructed | None:
        for row in _coarse_to_fine(len(path)):
            if found := self.obstruction(path[row], context, margins, 0.0 if progress is None else progress[row]):
                return found
        return None

    def _enter(self, context: CollisionContext) -> None:
        if context is self._context:
            return
        self._context, model, geoms = context, self._model, self._world.contacts.geoms
        self._data.qpos[:] = self._world.data.qpos
        self._qpos[-2:] = context.finger_m, -context.finger_m
        ignored = context.riders + (context.load.riders if context.load else ())
        kind = context.touches, context.load and context.load.name, ignored
        if kind == self._kind:
            return
        self._kind, nothing = kind, np.zeros(model.ngeom, dtype=bool)
        self._touchable = functools.reduce(np.logical_or, map(geoms, context.touches), nothing)
        self._loaded = geoms(context.load.name) & self.solid if context.load else nothing
        riders = functools.reduce(np.logical_or, map(geoms, ignored), nothing)
        model.geom_contype[:] = np.where(self._loaded, _LOAD, self._types)
        model.geom_conaffinity[:] = np.where(self._loaded | riders, 0, self._affinities)
        self._proximity.read_contact_types()
        self._body_margins_m = np.full(model.nbody, -1.0)
        self._body_margins_m[model.geom_bodyid[self._robot | self._loaded]] = _WIDEST_M

    def _pose(self, posture: Posture, progress: float) -> None:
        self._arrange(posture, None, progress)
        self._proximity.keep_near(self._body_margins_m)
        mujoco.mj_collision(self._model, self._data)

    def _arrange(self, posture: Posture, world_from_grip: Pose | None, progress: float) -> None:
        assert self._context is not None
        qpos, load = self._data.qpos, self._context.load
        self._qpos[:4], self._qpos[4:11] = posture.stance, posture.arm_rad
        for name, (start, end) in self._context.joints.items():
            qpos[self._world.qpos_index(name)] = start + progress * (end - start)
        if load:
            pose, first = (
                (world_from_grip or posture.world_from_grip) @ load.grip_from_body,
                self._world.qpos_index(load.name),
            )
            qpos[first : first + 3], qpos[first + 3 : first + 7] = pose.position, pose.quat_wxyz
        mujoco.mj_kinematics(self._model, self._data)


@functools.cache
def _coarse_to_fine(count: int) -> list[int]:
    """Every other row, in an order that finds an obstacle early, and all of the first few, where fingers may snag."""
    rows = {*range(2, count - 1, 2), *range(1, min(count - 1, 4))}
    return [count - 1, *sorted(rows, key=lambda row: (-(row & -row), row))]
