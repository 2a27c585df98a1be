"""Atomic tasks in which an appliance is switched on or off."""

from trivet.kitchen.fixtures.hot_drinks import ElectricKettle
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import Lit, Not, SwitchedOn
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import atomic


@task(atomic.turn_off_stove.stages)
def turn_off_stove(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    burner = choose(scene.rng, stove.burners)
    knob = burner.knob
    knob.start = scene.rng.uniform(0.5, knob.limits[1])
    under = burner if scene.rng.random() < 0.5 else choose(scene.rng, stove.burners)
    scene.put_on_burner(scene.shape("cookware"), under)
    scene.face(stove)
    rule = atomic.turn_off_stove(burner)
    return goal_of(rule, solve=lambda cook: cook.operate(knob, 0.1, Not(Lit(burner))), burner=burner.label)


@task(atomic.turn_on_electric_kettle.stages)
def turn_on_electric_kettle(scene: Staging) -> KitchenGoal:
    kettle = scene.appliance(ElectricKettle)
    scene.face(kettle)
    rule = atomic.turn_on_electric_kettle(kettle, kettle.switch)
    return goal_of(
        rule, solve=lambda cook: cook.operate(kettle.switch, kettle.switch.position_at(1), SwitchedOn(kettle))
    )


@task(atomic.turn_on_microwave.stages)
def turn_on_microwave(scene: Staging) -> KitchenGoal:
    microwave = scene.fixture(Microwave)
    cavity = microwave.box_at_start(microwave.cavity)
    shape = scene.shape("graspable", fits_m=(0.22, 0.2, 0.22))
    if scene.has_tag(shape, "food", "tool", "iced"):
        plate = scene.shape("plate")
        scene.put_in(shape, scene.put_at(plate, cavity.pose.advanced(-plate.base_m)))
    else:
        scene.put_at(shape, cavity.pose.advanced(-shape.base_m))
    scene.face(microwave)
    rule = atomic.turn_on_microwave(microwave, microwave.start)
    return goal_of(rule, solve=lambda cook: cook.press(microwave.start, SwitchedOn(microwave)))


@task(atomic.turn_on_sink_faucet.stages)
def turn_on_sink_faucet(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    scene.distract([sink.box_at_start(sink.basin)], 1, "washable")
    scene.distract_near(sink)
    scene.face(sink)
    rule = atomic.turn_on_sink_faucet(sink)
    return goal_of(rule, solve=lambda cook: cook.run_water(sink))
