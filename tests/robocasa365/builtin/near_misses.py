"""The official success rules, written out again as probes that put a solved scene just inside or outside each limit.

A probe is called with the episode and a side: -1 for just inside the limit, +1 for just outside it.
"""

import math

import mujoco
import numpy as np

from tests.robocasa365.builtin.support import teleport
from trivet.kitchen.fixtures.fixture import Button
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.mixers import Blender
from trivet.sim.pose import Pose


def beyond(limit, side):
    return limit * (1 + 0.02 * side)


def shift_robot(episode, offset):
    episode.model.body("robot").pos += offset
    mujoco.mj_forward(episode.model, episode.data)


def item(episode, category=None):
    return (
        next(each for each in episode.items if each.shape.category == category) if category else episode.goal.handled[0]
    )


def gripper_beyond(limit_m):
    def probe(episode, side):
        thing = item(episode)
        pose = thing.world_from_face if isinstance(thing, Button) else episode.world.pose(thing.name)
        shift_robot(episode, pose.position + np.array([0, 0, beyond(limit_m, -side)]) - episode.data.site("grip").xpos)

    return probe


def lid_off_by(limit_m=0.0, roll_deg=0.0, pitch_deg=0.0):
    def probe(episode, side):
        blender = episode.kitchen.one(Blender)
        pose = Pose.at(blender.seat.position + beyond(limit_m, side) * np.array([0.6, 0, 0.8]))
        teleport(episode, blender.lid_name, pose.turned(np.radians([roll_deg, pitch_deg, 0]) * beyond(1, side)))

    return probe


def mug_off_by(*offset_m):
    def probe(episode, side):
        spot = episode.kitchen.one(CoffeeMachine).cup_spot
        teleport(episode, item(episode).name, spot.shifted(beyond(np.array(offset_m), side)))

    return probe


def joint(inside, outside, which=-1):
    """In metres or radians."""

    def probe(episode, side):
        mechanism = episode.goal.handled[which]
        position = inside if side < 0 else outside
        episode.world.set_joint(mechanism.name, position(episode) if callable(position) else position)

    return probe


def fraction(inside, outside, which=-1):
    def of_range(share):
        return lambda episode: share * episode.model.joint(episode.goal.handled[which].name).range[1]

    return joint(of_range(inside), of_range(outside), which)


def rack_at_its_end(episode, side):
    outward = episode.goal.instruction.endswith("out.")
    (fraction(0.951, 0.949) if outward else fraction(0.049, 0.051))(episode, side)


def hovering(category=None):
    """Outside, it is in the right place but touches nothing of what it rested on."""

    def probe(episode, side):
        name, supports = item(episode, category).name, ("counter", "plate", "pan")
        if category:
            supports = ("counter",)
        held_up = [each.name for each in [*episode.items, *episode.kitchen.fixtures] if each.name.startswith(supports)]
        while side > 0 and any(episode.world.contacts.touching(name, each) for each in held_up):
            for lifted in {name, item(episode).name}:
                teleport(episode, lifted, episode.world.pose(lifted).shifted((0, 0, 0.002)))

    return probe


def off_centre(category, limit_m=None):
    """Still touching the receptacle."""

    def probe(episode, side):
        food, receptacle = item(episode), item(episode, category)
        pose = episode.world.pose(receptacle.name)
        limit = limit_m or 0.7 * math.hypot(*receptacle.shape.size_m[:2]) / 2
        for height_m in np.linspace(0.03, -0.05, 17):
            teleport(episode, food.name, pose.advanced((-beyond(limit, side), 0, 0)).shifted((0, 0, height_m)))
            if episode.world.contacts.touching(food.name, receptacle.name):
                return
        raise AssertionError("The food never touched the receptacle.")

    return probe


def out_of_the_cabinet(episode, side):
    thing, region = item(episode), episode.goal.success[0].regions[0]
    box = region.placed(episode.world.pose(region.body))
    depth = box.size[1]
    y = -depth / 2 - beyond(0.05 / depth, side) + thing.shape.size_m[1] / 2
    teleport(episode, thing.name, box.pose.advanced((0, y, box.size[2] / 2)))


def switched_off(episode, side):
    episode.goal.success[0].appliance.memory["on"] = side < 0


def base_off_by(distance_m=0.0, yaw_rad=0.0):
    def probe(episode, side):
        root, target = episode.model.body("robot"), episode.goal.success[0].base
        pose = target @ Pose.at(beyond(distance_m, side) * np.array([-0.8, 0.6, 0]), beyond(yaw_rad, side))
        root.pos, root.quat, episode.robot.qpos[:3] = pose.position, pose.quat_wxyz, 0
        mujoco.mj_forward(episode.model, episode.data)

    return probe


FAR = gripper_beyond(0.25)
PROBES = {
    "CloseBlenderLid": [lid_off_by(0.04), lid_off_by(roll_deg=7), lid_off_by(pitch_deg=-7), gripper_beyond(0.15)],
    "CloseFridge": [fraction(0.0049, 0.0051, 0), fraction(0.0049, 0.0051)],
    "CloseToasterOvenDoor": [fraction(0.0049, 0.0051)],
    "CoffeeSetupMug": [mug_off_by(0.024, 0.032, 0.05), mug_off_by(0, 0, 0.1), FAR],
    "NavigateKitchen": [base_off_by(0.2), base_off_by(yaw_rad=math.acos(0.98))],
    "OpenCabinet": [joint(1.414, 1.412, 0), joint(1.414, 1.412)],
    "OpenDrawer": [joint(0.314, 0.313)],
    "OpenStandMixerHead": [fraction(0.9901, 0.9899)],
    "PickPlaceCounterToCabinet": [out_of_the_cabinet, FAR],
    "PickPlaceCounterToStove": [off_centre("pan", 0.07), hovering(), FAR],
    "PickPlaceDrawerToCounter": [hovering(), FAR],
    "PickPlaceSinkToCounter": [off_centre("plate"), hovering(), hovering("plate"), FAR],
    "PickPlaceToasterToCounter": [off_centre("plate"), hovering(), FAR],
    "SlideDishwasherRack": [rack_at_its_end],
    "TurnOffStove": [joint(0.349, 0.351)],
    "TurnOnElectricKettle": [switched_off],
    "TurnOnMicrowave": [switched_off, gripper_beyond(0.15)],
    "TurnOnSinkFaucet": [joint(0.401, 0.399)],
}


def check_near_misses(episode):
    """The episode must be solved, awake and at rest. Every condition must be what fails under some probe."""
    model, data, root = episode.model, episode.data, episode.model.body("robot")
    if episode.goal.handled:
        shift_robot(episode, (0, 0, 5))
    solved, caught = (data.qpos.copy(), root.pos.copy(), root.quat.copy()), set()
    for probe in PROBES[episode.task.name]:
        for side in (1, -1):
            data.qpos[:], root.pos, root.quat = solved
            mujoco.mj_forward(model, data)
            probe(episode, side)
            failing = [number for number, each in enumerate(episode.goal.success) if not each.holds(episode.world)]
            assert len(failing) == (side > 0), (probe.__qualname__, side, failing)
            assert episode.solved() == (side < 0)
            caught.update(failing)
    assert caught == set(range(len(episode.goal.success)))
