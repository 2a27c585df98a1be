"""Atomic tasks in which an appliance is switched on or off."""

from trivet.kitchen.fixtures.hot_drinks import ElectricKettle
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import Lit, Not, SwitchedOn
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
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
    return rule.goal(
        f"Switch off the {burner.label} burner of the stove.",
        located=True,
        solve=lambda cook: cook.operate(knob, 0.1, Not(Lit(burner))),
    )


@task(atomic.turn_on_electric_kettle.stages)
def turn_on_electric_kettle(scene: Staging) -> KitchenGoal:
    kettle = scene.appliance(ElectricKettle)
    scene.face(kettle)
    rule = atomic.turn_on_electric_kettle(kettle, kettle.switch)
    return rule.goal(
        "Press down the lever of the electric kettle to switch it on.",
        solve=lambda cook: cook.push_home(kettle.switch, SwitchedOn(kettle)),
    )


@task(atomic.turn_on_microwave.stages)
def turn_on_microwave(scene: Staging) -> KitchenGoal:
    microwave = scene.appliance(Microwave)
    cavity = microwave.box_at_start(microwave.cavity)
    shape = scene.shape("graspable", fits_m=(0.22, 0.2, 0.22))
    if scene.has_tag(shape, "food", "tool", "iced"):
        plate = scene.shape("plate")
        scene.put_in(shape, scene.put_at(plate, cavity.pose.advanced(-plate.base_m)))
    else:
        scene.put_at(shape, cavity.pose.advanced(-shape.base_m))
    scene.face(microwave)
    rule = atomic.turn_on_microwave(microwave, microwave.start)
    return rule.goal(
        "Start the microwave with its green button.",
        solve=lambda cook: cook.press(microwave.start, SwitchedOn(microwave)),
    )


@task(atomic.turn_on_sink_faucet.stages)
def turn_on_sink_faucet(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    scene.distract([sink.box_at_start(sink.basin)], 1, "graspable washable")
    scene.distract_near(sink)
    scene.face(sink)
    rule = atomic.turn_on_sink_faucet(sink)
    return rule.goal("Run the water in the sink.", solve=lambda cook: cook.run_water(sink))
