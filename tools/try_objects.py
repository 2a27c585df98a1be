"""Sets objects down and picks them up under the built-in kitchens' physics, and lists those that fail.

python tools/try_objects.py                  # every instance of every category
python tools/try_objects.py mug cup --all    # these, showing the trials that pass too
"""

from __future__ import annotations

import argparse
import functools
import itertools
import math
import sys
from typing import NamedTuple

import mujoco
import numpy as np

from trivet.kitchen.objects.catalogue import CATEGORIES, INSTANCES, make_object
from trivet.kitchen.objects.kitchen_object import Grasp, KitchenObject
from trivet.kitchen.parts import Scene
from trivet.robots.mobile_panda.control import OFFSET_M, OFFSET_RAD
from trivet.robots.mobile_panda.model import add_mobile_panda
from trivet.robots.mobile_panda.robot import MobilePanda
from trivet.robots.panda import ARM_JOINTS, GRIP_SITE
from trivet.sim.pose import Pose, rotation_about
from trivet.sim.world import MujocoWorld

MOST_SECONDS_AWAKE = 1.0
MOST_SLIP_MM = 10
MOST_TURN_DEG = 15
_ON_WORKTOP_M, _ON_SHELF_M = (0.55, 0.0, 1.0), (0.72, 0.0, 1.3)
"""Where the grasp point lies for a hand that comes from above, and for a level one."""


class Carry(NamedTuple):
    slip_mm: float
    """Of the grasp point from the hand, since before the fingers touched it."""
    turn_deg: float

    @property
    def held(self) -> bool:
        return self.slip_mm < MOST_SLIP_MM and self.turn_deg < MOST_TURN_DEG


def seconds_awake(thing: KitchenObject) -> float:
    """After a drop of 3 mm onto a worktop. Infinite if it is still awake after three times the limit."""
    scene = Scene()
    scene.spec.option = _physics()
    scene.world.collide_box((1, 1, 0.04), (0, 0, -0.02))
    thing.add_to(scene, "thing", np.array([0.1, 0.05, 0.003]) - thing.base_m, 0.7)
    model = scene.finish().compile()
    data = mujoco.MjData(model)
    while data.time < 3 * MOST_SECONDS_AWAKE:
        mujoco.mj_step(model, data, 25)
        if not data.ntree_awake:
            return float(data.time)
    return math.inf


def carry(thing: KitchenObject, grasp: Grasp) -> Carry:
    """The mobile Panda takes it, lifts it 10 cm, swings it 15 cm aside and back, and holds it. Gives the worst seen."""
    robot, world, start = _stage(thing, grasp)
    closing, approach = start.rotation @ grasp.closing_axis, start.rotation @ grasp.approach
    closing = -np.sign(closing[1]) * closing
    held = Pose(start.apply(grasp.position_m), np.column_stack([np.cross(closing, approach), closing, approach]))

    def move(goal: Pose, grip: float, steps: int) -> Carry:
        for _ in range(steps):
            hand = robot.world_from_grip
            offset = goal.position - hand.position
            turn = Pose(offset, goal.rotation @ hand.rotation.T).rotation_vector
            robot.step(np.array([*(2 * offset / OFFSET_M), *(2 * turn / OFFSET_RAD), grip, 0, 0, 0, 0, 0]))
        now = held @ robot.world_from_grip.inverse() @ world.pose("thing")
        turned = math.hypot(*(start.inverse() @ now).rotation_vector)
        return Carry(1000 * math.dist(now.apply(grasp.position_m), held.position), math.degrees(turned))

    _pose_arm(robot, held.advanced((0, 0, -0.06)))
    move(held.advanced((0, 0, -0.06)), 0, 6)
    move(held, 0, 14)
    move(held, 1, 14)
    path = [(0, 0, 0.1), (0, 0.15, 0.1), (0, 0, 0.1), (0, 0, 0.1)]
    return Carry(*np.max([move(held.shifted(offset), 1, 14) for offset in path], axis=0))


@functools.cache
def _physics() -> mujoco.MjOption:
    spec = mujoco.MjSpec()
    add_mobile_panda(spec)
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    return spec.option


def _stage(thing: KitchenObject, grasp: Grasp) -> tuple[MobilePanda, MujocoWorld, Pose]:
    """The object faces the robot from a worktop, or stands in a slot if it is to be pinched by its flat faces."""
    scene = Scene()
    add_mobile_panda(scene.spec)
    scene.spec.option = _physics()
    in_slot = abs(grasp.closing_axis[2]) > 0.9
    is_level = abs(grasp.approach[2]) < 0.5
    across = grasp.approach if is_level else np.cross(grasp.closing_axis, (0, 0, 1))
    rotation = rotation_about((0, 0, -math.atan2(across[1], across[0])))
    if in_slot:
        rotation = rotation_about((0, 0, math.pi / 2)) @ rotation_about((0, math.pi / 2, 0)) @ rotation
    start = Pose((_ON_SHELF_M if is_level and not in_slot else _ON_WORKTOP_M) - rotation @ grasp.position_m, rotation)
    corners = start.apply([*itertools.product(*thing.bounds_m.T)])
    (near, _, floor), middle = corners.min(axis=0), corners.mean(axis=0)
    scene.world.collide_box((0.6, 0.8, 0.02), (near + 0.27, 0, floor - 0.01))
    for side in (1, -1) if in_slot else ():
        scene.world.collide_box((0.2, 0.01, 0.05), (middle[0], side * (grasp.width_m / 2 + 0.006), floor + 0.025))
    thing.add_to(scene, "thing", start.position).body.quat = start.quat_wxyz
    model = scene.finish().compile()
    data = mujoco.MjData(model)
    return MobilePanda(model, data), MujocoWorld(model, data), start


def _pose_arm(robot: MobilePanda, goal: Pose) -> None:
    """By damped least squares from the home posture."""
    model, jacobian = robot.model, np.zeros((6, robot.model.nv))
    robot.reset()
    joints = [model.joint(name).id for name in ARM_JOINTS]
    for _ in range(30):
        hand = robot.world_from_grip
        error = Pose(goal.position - hand.position, goal.rotation @ hand.rotation.T)
        mujoco.mj_jacSite(model, robot.data, jacobian[:3], jacobian[3:], model.site(GRIP_SITE).id)
        arm = jacobian[:, model.jnt_dofadr[joints]]
        wanted = np.concatenate([error.position, error.rotation_vector])
        step = 0.3 * arm.T @ np.linalg.solve(arm @ arm.T + 0.01 * np.eye(6), wanted)
        robot.reset(np.clip(robot.arm_rad + step, *model.jnt_range[joints].T))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("categories", nargs="*", default=list(CATEGORIES))
    parser.add_argument("--instances", type=int, nargs="+", default=[*itertools.chain(*INSTANCES.values())])
    parser.add_argument("--all", action="store_true", help="show the trials that pass too")
    arguments = parser.parse_args()
    seconds, carries = [], []
    for name, instance in itertools.product(arguments.categories, arguments.instances):
        thing = make_object(name, instance).centred()
        seconds.append(seconds_awake(thing))
        if arguments.all or seconds[-1] > MOST_SECONDS_AWAKE:
            print(f"{name} {instance}: awake for {seconds[-1]:.2f} s")
        for number, grasp in enumerate(thing.grasps):
            carries.append(result := carry(thing, grasp))
            if arguments.all or not result.held:
                print(
                    f"{name} {instance}, grasp {number}: slips {result.slip_mm:.1f} mm, turns {result.turn_deg:.1f} deg"
                )
    asleep, held = sum(each <= MOST_SECONDS_AWAKE for each in seconds), sum(each.held for each in carries)
    print(f"{asleep} of {len(seconds)} fell asleep in time; the last took {max(seconds):.2f} s.")
    print(f"{held} of {len(carries)} grasps held.")
    sys.exit(int(asleep < len(seconds) or held < len(carries)))


if __name__ == "__main__":
    main()
