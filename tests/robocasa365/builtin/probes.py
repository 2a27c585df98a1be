"""Ways to put a solved scene just inside or outside one limit of a rule.

A probe is called with the episode and a side: -1 for just inside the limit, +1 for just outside it. A key is
 a place in the goal's `handled`, or the name of an item.
"""

import itertools
import math

import mujoco
import numpy as np
from scipy.optimize import brentq

from tests.robocasa365.builtin.support import shift_robot, teleport
from trivet.kitchen.fixtures.fixture import Button, Fixture
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.sim.pose import Pose

DIRECTIONS = [np.array(each) / math.hypot(*each) for each in itertools.product((0, -1, 1), repeat=3) if any(each)]


def beyond(limit, side):
    return limit * (1 + 0.02 * side)


def thing(episode, key):
    if isinstance(key, int):
        return episode.goal.handled[key]
    return next(each for each in [*episode.items, *episode.mechanisms] if each.name == key)


def pose_of(episode, key):
    found = thing(episode, key)
    return found.world_from_face if isinstance(found, Button) else episode.world.pose(found.name)


def shift(episode, keys, offset):
    for key in keys:
        teleport(episode, thing(episode, key).name, pose_of(episode, key).shifted(offset))


def touching(episode, key, name):
    return episode.world.contacts.touching(thing(episode, key).name, name)


def gripper_beyond(limits_m):
    """A probe for each key, from the side that is furthest from the others."""

    def probe_of(key):
        def probe(episode, side):
            here = pose_of(episode, key).position
            others = {each: pose_of(episode, each).position for each in limits_m}
            others = {each: point for each, point in others.items() if thing(episode, each) is not thing(episode, key)}
            directions = DIRECTIONS + [(here - point) / math.dist(here, point) for point in others.values()]
            grip = max(
                (here + direction * (limits_m[key] - 0.0002 * side) for direction in directions),
                key=lambda grip: min((math.dist(grip, at) - limits_m[each] for each, at in others.items()), default=0),
            )
            shift_robot(episode, grip - episode.data.site("grip").xpos)

        return probe

    return [probe_of(key) for key in limits_m]


def far(*keys, limit_m=0.25):
    return gripper_beyond(dict.fromkeys(keys, limit_m))


def lid_off_by(limit_m=0.0, roll_deg=0.0, pitch_deg=0.0):
    def probe(episode, side):
        blender = episode.kitchen.one(Blender)
        pose = Pose.at(blender.seat.position + beyond(limit_m, side) * np.array([0.6, 0, 0.8]))
        teleport(episode, blender.lid_name, pose.turned(np.radians([roll_deg, pitch_deg, 0]) * beyond(1, side)))

    return probe


def mug_off_by(*offset_m):
    def probe(episode, side):
        teleport(episode, "mug", episode.kitchen.one(CoffeeMachine).cup_spot.shifted(beyond(np.array(offset_m), side)))

    return probe


def joint(inside, outside, key=-1):
    """In metres or radians."""

    def probe(episode, side):
        episode.world.set_joint(thing(episode, key).name, inside if side < 0 else outside)

    return probe


def fraction(inside, outside, key=-1):
    def probe(episode, side):
        full = episode.model.joint(thing(episode, key).name).range[1]
        joint(inside * full, outside * full, key)(episode, side)

    return probe


def rack_at_its_end(episode, side):
    outward = episode.goal.instruction.endswith("out.")
    (fraction(0.951, 0.949) if outward else fraction(0.049, 0.051))(episode, side)


def hovering(key, support, *riders):
    """Outside, it is in the right place but touches nothing whose name begins with `support`."""

    def probe(episode, side):
        everything = [*episode.items, *episode.mechanisms, *episode.kitchen.fixtures]
        names = [each.name for each in everything if each.name.startswith(support) and each is not thing(episode, key)]
        while side > 0 and any(touching(episode, key, name) for name in names):
            shift(episode, (key, *riders), (0, 0, 0.002))

    return probe


def rest_against(episode, key, name, pose):
    """Near the pose, at whichever height it touches the named body."""
    for height_m in np.linspace(0.12, -0.05, 35):
        teleport(episode, thing(episode, key).name, pose.shifted((0, 0, height_m)))
        if touching(episode, key, name):
            return
    raise AssertionError(f"It never touched the {name}.")


def off_centre(key, receptacle, limit_m=None):
    """Still touching the receptacle."""

    def probe(episode, side):
        found, pose = thing(episode, receptacle), pose_of(episode, receptacle)
        limit = limit_m or 0.7 * math.hypot(*found.shape.size_m[:2]) / 2
        rest_against(
            episode, key, found.name, Pose.at(pose.position, pose.yaw_rad).advanced((-beyond(limit, side), 0, 0))
        )

    return probe


def tipped(key, receptacle):
    def probe(episode, side):
        leaning = Pose.at(pose_of(episode, receptacle).position).turned((math.radians(beyond(15, side)), 0, 0))
        rest_against(episode, key, receptacle, leaning)

    return probe


def space_round(episode, key):
    """The region of any fixture that the item's origin is in."""
    here = pose_of(episode, key).position
    for fixture in reversed(episode.kitchen.all(Fixture)):
        for region in fixture.regions if "counter" not in fixture.label else ():
            box = region.placed(episode.world.pose(region.body))
            if (np.abs((here - box.centre) @ box.pose.rotation) < np.array(box.size) / 2).all():
                return box
    raise AssertionError("It is in no fixture.")


def sticking_out(key, *riders):
    """Through the front of the space that it is in, by the official slack."""

    def probe(episode, side):
        box = space_round(episode, riders[0] if riders else key)
        corners = box.pose.inverse().apply(thing(episode, key).box_at(pose_of(episode, key)).corners)
        out_m = corners[:, 1].min() + box.size[1] / 2 + beyond(0.05 / box.size[1], side)
        shift(episode, (key, *riders), -out_m * box.pose.rotation[:, 1])

    return probe


def under_the_next_shelf(key, *riders):
    def probe(episode, side):
        box = space_round(episode, key)
        z = box.pose.position[2] + beyond(0.9, side) * box.size[2]
        shift(episode, (key, *riders), (0, 0, z - pose_of(episode, key).position[2]))

    return probe


def bowl_sticking_out(front, back):
    """The two still touch, and only the one in front is too far out."""

    def probe(episode, side):
        box = space_round(episode, back)
        square = Pose(box.pose.apply((0, 0, 0.06)), box.pose.rotation)
        teleport(episode, thing(episode, back).name, square)
        rest_against(episode, front, thing(episode, back).name, square.advanced((0, -0.05, 0)))
        sticking_out(front, back)(episode, side)

    return probe


def apart(key, others, limit_m, *, moves_others=False):
    """Along the counter or shelf, from the nearest of the others. `others` gives their names for an episode."""

    def probe(episode, side):
        here, names = pose_of(episode, key).position, others(episode, thing(episode, key))
        along = episode.kitchen.unit_at(here).pose.rotation[:, 0]
        points = [pose_of(episode, name).position for name in names]
        along = along * np.sign((episode.kitchen.unit_at(here).pose.position - points[0]) @ along)
        offset = (max(points, key=along.dot) + along * beyond(limit_m, side) - here) * (1, 1, 0)
        shift(episode, *((names, -offset) if moves_others else ([key], offset)))

    return probe


def bowl_too_near_the_mugs(episode, side):
    mugs = [pose_of(episode, key).position for key in range(3)]
    limit_m = beyond(1.5 * max(math.dist(*pair) for pair in itertools.combinations(mugs, 2)), -side)
    height_m = brentq(lambda z: max(math.dist(mug, mugs[0] + (0, 0, z)) for mug in mugs) - limit_m, 0, 9)
    teleport(episode, "bowl", Pose.at(mugs[0] + (0, 0, height_m)))


def boxes_share_one_lunch(episode, side):
    if side > 0:
        spare = [key for key in range(4) if touching(episode, key, "tupperware_2")]
        shift(episode, spare, (0, 0, 1))
        teleport(episode, "tupperware_2", pose_of(episode, "tupperware").shifted((0, 0, 0.003)))


def both_tools_on_the_board(episode, side):
    wrong = "peeler" if thing(episode, 0).name == "knife" else "knife"
    off_centre(wrong, "cutting_board")(episode, -side)


def burner_under(episode, key):
    here = pose_of(episode, key).position
    return min(episode.kitchen.one(Stove).burners, key=lambda burner: math.dist(burner.pose.position, here))


def knob_barely_on(episode, side):
    joint(0.351, 0.349, burner_under(episode, 0).knob.name)(episode, side)


def off_the_burner(limit_m, *riders):
    """Toward the middle of the stove's front."""

    def probe(episode, side):
        burner = burner_under(episode, 0).pose.position
        inward = (episode.kitchen.one(Stove).front.position - burner) * (1, 1, 0)
        offset = burner + inward * beyond(limit_m, side) / math.hypot(*inward) - pose_of(episode, 0).position
        shift(episode, (0, *riders), offset * (1, 1, 0))

    return probe


def out_of_the_stream(*, above):
    def probe(episode, side):
        outlet, radius_m = (
            episode.kitchen.one(Sink).outlet(episode.world),
            math.hypot(*thing(episode, 0).shape.size_m[:2]) / 2,
        )
        offset = (0, 0, 0.002 * side) if above else (beyond(radius_m, side), 0, -0.1)
        shift(episode, range(len(episode.goal.handled) - 1), outlet + offset - pose_of(episode, 0).position)

    return probe


def switched_off(kind):
    def probe(episode, side):
        episode.kitchen.one(kind).memory["on"] = side < 0

    return probe


def remembered(number, inside, outside, name="steps"):
    """What the task's memories count is tested in test_memory.py."""

    def probe(episode, side):
        episode.remembering[number].memory[name] = inside if side < 0 else outside

    return probe


def base_off_by(distance_m=0.0, yaw_rad=0.0):
    def probe(episode, side):
        root, target = episode.model.body("robot"), episode.goal.success[0].base
        pose = target @ Pose.at(beyond(distance_m, side) * np.array([-0.8, 0.6, 0]), beyond(yaw_rad, side))
        root.pos, root.quat, episode.robot.qpos[:3] = pose.position, pose.quat_wxyz, 0
        mujoco.mj_forward(episode.model, episode.data)

    return probe
