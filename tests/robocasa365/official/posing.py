"""Poses an official scene on either side of each limit of its task, and asks both RoboCasa's rule and Trivet's.

The scene is first posed as solved. Then one thing at a time is moved until RoboCasa's answer changes, and that limit is
closed in on by bisection. What a rule remembers cannot be undone, so those limits are crossed once, in small steps.
"""

import itertools
import math
from pathlib import Path

import numpy as np

from trivet.robocasa365.conditions import appliances, containers, tools
from trivet.robocasa365.official.diagnosis import EpisodeWatch
from trivet.robocasa365.official.scene_tree import SPAWN
from trivet.robocasa365.official.things import solid_geoms
from trivet.robots.mobile_panda.model import BASE_JOINTS, TORSO_JOINT
from trivet.robots.panda import FINGERS, ROOT
from trivet.sim.pose import Pose, wrap_angle
from trivet.tasks.conditions import logic, mechanisms, memory, objects, robot
from trivet.tasks.things import Mechanism

TARGET = f"{Path(__file__).with_name('posing_session.py')}:PosingSession"
BISECTIONS = 11
FAR_AWAY = np.array([30.0, 30.0, 1.0])


class Poser:
    def __init__(self, child, task, seed):
        self._child = child
        self.watch = EpisodeWatch(task, child.call("reset", task=task, split="pretrain", seed=seed))
        self.world, self.scene, self.goal = self.watch.world, self.watch.scene, self.watch.goal
        self.qpos = self.world.measured["qpos"].copy()
        self.limits = 0
        self.disputes = []
        self._doing = "the start"

    def compare(self):
        """Returns whether RoboCasa took the solved pose for a success."""
        self.judge()
        self.put_grip(FAR_AWAY)
        for _ in range(3):  # A dish that is moved leaves its food behind.
            for condition in self.goal.success:
                self._doing = f"meeting {type(condition).__name__}"
                self.meet(condition)
        is_solved, solved = self.judge(), self.qpos.copy()
        for name, move in self._moves():
            self._doing = name
            self._bisect(solved, move)
        return is_solved

    def judge(self):
        reply, before = self._child.call("judge", qpos=self.qpos), self.watch.disputed_steps
        self.watch.after_step(reply["measured"], solved=reply["success"])
        if self.watch.disputed_steps > before:
            self.disputes.append(f"{self._doing}: RoboCasa says {reply['success']}")
        return reply["success"]

    def set_joint(self, name, position):
        self.qpos[self.world.tree.arrays["jnt_qposadr"][self.world.tree.joints[name]]] = position

    def put(self, name, position, rotation=None):
        arrays = self.world.tree.arrays
        (first,) = arrays["jnt_qposadr"][arrays["jnt_bodyid"] == self.world.tree.bodies[name]]
        self.qpos[first : first + 3] = position
        if rotation is not None:
            self.qpos[first + 3 : first + 7] = Pose(position, rotation).quat_wxyz

    def shift_robot(self, offset):
        """Through walls if need be, and with the torso past its limits."""
        local = np.asarray(offset) @ self.world.pose(SPAWN).rotation
        for joint, change in zip((*BASE_JOINTS[:2], TORSO_JOINT), local, strict=True):
            self.qpos[self.world.tree.arrays["jnt_qposadr"][self.world.tree.joints[joint]]] += change

    def put_grip(self, position, opening_m=0.0):
        self.judge()
        self.set_joint(FINGERS[0], opening_m)
        self.set_joint(FINGERS[1], -opening_m)
        self.shift_robot(position - self.world.world_from_grip.position)
        self.judge()

    def meet(self, condition):
        world = self.world
        if condition.holds(world) and not isinstance(condition, robot.Away | objects.HoldsOne):
            return
        match condition:
            case memory.Ever():
                self._meet_once(condition)
            case logic.Not(conditions=[appliances.Lit(burner)]):
                self.set_joint(burner.knob.name, 0.0)
            case logic.Not(conditions=[mechanisms.Open(parts)]):
                self.meet(mechanisms.Shut(parts))
            case logic.Not() | robot.Away():
                pass
            case logic.Either():
                self.meet(condition.conditions[0])
            case logic.All():
                for each in condition.conditions:
                    self.meet(each)
            case mechanisms.Open(parts) | mechanisms.Shut(parts):
                for part in parts:
                    self.set_joint(part.name, part.position_at(0.999 * isinstance(condition, mechanisms.Open)))
            case objects.In(item, receptacle):
                box = receptacle.box_at(world.pose(receptacle.name))
                self._lower(item, box.pose.apply((0.003, 0.002, 0.05)), condition)
            case objects.HoldsOne(receptacle, items):
                dishes = list(
                    dict.fromkeys(each.receptacle for each in self.goal.success if type(each) is type(condition))
                )
                self.meet(objects.In(items[dishes.index(receptacle)], receptacle))
            case objects.On(item, supports):
                self._lower(item, self._above(supports[0].name), condition)
            case objects.Near(item, others):
                self.put(item.name, others[0].position(world) + np.array([0.02, 0, 0]))
            case objects.Gathered(items):
                self.put(condition.outsider.name, items[0].position(world) + np.array([0.3, 0.2, 0]))
                for item, offset in zip(items[1:], 0.1 * np.eye(3), strict=False):
                    self.put(item.name, items[0].position(world) + offset)
            case objects.Upright(item):
                self.put(item.name, item.position(world), np.eye(3))
            case containers.BoxInside(item, [region, *_]) | containers.Shelved(item, [region, *_]):
                self.put(item.name, region.box.centre)
            case robot.StandingAt(base):
                self.shift_robot((base.position - world.pose(ROOT).position) * (1, 1, 0))
            case robot.Facing(base):
                turn = wrap_angle(base.yaw_rad - world.pose(ROOT).yaw_rad)
                self.set_joint(BASE_JOINTS[2], world.joint(BASE_JOINTS[2]) + turn)
            case _:
                self._meet_at_an_appliance(condition)
        self.judge()

    def _meet_at_an_appliance(self, condition):
        match condition:
            case appliances.PulledOut(drawer):
                self.set_joint(drawer.runner.name, drawer.full_pull_m)
            case appliances.LidOn(blender):
                self.put(blender.lid_name, blender.seat.position, np.eye(3))
            case appliances.UnderSpout(mug, machine):
                self.put(mug.name, machine.cup_spot.position)
            case appliances.Running(sink):
                self.set_joint(sink.lever.name, 0.48)
            case appliances.UnderWater(item, sink):
                self.meet(appliances.Running(sink))
                self.put(item.name, sink.outlet(self.world) - (0, 0, 0.1))
            case appliances.OnBurner(item, _, [burner, *_]):
                self._lower(item, burner.pose.apply((0.02, 0, 0.05)), condition)
            case appliances.Heated(item, stove, burner):
                self.set_joint((burner or stove.burners[0]).knob.name, 1.0)
                self._lower(item, (burner or stove.burners[0]).pose.apply((0.02, 0, 0.05)), condition)
            case appliances.SwitchedOn(appliance) if hasattr(appliance, "switch"):
                self._sweep(
                    lambda share: self.set_joint(appliance.switch.name, appliance.switch.position_at(share)), 0.9, 1
                )
            case appliances.SwitchedOn(appliance):
                self._press(getattr(appliance, "start", None) or appliance.buttons[0], condition)
            case tools.Scrubbed():
                self._scrub()
            case tools.Stirred():
                self._stir()
            case _:
                raise NotImplementedError(condition)

    def _meet_once(self, ever):
        match ever.conditions:
            case [appliances.UnderWater(item, sink)]:
                self.meet(appliances.Running(sink))
                below = sink.outlet(self.world) - (0, 0, 0.1)
                self._sweep(
                    lambda share: self.put(item.name, below + np.array([share * item.radius_m, 0, 0])), 1.2, 0.7, 50
                )
            case [appliances.Running(sink), _]:
                self.meet(appliances.Running(sink))
                self._sweep(lambda angle: self.set_joint(sink.spout.name, angle), -0.6, 0.0, 3)
                self._sweep(lambda angle: self.set_joint(sink.spout.name, angle), 0.51, 0.54)
            case [logic.Either(conditions=[logic.All(conditions=[appliances.InSlot(bread, toaster), _]), *_])]:
                for share in (0.899, 0.901):
                    self.set_joint(toaster.lever.name, toaster.lever.position_at(share))
                    self.judge()
                    self._lower(bread, self._above(toaster.slot_floors[0]), appliances.InSlot(bread, toaster))
                    self.meet(self.goal.success[1])

    def _lower(self, item, start, condition):
        for drop_m in np.arange(0, 0.12, 0.006):
            self.put(item.name, start - (0, 0, drop_m), np.eye(3))
            self.judge()
            if condition.holds(self.world):
                return

    def _press(self, button, condition):
        for offset in itertools.product((0, 0.008, -0.008), repeat=3):
            self.put_grip(button.position(self.world) + offset)
            # At once, since a second step there would count a palm that lies on the stop button.
            self.shift_robot(FAR_AWAY - self.world.world_from_grip.position)
            self.judge()
            if condition.holds(self.world):
                return

    def _scrub(self):
        sponge, board = self.goal.handled
        # Further each time, so that the number of points, their spacing and their span all fall short at first.
        for along_m in (-0.04, -0.021, -0.019, 0.0, 0.0201, 0.0402, 0.0598, 0.0604):
            spot = board.position(self.world) + np.array([along_m, 0, 0.02])
            self.put(sponge.name, spot)
            self.put_grip(spot)
            self.put_grip(FAR_AWAY)

    def _stir(self):
        *foods, spatula, pot = self.goal.handled
        stove = self.scene.fixtures[0]
        self.meet(appliances.Heated(pot, stove, stove.burner_at[self.scene.choices["knob"]]))
        self.meet(objects.In(foods[0], pot))
        spot = foods[0].position(self.world)
        self.put(spatula.name, spot + np.array([0, 0, 0.02]))
        self.put_grip(spot + np.array([0, 0, 0.03]))
        for step_m in np.linspace(0.00041, 0.00061, 20):
            spot = spot + np.array([step_m, 0, 0])
            for food in foods:
                self.put(food.name, spot)
            self.judge()

    def _sweep(self, pose, first, last, count=21):
        for value in np.linspace(first, last, count) + 1e-6:
            pose(value)
            self.judge()

    def _above(self, name):
        poses = map(self.world.geom_pose, solid_geoms(name, self.world))
        return max((pose.position for pose in poses), key=lambda position: position[2]) + np.array([0, 0, 0.06])

    def _moves(self):
        """Each is named, and takes a share from 0 to 1 of a change that would spoil any solution that it bears on."""
        poses = {name: self.world.pose(name) for name in self.scene.items}
        grip = self.world.world_from_grip.position
        things = list(dict.fromkeys(_things_in(self.goal.success)))
        moves = {}
        for name in [thing.name for thing in things if thing.name in poses]:
            # Whatever it holds goes with it.
            riders = [name, *(each for each in poses if each != name and self._rides(each, name))]
            for direction in ((1, 0.1, 0), (-0.1, -1, 0), (0, 0, 1), (0, 0, -1)):
                moves[f"{name} along {direction}"] = lambda share, riders=riders, direction=direction: [
                    self.put(each, poses[each].position + 0.8 * share * np.array(direction)) for each in riders
                ]
            moves[f"{name} tilted"] = lambda share, name=name: self.put(
                name, poses[name].position, poses[name].turned((0.5 * share, 0.2 * share, 0)).rotation
            )
        for thing in things:
            if isinstance(thing, Mechanism):
                now = self.world.joint(thing.name)
                end = max(thing.limits, key=lambda limit, now=now: abs(limit - now))
                moves[thing.name] = lambda share, name=thing.name, now=now, end=end: self.set_joint(
                    name, now + share * (end - now)
                )
            else:
                above = thing.position(self.world) - grip
                moves[f"the hand over {thing.name}"] = lambda share, above=above: self.shift_robot(
                    above + np.array([0.03, 0, 0.6 - 0.5 * share])
                )
        if not things:
            yaw = self.world.joint(BASE_JOINTS[2])
            moves["the base aside"] = lambda share: self.shift_robot((0.3 * share, 0.2 * share, 0))
            moves["the base turned"] = lambda share: self.set_joint(BASE_JOINTS[2], yaw + 0.4 * share)
        # To open a microwave switches it off for good.
        return sorted(moves.items(), key=lambda move: "microjoint" in move[0])

    def _rides(self, rider, carrier):
        rules = [each for each in _leaves(self.goal.success) if isinstance(each, objects.In)]
        return any((each.item.name, each.receptacle.name) == (rider, carrier) for each in rules)

    def _bisect(self, solved, move):
        def holds(share):
            self.qpos = solved.copy()
            move(share)
            return self.judge()

        low, high = 0.0, 1.0
        if "microjoint" in self._doing:
            self.limits += not all(holds(share) for share in (0.004, 0.006, 0.899, 0.901))
        elif holds(low) and not holds(high):
            self.limits += 1
            for _ in range(BISECTIONS):
                middle = (low + high) / 2 + math.pi * 1e-7  # Never on a limit itself, where rounding would decide.
                low, high = (middle, high) if holds(middle) else (low, middle)


def _leaves(conditions):
    for condition in conditions:
        yield from _leaves(condition.conditions) if isinstance(condition, logic.All) else [condition]


def _things_in(conditions):
    """The objects, buttons and mechanisms that the conditions are about."""
    for condition in _leaves(conditions):
        for value in vars(condition).values():
            for each in value if isinstance(value, list | tuple) else [value]:
                parts = [getattr(each, name, None) for name in ("knob", "lever", "runner", "door")]
                parts += [burner.knob for burner in getattr(each, "burners", ())]
                yield from (thing for thing in (each, *parts) if hasattr(thing, "distance_m"))
