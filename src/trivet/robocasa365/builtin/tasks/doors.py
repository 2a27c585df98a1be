"""Atomic tasks in which something is swung or slid."""

from trivet.kitchen.fixtures.cabinets import WallCabinet
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.mixers import StandMixer
from trivet.kitchen.fixtures.ovens import ToasterOven
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import PulledOut
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.robocasa365.rules import atomic


@task(atomic.close_fridge.stages)
def close_fridge(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar(fridge.doors)
    scene.distract([fridge.box_at_start(choose(scene.rng, fridge.shelves))], 1, "graspable fridgable")
    scene.distract_near(fridge)
    scene.face(fridge, back_m=0.35)
    rule = atomic.close_fridge(fridge.doors)
    return rule.goal(
        f"Shut the fridge's {'doors' if fridge.doors[1:] else 'door'}.",
        located=True,
        solve=lambda cook: cook.shut(fridge.doors),
    )


@task(atomic.close_toaster_oven_door.stages)
def close_toaster_oven_door(scene: Staging) -> KitchenGoal:
    oven = scene.appliance(ToasterOven)
    scene.ajar(oven.doors, (1.0, 1.0))
    scene.face(oven, back_m=0.2)
    rule = atomic.close_toaster_oven_door(oven.doors)
    return rule.goal("Shut the door of the toaster oven.", solve=lambda cook: cook.shut(oven.doors))


@task(atomic.open_cabinet.stages)
def open_cabinet(scene: Staging) -> KitchenGoal:
    cabinet = scene.fixture(WallCabinet)
    scene.distract([cabinet.box_at_start(cabinet.regions[0])])
    scene.distract_near(cabinet)
    scene.face(cabinet)
    rule = atomic.open_cabinet(cabinet.doors)
    return rule.goal(
        f"Swing the {'doors' if cabinet.doors[1:] else 'door'} of the wall cabinet in front of you fully open.",
        solve=lambda cook: cook.open(cabinet.doors),
    )


@task(atomic.open_drawer.stages)
def open_drawer(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    scene.put_in_drawer(scene.shape("tool", "utensil", fits_m=drawer.room_m), drawer)
    scene.distract_near(drawer)
    side = scene.face_beside(drawer, jitter_m=0.05)
    rule = atomic.open_drawer(drawer)
    return rule.goal(
        f"Pull out the top drawer on your {side}.",
        located=True,
        solve=lambda cook: cook.operate(drawer.runner, drawer.full_pull_m, PulledOut(drawer)),
    )


@task(atomic.open_stand_mixer_head.stages)
def open_stand_mixer_head(scene: Staging) -> KitchenGoal:
    mixer = scene.appliance(StandMixer)
    scene.face(mixer)
    rule = atomic.open_stand_mixer_head(mixer.head)
    (raised,) = rule.success
    return rule.goal(
        "Tilt the head of the stand mixer all the way up.",
        solve=lambda cook: cook.operate(mixer.head, mixer.head.position_at(1), raised),
    )


@task(atomic.slide_dishwasher_rack.stages)
def slide_dishwasher_rack(scene: Staging) -> KitchenGoal:
    dishwasher = scene.fixture(Dishwasher)
    rack, outward = dishwasher.upper_rack, scene.rng.random() < 0.5
    scene.ajar(dishwasher.doors)
    rack.start = rack.position_at(0.5 if outward else 1.0)
    scene.face_beside(dishwasher, back_m=0.25)
    rule = atomic.slide_dishwasher_rack(rack, outward)
    (slid,) = rule.success
    return rule.goal(
        f"Slide the upper rack of the dishwasher all the way {'out' if outward else 'in'}.",
        located=True,
        solve=lambda cook: cook.operate(rack, rack.position_at(outward), slid),
    )
