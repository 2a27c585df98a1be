"""The task model on a world that has no physics engine at all, in which each test poses the story."""

from types import SimpleNamespace

import numpy as np
import pytest

from trivet.contract.environment import Stage
from trivet.fallow.thresholds import EVENT_THRESHOLDS as FALLOW
from trivet.robocasa365.builtin.environment import EVENT_THRESHOLDS as KITCHENS
from trivet.sim.pose import Pose
from trivet.tasks.conditions.logic import All
from trivet.tasks.conditions.memory import Lifted, Steadily
from trivet.tasks.conditions.objects import BorneBy
from trivet.tasks.conditions.robot import LetGo, Pinched, Reached
from trivet.tasks.conditions.tracking import Tracker
from trivet.tasks.events import EventDetector
from trivet.tasks.goal import Goal
from trivet.tasks.things import Body

GRIP = {("cup", "left"): 5.0, ("cup", "right"): 5.0}
SQUEEZING, OPEN, SHUT = (0.02, 0.0), (0.04, 0.04), (0.0, 0.0)


class Cup(Body):
    outline_m, radius_m = np.zeros((1, 3)), 0.04


class Story:
    """A `World`, with a cup to be lifted onto a shelf and a jar to be left alone."""

    def __init__(self, thresholds=KITCHENS):
        self.robot = SimpleNamespace(root="arm", hand="hand", fingers=("left", "right"))
        cup, self.tracker = Cup("cup"), Tracker("Shelve")
        with self.tracker.collecting():
            lifted = Lifted(cup, Pinched(cup), 0.05)
            placed = All(lifted, BorneBy(cup, "shelf"))
            stages = [Reached([cup]), Pinched(cup), lifted, placed]
            self.goal = Goal("Shelve the cup.", [cup], [Steadily(placed, LetGo(cup), steps=3)], stages)
        self.tracker.watch(self)
        names = [*map(Stage.of, ["reached", "grasped", "lifted", "placed", "rested"])]
        self.detector = EventDetector(self, self.goal, names, ["cup", "jar"], thresholds)

    def pose(self, body):
        return Pose.at((0, 0, self.heights_m[body]))

    def touching(self, first, second):
        return second in self.pressing_on(first)

    def pressing_on(self, part):
        return {next(iter({*pair} - {part})): force for pair, force in self.forces_n.items() if part in pair}

    def go_on(self, steps=1, fingers=OPEN, forces_n=None, cup_m=1.0, hand_m=None):
        self.heights_m, self.forces_n = {"cup": cup_m, "jar": 1.0}, forces_n or {}
        self.robot.half_opening_m, self.robot.commanded_half_opening_m = fingers
        self.robot.world_from_grip = Pose.at((0, 0, cup_m if hand_m is None else hand_m))
        for _ in range(steps):
            self.tracker.step()
            self.detector.after_step(solved=self.goal.is_met(self))
        return self

    def mishaps(self):
        return [f"{event.kind} {event.subject}" for event in self.detector.events if event.kind != "stage"]


def carried(thresholds=KITCHENS):
    story = Story(thresholds).go_on(1, SQUEEZING, GRIP | {("cup", "table"): 1.0})
    return story.go_on(1, SQUEEZING, GRIP, cup_m=1.5)


@pytest.mark.parametrize("thresholds", [KITCHENS, FALLOW])
def test_a_clean_episode_has_every_stage_and_no_mishap(thresholds):
    story = carried(thresholds).go_on(2, OPEN, {("cup", "shelf"): 1.0}, cup_m=1.5)
    assert (story.goal.is_met(story), story.detector.progress) == (False, 0.8)
    story.go_on(1, OPEN, {("cup", "shelf"): 1.0}, cup_m=1.5)
    assert (story.goal.is_met(story), story.detector.progress) == (True, 1.0)
    assert story.mishaps() == ["grasped cup", "released cup"]


def test_sliding_the_cup_up_onto_the_shelf_is_no_lift():
    story = Story()
    for height_m in np.linspace(1, 1.5, 10):
        story.go_on(1, SQUEEZING, GRIP | {("cup", "ramp"): 1.0}, cup_m=height_m)
    assert story.go_on(5, OPEN, {("cup", "shelf"): 1.0}, cup_m=1.5).detector.progress == 0.4


@pytest.mark.parametrize(
    ("afterwards", "mishaps"),
    [
        ({"fingers": SHUT, "cup_m": 1.0, "hand_m": 1.5}, ["dropped cup"]),
        ({"fingers": OPEN, "cup_m": 1.3, "hand_m": 1.5}, ["released cup", "dropped cup"]),
        ({"fingers": OPEN, "cup_m": 1.4, "hand_m": 1.5}, ["released cup"]),
        ({"fingers": SQUEEZING, "cup_m": 1.5}, []),
    ],
    ids=["slips", "is let fall", "is put down", "only rattles"],
)
def test_how_the_cup_leaves_the_hand(afterwards, mishaps):
    assert carried().go_on(5, **afterwards).mishaps()[1:] == mishaps


@pytest.mark.parametrize(("hand_m", "mishaps"), [(1.05, ["missed_grasp nothing between the fingers"]), (1.2, [])])
def test_closing_on_nothing_is_a_miss_only_near_the_cup(hand_m, mishaps):
    assert Story().go_on(5, SHUT, hand_m=hand_m).mishaps() == mishaps


def test_the_jar_is_the_wrong_object():
    assert Story().go_on(2, SQUEEZING, {("jar", "left"): 5.0, ("jar", "right"): 5.0}).mishaps() == ["wrong_object jar"]


@pytest.mark.parametrize(
    ("thresholds", "contact", "force_n", "collides"),
    [
        (KITCHENS, ("hand", "table"), 39, False),
        (KITCHENS, ("hand", "table"), 41, True),
        (FALLOW, ("left", "table"), 19, False),
        (FALLOW, ("left", "table"), 21, True),
        (KITCHENS, ("arm", "table"), 0.1, True),
        (KITCHENS, ("arm", "cup"), 100, False),
        (KITCHENS, ("arm", "hand"), 100, False),
    ],
)
def test_a_collision_is_what_the_suites_thresholds_say(thresholds, contact, force_n, collides):
    assert Story(thresholds).go_on(30, forces_n={contact: force_n}).mishaps() == ["collision table"] * collides


def test_the_nearest_that_the_hand_came_is_kept():
    story = Story()
    assert story.detector.nearest_m is None
    assert story.go_on(hand_m=1.5).go_on(hand_m=1.25).go_on(hand_m=2.0).detector.nearest_m == 0.25
