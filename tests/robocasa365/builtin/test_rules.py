"""What the conformance test cannot know: that instructions tell the truth, and where `strict` parts from success."""

import math

import numpy as np
import pytest

from tests.robocasa365.builtin.probes import pose_of, rest_against
from tests.robocasa365.builtin.support import shift_robot, started, teleport, wake
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.stove import Stove
from trivet.robocasa365.builtin.conditions import Heated


def verdicts_with_item_at(environment, pose):
    """Success, and strict success."""
    episode = environment.episode
    wake(episode)
    shift_robot(episode, (0, 0, 5))
    teleport(episode, episode.goal.handled[0].name, pose)
    return episode.solved(), environment.evidence().measurements["strict"]


def test_a_mug_on_its_side_or_in_the_air_succeeds_but_not_strictly():
    environment = started("CoffeeSetupMug")
    mug, spot = environment.episode.goal.handled[0].shape, environment.episode.kitchen.one(CoffeeMachine).cup_spot
    standing = spot.advanced(-mug.base_m).shifted((0, 0, -0.001))
    assert verdicts_with_item_at(environment, standing) == (True, True)
    assert verdicts_with_item_at(environment, standing.shifted((0, 0, 0.01))) == (True, False)
    assert verdicts_with_item_at(environment, standing.turned((math.radians(16), 0, 0))) == (True, False)


def test_an_item_in_front_of_the_shelf_succeeds_but_not_strictly():
    environment = started("PickPlaceCounterToCabinet")
    goal = environment.episode.goal
    region = goal.success[0].regions[0]
    box = region.placed(environment.episode.world.pose(region.body))
    flush = box.pose.advanced((0, (goal.handled[0].shape.size_m[1] - box.size[1]) / 2, box.size[2] / 2))
    assert verdicts_with_item_at(environment, flush.advanced((0, -0.019, 0))) == (True, True)
    assert verdicts_with_item_at(environment, flush.advanced((0, -0.021, 0))) == (True, False)


@pytest.mark.parametrize("index", range(4))
def test_the_drawer_is_on_the_side_that_is_named(index):
    episode = started("OpenDrawer", index).episode
    drawer = episode.world.pose(episode.goal.handled[0].name)
    _, to_the_left_m, _ = episode.robot.world_from_base.inverse().apply(drawer.position)
    assert abs(to_the_left_m) > 0.25
    assert episode.goal.instruction.endswith("left." if to_the_left_m > 0 else "right.")


def test_burners_are_named_as_the_robot_sees_them():
    episode = started("TurnOffStove").episode
    stove = episode.kitchen.one(Stove)
    (lit,) = [burner for burner in stove.burners if burner.lit(episode.world)]
    assert f"the {lit.label} burner" in episode.goal.instruction
    for burner in stove.burners:
        ahead, left, _ = (burner.pose.position - stove.pose.position) @ episode.robot.world_from_base.rotation
        seen = f"{'rear' if ahead > 0 else 'front'} {'left' if left > 0 else 'right'}"
        assert burner.label == ("centre" if abs(left) < 0.01 else seen)


@pytest.mark.parametrize("index", range(4))
def test_the_place_to_drive_to_is_in_front_of_the_only_fixture_of_that_name(index):
    episode = started("NavigateKitchen", index).episode
    instruction = episode.goal.instruction
    (named,) = [each for each in episode.kitchen.fixtures if instruction == f"Drive to the {each.label}."]
    ahead_m, left_m, _ = episode.goal.success[0].base.inverse().apply(named.pose.position)
    assert 0.25 < ahead_m < 0.8 and left_m == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm((episode.robot.world_from_base.position - named.pose.position)[:2]) > 0.7


def test_a_pan_between_two_lit_burners_is_on_the_rear_one():
    episode = started("SearingMeat").episode
    wake(episode)
    stove, pan = episode.kitchen.one(Stove), episode.goal.handled[0]
    front, rear = stove.burners[:2]
    rest_against(episode, 0, "stove", front.pose.shifted((rear.pose.position - front.pose.position) / 2))

    def heated_by():
        return [burner.label for burner in stove.burners if Heated(pan, stove, burner).holds(episode.world)]

    assert heated_by() == []
    episode.world.set_joint(front.knob.name, 1.0)
    assert heated_by() == ["front left"]
    episode.world.set_joint(rear.knob.name, 1.0)
    assert heated_by() == ["rear left"]


def test_a_plate_with_two_buns_is_not_served():
    episode = started("PortionHotDogs").episode
    wake(episode)
    served = [episode.goal.success[0].holds(episode.world)]
    for bun in (0, 2):
        rest_against(episode, bun, "plate", pose_of(episode, "plate"))
        served.append(episode.goal.success[0].holds(episode.world))
    assert served == [False, True, False]


@pytest.mark.parametrize("index", range(4))
def test_the_tool_that_is_wanted_suits_the_food(index):
    goal = started("CuttingToolSelection", index).episode.goal
    is_peeled = any(food in goal.instruction for food in ("eggplant", "carrot", "cucumber", "potato"))
    assert is_peeled or any(food in goal.instruction for food in ("garlic", "broccoli", "avocado"))
    assert goal.success[0].item.shape.category == ("peeler" if is_peeled else "knife")
