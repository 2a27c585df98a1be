"""Atomic tasks in which an appliance is switched on or off."""

from trivet.kitchen.fixtures.hot_drinks import ElectricKettle
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import Away, Lit, Moved, Not, Reached, Running, SwitchedOn
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("reached moved switched_off")
def turn_off_stove(scene: Staging) -> KitchenGoal:
    stove = scene.fixture(Stove)
    burner = choose(scene.rng, stove.burners)
    knob = burner.knob
    knob.start = scene.rng.uniform(0.5, knob.limits[1])
    under = burner if scene.rng.random() < 0.5 else choose(scene.rng, stove.burners)
    scene.put_on_burner(scene.shape("cookware"), under)
    scene.face(stove)
    return Goal(
        f"Switch off the {burner.label} burner of the stove.",
        handled=[knob],
        located=True,
        success=[Not(Lit(burner))],
        stages=[Reached([knob]), Moved([knob])],
        solve=lambda cook: cook.operate(knob, 0.1, Not(Lit(burner))),
    )


@task("reached moved switched_on")
def turn_on_electric_kettle(scene: Staging) -> KitchenGoal:
    kettle = scene.appliance(ElectricKettle)
    scene.face(kettle)
    return Goal(
        "Press down the lever of the electric kettle to switch it on.",
        handled=[kettle.switch],
        success=[SwitchedOn(kettle)],
        stages=[Reached([kettle.switch]), Moved([kettle.switch])],
        solve=lambda cook: cook.push_home(kettle.switch, SwitchedOn(kettle)),
    )


@task("reached switched_on withdrawn")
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
    return Goal(
        "Start the microwave with its green button.",
        handled=[microwave.start],
        success=[SwitchedOn(microwave), Away(microwave.start, 0.15)],
        stages=[Reached([microwave.start]), SwitchedOn(microwave)],
        solve=lambda cook: cook.press(microwave.start, SwitchedOn(microwave)),
    )


@task("reached moved running")
def turn_on_sink_faucet(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    scene.distract([sink.box_at_start(sink.basin)], 1, "graspable washable")
    scene.distract_near(sink)
    scene.face(sink)
    return Goal(
        "Run the water in the sink.",
        handled=[sink.lever],
        success=[Running(sink)],
        stages=[Reached([sink.lever]), Moved([sink.lever])],
        solve=lambda cook: cook.run_water(sink),
    )
