"""Composite tasks with the toaster, the microwave or the toaster oven."""

from trivet.kitchen.fixtures.ovens import Microwave, ToasterOven
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.toaster import TOASTING_STEPS, Toaster
from trivet.robocasa365.builtin.conditions import (
    All,
    Away,
    Either,
    Ever,
    In,
    Inside,
    InSlot,
    Not,
    On,
    Open,
    Pinched,
    Shut,
    SwitchedOn,
)
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("started grasped placed released")
def get_toasted_bread(scene: Staging) -> KitchenGoal:
    toaster = scene.appliance(Toaster)
    bread = scene.put_in_slot(scene.shape("sandwich_bread"), toaster)
    plate = scene.put(scene.shape("plate"), scene.dining_top())
    scene.face(toaster)
    started = Ever(InSlot(bread, toaster), SwitchedOn(toaster))
    finished = Ever(started, InSlot(bread, toaster), Not(SwitchedOn(toaster)))
    return Goal(
        "Start the toaster, wait for it to finish, and take the toast to the plate on the dining counter.",
        handled=[toaster.lever, bread],
        success=[started, In(bread, plate), Away(bread)],
        strict=[finished],
        stages=[started, Pinched(bread), In(bread, plate)],
        solve=lambda cook: cook.in_turn(
            cook.push_home(toaster.lever, started), cook.wait(TOASTING_STEPS, finished), cook.put(bread, plate)
        ),
    )


@task("placed_vegetable placed_bowl shut started")
def steam_in_microwave(scene: Staging) -> KitchenGoal:
    sink = scene.fixture(Sink)
    bowl = scene.put(scene.shape("bowl"), scene.counter_by(sink, 0.35))
    microwave = scene.appliance(Microwave)
    scene.ajar(microwave.doors)
    food = scene.put_in_sink(scene.shape("graspable washable vegetable", fits_m=(0.15, 0.1, 0.1)), sink)
    scene.distract(scene.counter_by(sink, 0.9), 2)
    scene.face_between(sink, bowl)
    inside, really = Inside(bowl, [microwave.cavity]), Inside(bowl, [microwave.cavity], exactly=True)
    return Goal(
        f"Move the {food.label} from the sink to the bowl, put the bowl in the microwave, shut it and press start.",
        handled=[food, bowl, microwave.door, microwave.start],
        located=True,
        success=[In(food, bowl), inside, Shut(microwave.doors), SwitchedOn(microwave)],
        strict=[really],
        stages=[In(food, bowl), inside, All(inside, Shut(microwave.doors))],
        solve=lambda cook: cook.in_turn(cook.put(food, bowl), cook.microwave(bowl, microwave)),
    )


@task("opened grasped placed_bowl started")
def waffle_reheat(scene: Staging) -> KitchenGoal:
    microwave = scene.appliance(Microwave)
    bowl = scene.put(scene.shape("bowl"), scene.counter_by(microwave, 0.5))
    waffle = scene.put_in(scene.shape("waffle"), bowl)
    scene.face_between(microwave, bowl)
    inside = Inside(bowl, [microwave.cavity])
    return Goal(
        "Open the microwave, put in the bowl with the waffle, shut the door and press start.",
        handled=[bowl, microwave.door, microwave.start],
        success=[In(waffle, bowl), inside, SwitchedOn(microwave)],
        strict=[Inside(bowl, [microwave.cavity], exactly=True), Shut(microwave.doors)],
        stages=[Open(microwave.doors, 0.5), Pinched(bowl), inside],
        solve=lambda cook: cook.microwave(bowl, microwave),
    )


@task("placed_one placed_both raised_door set_timer")
def heat_kebab_sandwich(scene: Staging) -> KitchenGoal:
    oven = scene.appliance(ToasterOven)
    scene.ajar(oven.doors, (1.0, 1.0))
    plate = scene.put(scene.shape("plate", scale=1.25), scene.counter_by(oven, 0.5), gap_m=0.02)
    kebab, baguette = scene.put_in_row([scene.shape("kebab_skewer"), scene.shape("baguette")], plate, gap_m=0.035)
    scene.face(oven, back_m=0.2)
    loaded, timed = [On(kebab, [oven.rack]), On(baguette, [oven.rack])], Open([oven.timer], 0.1)
    pulled_out = oven.rack_space.placed(oven.rack.pose_at(oven.rack.position_at(1)))
    really = [All(On(food, [oven.rack]), Inside(food, [oven.rack_space], exactly=True)) for food in (kebab, baguette)]
    return Goal(
        "Put the kebab and the baguette in the toaster oven, shut its door and turn the timer, the upper knob.",
        handled=[kebab, baguette, oven.rack, oven.door, oven.timer],
        success=[*loaded, Not(Open(oven.doors)), timed],
        strict=[Shut(oven.doors)],
        stages=[Either(*loaded), All(*loaded), All(*loaded, Not(Open(oven.doors)))],
        solve=lambda cook: cook.in_turn(
            cook.open([oven.rack], 0.95),
            cook.stow(baguette, pulled_out, really[1]),
            cook.stow(kebab, pulled_out, really[0]),
            cook.operate(oven.rack, 0.0, Shut([oven.rack], 0.02)),
            cook.shut(oven.doors),
            cook.operate(oven.timer, 0.8, timed),
        ),
    )
