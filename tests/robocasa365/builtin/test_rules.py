"""What the conformance test cannot know: that instructions tell the truth, and where `strict` parts from success."""

import math

import numpy as np
import pytest

from tests.robocasa365.builtin.support import shift_robot, started, teleport, wake
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine
from trivet.kitchen.fixtures.stove import Stove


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
    (named,) = [each for each in episode.kitchen.fixtures if instruction == f"Drive to the {each.label} and face it."]
    ahead_m, left_m, _ = episode.goal.success[0].base.inverse().apply(named.pose.position)
    assert 0.25 < ahead_m < 0.8 and left_m == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm((episode.robot.world_from_base.position - named.pose.position)[:2]) > 0.7
