"""Atomic tasks in which something is swung or slid."""

from trivet.kitchen.fixtures.cabinets import WallCabinet
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.mixers import StandMixer
from trivet.kitchen.fixtures.ovens import ToasterOven
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import atomic


@task(atomic.close_fridge.stages)
def close_fridge(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar(fridge.doors)
    scene.distract([fridge.box_at_start(choose(scene.rng, fridge.shelves))], 1, "graspable fridgable")
    scene.distract_near(fridge)
    scene.face(fridge, right_m=-0.3 * (fridge.kind == "bottom_freezer"), back_m=0.3)
    rule = atomic.close_fridge(fridge.doors)
    return goal_of(rule, solve=lambda cook: cook.shut(fridge.doors), doors="doors" if fridge.doors[1:] else "door")


@task(atomic.close_toaster_oven_door.stages)
def close_toaster_oven_door(scene: Staging) -> KitchenGoal:
    oven = scene.appliance(ToasterOven)
    scene.ajar(oven.doors, (1.0, 1.0))
    scene.face(oven)
    rule = atomic.close_toaster_oven_door(oven.doors)
    return goal_of(rule, solve=lambda cook: cook.shut(oven.doors))


@task(atomic.open_cabinet.stages)
def open_cabinet(scene: Staging) -> KitchenGoal:
    cabinet = scene.fixture(WallCabinet)
    scene.distract([cabinet.box_at_start(cabinet.regions[0])])
    scene.distract_near(cabinet)
    scene.face(cabinet)
    rule = atomic.open_cabinet(cabinet.doors)
    return goal_of(rule, solve=lambda cook: cook.open(cabinet.doors), doors="doors" if cabinet.doors[1:] else "door")


@task(atomic.open_drawer.stages)
def open_drawer(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    scene.put_in_drawer(scene.shape("tool", "utensil", fits_m=drawer.room_m), drawer)
    scene.distract_near(drawer)
    side = scene.face_beside(drawer, back_m=0.1, jitter_m=0.05)
    rule = atomic.open_drawer(drawer)
    return goal_of(
        rule,
        solve=lambda cook: cook.pull_out(drawer),
        side=side,
    )


@task(atomic.open_stand_mixer_head.stages)
def open_stand_mixer_head(scene: Staging) -> KitchenGoal:
    mixer = scene.appliance(StandMixer)
    scene.face(mixer)
    rule = atomic.open_stand_mixer_head(mixer.head)
    (raised,) = rule.success
    return goal_of(rule, solve=lambda cook: cook.operate(mixer.head, mixer.head.position_at(1), raised))


@task(atomic.slide_dishwasher_rack.stages)
def slide_dishwasher_rack(scene: Staging) -> KitchenGoal:
    dishwasher = scene.fixture(Dishwasher)
    rack, outward = dishwasher.upper_rack, scene.rng.random() < 0.5
    scene.ajar(dishwasher.doors, (1.0, 1.0))
    rack.start = rack.position_at(0.5 if outward else 1.0)
    scene.face(dishwasher)
    rule = atomic.slide_dishwasher_rack(rack, outward)
    (slid,) = rule.success
    return goal_of(
        rule,
        solve=lambda cook: cook.operate(rack, rack.position_at(outward), slid),
        direction="out" if outward else "in",
    )
