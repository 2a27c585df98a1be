"""Fixtures that no task's expert has to use, worked by the robot; and the latches and timers of all of them."""

import math

import numpy as np
import pytest

from tests.robocasa365.builtin.support import episode_id, teleport
from trivet.kitchen.controls import spout_side
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine, ElectricKettle
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.ovens import Microwave, ToasterOven
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.robocasa365.builtin.conditions import Open, Shut, SwitchedOn
from trivet.robocasa365.builtin.episode import sample_episode
from trivet.robocasa365.builtin.expert.kitchen_expert import KitchenExpert
from trivet.robocasa365.builtin.task import task
from trivet.tasks.goal import Goal


class When:
    def __init__(self, holds):
        self.holds = holds


def before(kind):
    """An episode that has the robot facing a fixture, that fixture, and an expert."""

    @task("never")
    def idle(scene):
        fixture = scene.fixture(kind) if scene.kitchen.all(kind) else scene.appliance(kind)
        if kind is Blender:
            scene.put_at(fixture.lid, fixture.seat, fixture.lid_name)
        scene.face(fixture)
        return Goal("", handled=[], success=[When(lambda world: False)], stages=[], solve=None, located=True)

    episode = sample_episode(idle, episode_id(kind.label))
    expert = KitchenExpert(episode.world, episode.kitchen, episode.items, episode.id.generator("expert"))
    return episode, episode.kitchen.one(kind), expert


def perform(episode, motion):
    for action in motion:
        episode.advance(action)


def wait(episode, steps):
    perform(episode, np.zeros((steps, 12)))


def test_the_toaster_holds_its_lever_down_for_500_steps():
    episode, toaster, cook = before(Toaster)
    perform(episode, cook.operate(toaster.lever, toaster.lever.position_at(1), SwitchedOn(toaster)))
    wait(episode, 500 - episode.memory()["toaster"]["steps"])
    assert toaster.memory["on"] and toaster.lever.fraction(episode.world) > 0.9
    assert episode.shown_effects() == {"toaster_glow"}
    wait(episode, 1)
    assert not toaster.memory["on"]
    wait(episode, 20)
    assert toaster.lever.fraction(episode.world) < 0.1 and toaster.memory["steps"] == 0


def test_the_kettle_latches_at_95_percent_for_500_steps():
    episode, kettle, _ = before(ElectricKettle)
    for pressed, on in ((0.949, False), (0.951, True)):
        episode.world.set_joint(kettle.switch.name, kettle.switch.position_at(pressed))
        kettle.update(episode.world)
        assert kettle.memory["on"] == on
    wait(episode, 499)
    assert kettle.memory["on"] and kettle.switch.fraction(episode.world) > 0.95
    wait(episode, 20)
    assert not kettle.memory["on"] and kettle.switch.fraction(episode.world) < 0.1


def test_the_kettles_button_opens_its_lid():
    episode, kettle, _ = before(ElectricKettle)
    episode.world.set_joint(kettle.lid_button.name, kettle.lid_button.position_at(0.2))
    kettle.update(episode.world)
    wait(episode, 15)
    assert kettle.lid.fraction(episode.world) > 0.98


def test_the_microwave_is_stopped_by_its_button_and_by_its_door():
    episode, microwave, cook = before(Microwave)
    perform(episode, cook.press(microwave.start, SwitchedOn(microwave)))
    perform(episode, cook.press(microwave.stop, When(lambda world: not microwave.memory["on"])))
    perform(episode, cook.press(microwave.start, SwitchedOn(microwave)))
    perform(episode, cook.operate(microwave.door, 0.5, Open([microwave.door], 0.25)))
    assert microwave.memory["on"]
    perform(episode, cook.open([microwave.door]))
    assert not microwave.memory["on"]


def test_the_coffee_machine_stays_on():
    episode, machine, cook = before(CoffeeMachine)
    assert not episode.shown_effects()
    perform(episode, cook.press(machine.buttons[0], SwitchedOn(machine)))
    wait(episode, 10)
    assert episode.memory()["coffee_machine"] == {"on": True}
    assert episode.shown_effects() == {"coffee_machine_coffee"}


def test_the_blender_starts_on_release_and_stops_without_its_lid():
    episode, blender, cook = before(Blender)
    states = []
    for action in cook.press(blender.power, When(lambda world: True in states or blender.memory["button_touched"])):
        episode.advance(action)
        states.append(blender.memory["on"])
        assert not (blender.memory["on"] and blender.memory["button_touched"])
    assert blender.memory["on"]
    teleport(episode, blender.lid_name, blender.seat.shifted((0, 0, 0.1)))
    wait(episode, 1)
    assert not blender.memory["on"]


def test_the_toaster_ovens_timer_winds_back_and_its_door_snaps_shut():
    episode, oven, cook = before(ToasterOven)
    perform(episode, cook.operate(oven.timer, 1.2, Open([oven.timer], 0.15)))
    assert episode.shown_effects() == {"toaster_oven_elements"}
    episode.world.set_joint(oven.door.name, oven.door.position_at(0.009))
    wait(episode, 250)
    assert not episode.shown_effects() and oven.timer.fraction(episode.world) < 0.001
    assert oven.door.fraction(episode.world) == pytest.approx(0, abs=1e-4)


def test_the_spout_swivels_and_takes_the_stream_with_it():
    episode, sink, cook = before(Sink)
    world, straight = episode.world, sink.outlet(episode.world)
    assert spout_side(sink.spout, world) == "centre"
    perform(episode, cook.operate(sink.spout, 0.7, When(lambda world: spout_side(sink.spout, world) == "right")))
    assert world.joint(sink.spout.name) > math.pi / 6
    assert (sink.outlet(world) - straight) @ sink.pose.rotation[:, 0] > 0.1


def test_a_knob_lights_its_own_burner():
    episode, stove, cook = before(Stove)
    burner = stove.burners[1]
    perform(episode, cook.operate(burner.knob, 1.0, When(burner.lit)))
    assert episode.shown_effects() == {burner.flame}


def test_the_fridge_opens_stays_open_and_shuts():
    episode, fridge, cook = before(Fridge)
    perform(episode, cook.open(fridge.doors[:1]))
    wait(episode, 40)
    assert Open(fridge.doors[:1]).holds(episode.world)
    perform(episode, cook.shut(fridge.doors))
    assert Shut([*fridge.doors, fridge.freezer_door]).holds(episode.world)
