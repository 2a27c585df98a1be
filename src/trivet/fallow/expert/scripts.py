"""How the baseline does each task."""

from __future__ import annotations

import math

import numpy as np

from trivet.fallow.expert.waypoints import CRUISE_M_S, CRUISE_RAD_S, Motion, WaypointFollower, aimed
from trivet.fallow.physics.oven import BUTTON_TOGGLE_M, dial_angle_rad
from trivet.fallow.station import appliances
from trivet.fallow.station.kitchen import DRAWER, DRAWER_KNOB, on_worktop
from trivet.fallow.tasks.drawer import ITEM, DrawerTask
from trivet.fallow.tasks.lid import LID, SAUCEPAN, LidTask
from trivet.fallow.tasks.loose_objects import LooseObject
from trivet.fallow.tasks.oven import DISH, OvenTask
from trivet.fallow.tasks.pan import PAN, TRIVET, PanTask
from trivet.fallow.tasks.pour import JUG, RECEIVER, PourTask
from trivet.fallow.tasks.task import FallowTask
from trivet.sim.pose import Pose, rotation_about
from trivet.tasks.world import robot_parts

_POURED_KG, _NEAR_ENOUGH_KG = 0.2, 0.015
_ABOVE_THE_LIP_KG, _AFTERFLOW_KG = 0.03, 0.003
"""The last of the water above the lip leaves very slowly, so the jug tips further, and is righted before it has."""
_CLEAR_HEIGHT_M = on_worktop(0, 0, 0.2)[2]
_DRAWER_PULL_M = 0.22
_DIAL_STROKE_RAD = math.radians(120)


def lid(hand: WaypointFollower, task: LidTask) -> Motion:
    if not _is_placed(hand, task):
        yield from _pick_up(hand, LID, round_grip=True, lift_m=0.13)
        yield from _put_on(hand, LID, hand.world.pose(SAUCEPAN.name).advanced((0, 0, SAUCEPAN.cavity.rim_m)))


def pan(hand: WaypointFollower, task: PanTask) -> Motion:
    if not _is_placed(hand, task):
        yield from _pick_up(hand, PAN, lift_m=0.06)
        yield from _put_on(hand, PAN, hand.world.pose(TRIVET.name).advanced((0, 0, TRIVET.design.size_m[2])))


def drawer(hand: WaypointFollower, task: DrawerTask) -> Motion:
    if not _is_placed(hand, task):
        is_inside = hand.world.pose(ITEM.name).position[2] < on_worktop(0, 0)[2] - 0.05
        is_held = hand.holds(ITEM.name)
        if is_inside and not is_held and hand.world.joint(DRAWER) < _DRAWER_PULL_M - 0.01:
            yield from _slide_drawer(hand, _DRAWER_PULL_M)
            yield from hand.shift((0, 0, 0.12))
        yield from _pick_up(hand, ITEM, round_grip=True, lift_m=0.2 if is_inside or is_held else 0.06, standoff_m=0.14)
        yield from _put_on(hand, ITEM, Pose.at(on_worktop(0.52, -0.3)))
    yield from hand.move(aimed(hand.world.data.site(DRAWER_KNOB).xpos + np.array([-0.05, 0, 0.24]), 45))
    yield from _slide_drawer(hand, 0.002)


def pour(hand: WaypointFollower, task: PourTask) -> Motion:
    start, pouring = hand.world.pose(JUG.name), task.pouring
    if hand.holds(JUG.name):
        start = Pose.at(JUG.position_m, start.yaw_rad)
    left_to_pour_kg = _POURED_KG - pouring.delivered_kg - pouring.in_flight_kg
    if left_to_pour_kg > _NEAR_ENOUGH_KG:
        to_keep_kg = pouring.jug.water_kg - left_to_pour_kg
        yield from _pick_up(hand, JUG, pitch_deg=55, lift_m=0.1)
        yield from _tip_jug(hand, task, start, to_keep_kg)
    elif _is_placed(hand, task):
        return
    elif hand.holds(JUG.name):
        yield from _right_jug(hand, start)
    else:
        yield from _pick_up(hand, JUG, pitch_deg=55, lift_m=0.1)
    yield from hand.put_down(JUG.name, start, from_height_m=0.1)
    yield from hand.let_go()


def oven(hand: WaypointFollower, task: OvenTask) -> Motion:
    if not _is_placed(hand, task):
        yield from _load_oven(hand)
    if not task.checks()["closed_door"]:
        yield from _close_door(hand)
    yield from _turn_dial(hand, task)
    if not task.oven.powered:
        yield from _press_button(hand)


def recover(hand: WaypointFollower, task: FallowTask) -> Motion:
    """From wherever another policy has left the hand, to where a script can go on."""
    if hand.holds(task.carried.name) and not task.checks()["placed"]:
        hand.opening = 0.0
        if isinstance(task, PourTask):
            yield from _right_jug(hand, hand.world.pose(JUG.name))
        return
    is_in_contact = any(map(hand.world.pressing_on, robot_parts(hand.world)))
    if is_in_contact or hand.opening < 1 or hand.pose.position[2] < _CLEAR_HEIGHT_M:
        yield from hand.let_go(retreat_m=0.05)
        yield from hand.shift((0, 0, max(_CLEAR_HEIGHT_M - hand.pose.position[2], 0)))


def _is_placed(hand: WaypointFollower, task: FallowTask) -> bool:
    return task.checks()["placed"] and not hand.holds(task.carried.name)


def _right_jug(hand: WaypointFollower, like: Pose) -> Motion:
    """About its rim, so that its base swings clear of the receiver."""
    rim = np.array([0, 0, JUG.cavity.rim_m])
    upright = Pose.at(hand.world.pose(JUG.name).apply(rim) - rim, like.yaw_rad)
    lowest_m = hand.world.pose(JUG.name).position[2]
    yield from hand.move(hand.carrying(JUG.name, upright.shifted((0, 0, max(lowest_m - upright.position[2], 0)))))


def _tip_jug(hand: WaypointFollower, task: PourTask, start: Pose, to_keep_kg: float) -> Motion:
    jug, cavity = task.pouring.jug, JUG.cavity
    # The jug turns about its lip, which sinks as far as keeps the jug's base above the receiver's rim.
    jug_from_tool = hand.carrying(JUG.name, Pose.at((0, 0, 0)))
    lip_from_jug = Pose.at((cavity.radius_m, 0, -cavity.rim_m))
    above_rim = hand.world.pose(RECEIVER.name).apply((0, 0, RECEIVER.cavity.rim_m + 0.02))

    def tipped(tilt_rad: float) -> Pose:
        lip = Pose.at(above_rim, start.yaw_rad).advanced((0.015, 0, cavity.rim_m * math.cos(tilt_rad)))
        return Pose(lip.position, lip.rotation @ rotation_about((0, -tilt_rad, 0))) @ lip_from_jug @ jug_from_tool

    def is_tipped_enough() -> bool:
        return jug.capacity_kg < to_keep_kg - _ABOVE_THE_LIP_KG

    yield from hand.move(tipped(0.0))
    yield from hand.follow(lambda share: tipped(share * math.pi / 2), 5.0, until=is_tipped_enough)
    yield from hand.wait(4.0, until=lambda: jug.water_kg < to_keep_kg + _AFTERFLOW_KG)
    tilt_rad = jug.tilt_rad
    yield from hand.follow(lambda share: tipped((1 - share) * tilt_rad), tilt_rad / CRUISE_RAD_S)


def _load_oven(hand: WaypointFollower) -> Motion:
    # The hand keeps pointing away from the robot's base: turned aside at this pitch, the wrist would be singular.
    yield from _pick_up(hand, DISH, pitch_deg=55, lift_m=0.08)
    on_rack = hand.world.pose(appliances.RACK) @ Pose.at((-0.025, -0.04, 0), math.radians(186))
    before_oven = hand.carrying(DISH.name, on_rack.advanced((0.25, 0, 0.015)))
    yield from hand.move(before_oven)
    yield from hand.put_down(DISH.name, on_rack, from_height_m=0.015)
    yield from hand.let_go(retreat_m=0.04)
    yield from hand.shift((-0.12, 0, 0))


def _pick_up(
    hand: WaypointFollower,
    thing: LooseObject,
    lift_m: float,
    pitch_deg: float = 90,
    round_grip: bool = False,
    standoff_m: float = 0.08,
) -> Motion:
    pose = hand.world.pose(thing.name)
    if hand.holds(thing.name):
        yield from hand.shift((0, 0, max(thing.position_m[2] + lift_m - pose.position[2], 0)))
        return
    yaw_rad = 0.0 if round_grip else pose.yaw_rad + math.pi
    yield from hand.grasp(aimed(pose.apply(thing.design.grasps[0].position_m), pitch_deg, yaw_rad), standoff_m)
    yield from hand.shift((0, 0, lift_m))


def _put_on(hand: WaypointFollower, thing: LooseObject, place: Pose) -> Motion:
    yield from hand.put_down(thing.name, Pose.at(place.position, hand.world.pose(thing.name).yaw_rad))
    yield from hand.let_go()


def _slide_drawer(hand: WaypointFollower, to_m: float) -> Motion:
    world = hand.world
    yield from hand.grasp(aimed(world.data.site(DRAWER_KNOB).xpos.copy(), 40), 0.06)
    yield from hand.shift((world.joint(DRAWER) - to_m, 0, 0))
    yield from hand.let_go(retreat_m=0.06)


def _close_door(hand: WaypointFollower) -> Motion:
    """Reach over the open door, and push its outer face round with closed fingers."""
    world, (thickness, _, height) = hand.world, appliances.DOOR_SIZE_M
    open_rad = world.joint(appliances.DOOR)
    shut = world.pose(appliances.DOOR) @ Pose.at((0, 0, 0), open_rad)

    def pushing(angle_rad: float, gap_m: float = 0.0) -> Pose:
        point = (shut @ Pose.at((0, 0, 0), -angle_rad)).apply((-thickness - 0.012 - gap_m, -0.375, height - 0.006))
        return aimed(point, 75)

    behind = pushing(open_rad, 0.03)
    hand.opening = 0.0
    yield from hand.shift((0, 0, behind.position[2] + 0.08 - hand.pose.position[2]))
    yield from hand.move(behind.shifted((0, 0, 0.08)))
    yield from hand.move(behind)
    yield from hand.move(pushing(open_rad))
    yield from hand.follow(lambda share: pushing((1 - share) * open_rad + share * 0.05), 0.375 * open_rad / CRUISE_M_S)
    yield from hand.move(pushing(-0.05), 0.03, until=lambda: world.joint(appliances.DOOR) < math.radians(0.7))
    yield from hand.shift((-0.05, 0, 0.06))


def _turn_dial(hand: WaypointFollower, task: OvenTask) -> Motion:
    """In equal strokes, each of which starts with the wrist wound back by half."""
    goal_rad, world = dial_angle_rad(task.asked_c), hand.world
    knob = _control(hand, appliances.DIAL).advanced((0, 0, 0.01 - appliances.DIAL_HEIGHT_M))
    hand.opening = 0.8
    for strokes_left in range(math.ceil((goal_rad - task.oven.dial_rad) / _DIAL_STROKE_RAD - 0.01), 0, -1):
        stroke_rad = (goal_rad - world.joint(appliances.DIAL)) / strokes_left
        yield from hand.grasp(knob @ Pose.at((0, 0, 0), -stroke_rad / 2), 0.04)
        yield from hand.move(knob @ Pose.at((0, 0, 0), stroke_rad / 2))
        yield from hand.let_go(0.8, 0.04)


def _press_button(hand: WaypointFollower) -> Motion:
    world = hand.world
    face = _control(hand, appliances.BUTTON).advanced((0, 0, -appliances.BUTTON_HEIGHT_M))
    hand.opening = 0.0
    yield from hand.move(face.advanced((0, 0, -0.03)))
    yield from hand.move(face, 0.02, until=lambda: world.joint(appliances.BUTTON) > BUTTON_TOGGLE_M)
    yield from hand.move(face.advanced((0, 0, -0.05)))


def _control(hand: WaypointFollower, name: str) -> Pose:
    """Where it meets the fascia, with the fascia's axes."""
    return Pose(hand.world.pose(name).position, hand.world.pose(appliances.FASCIA).rotation)
