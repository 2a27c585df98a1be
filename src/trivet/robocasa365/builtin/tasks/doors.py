"""Atomic tasks in which something is swung or slid."""

from trivet.kitchen.fixtures.cabinets import WallCabinet
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.mixers import StandMixer
from trivet.kitchen.fixtures.ovens import ToasterOven
from trivet.kitchen.sampling.style import choose
from trivet.robocasa365.builtin.conditions import Moved, Open, PulledOut, Reached, Shut
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, task
from trivet.tasks.goal import Goal


@task("reached moved closed")
def close_fridge(scene: Staging) -> KitchenGoal:
    fridge = scene.fixture(Fridge)
    scene.ajar(fridge.doors)
    scene.distract([fridge.box_at_start(choose(scene.rng, fridge.shelves))], 1, "graspable fridgable")
    scene.distract_near(fridge)
    scene.face(fridge, back_m=0.35)
    return Goal(
        f"Shut the fridge's {'doors' if fridge.doors[1:] else 'door'}.",
        handled=fridge.doors,
        located=True,
        success=[Shut(fridge.doors)],
        stages=[Reached(fridge.doors), Moved(fridge.doors)],
        solve=lambda cook: cook.shut(fridge.doors),
    )


@task("reached moved closed")
def close_toaster_oven_door(scene: Staging) -> KitchenGoal:
    oven = scene.appliance(ToasterOven)
    scene.ajar(oven.doors, (1.0, 1.0))
    scene.face(oven, back_m=0.2)
    return Goal(
        "Shut the door of the toaster oven.",
        handled=oven.doors,
        success=[Shut(oven.doors)],
        stages=[Reached(oven.doors), Moved(oven.doors)],
        solve=lambda cook: cook.shut(oven.doors),
    )


@task("reached moved opened")
def open_cabinet(scene: Staging) -> KitchenGoal:
    cabinet = scene.fixture(WallCabinet)
    scene.distract([cabinet.box_at_start(cabinet.regions[0])])
    scene.distract_near(cabinet)
    scene.face(cabinet)
    return Goal(
        f"Swing the {'doors' if cabinet.doors[1:] else 'door'} of the wall cabinet in front of you fully open.",
        handled=cabinet.doors,
        success=[Open(cabinet.doors)],
        stages=[Reached(cabinet.doors), Moved(cabinet.doors)],
        solve=lambda cook: cook.open(cabinet.doors),
    )


@task("reached moved opened")
def open_drawer(scene: Staging) -> KitchenGoal:
    drawer = scene.top_drawer()
    scene.put_in_drawer(scene.shape("tool", "utensil", fits_m=drawer.room_m), drawer)
    scene.distract_near(drawer)
    side = scene.face_beside(drawer, jitter_m=0.05)
    return Goal(
        f"Pull out the top drawer on your {side}.",
        handled=[drawer.runner],
        located=True,
        success=[PulledOut(drawer)],
        stages=[Reached([drawer.runner]), Moved([drawer.runner])],
        solve=lambda cook: cook.operate(drawer.runner, drawer.full_pull_m, PulledOut(drawer)),
    )


@task("reached moved opened")
def open_stand_mixer_head(scene: Staging) -> KitchenGoal:
    mixer = scene.appliance(StandMixer)
    scene.face(mixer)
    raised = Open([mixer.head], 0.99)
    return Goal(
        "Tilt the head of the stand mixer all the way up.",
        handled=[mixer.head],
        success=[raised],
        stages=[Reached([mixer.head]), Moved([mixer.head])],
        solve=lambda cook: cook.operate(mixer.head, mixer.head.position_at(1), raised),
    )


@task("reached moved slid")
def slide_dishwasher_rack(scene: Staging) -> KitchenGoal:
    dishwasher = scene.fixture(Dishwasher)
    rack, outward = dishwasher.upper_rack, scene.rng.random() < 0.5
    scene.ajar(dishwasher.doors)
    rack.start = rack.position_at(0.5 if outward else 1.0)
    scene.face_beside(dishwasher, back_m=0.25)
    slid = Open([rack], 0.95) if outward else Shut([rack], 0.05)
    return Goal(
        f"Slide the upper rack of the dishwasher all the way {'out' if outward else 'in'}.",
        handled=[rack],
        located=True,
        success=[slid],
        stages=[Reached([rack]), Moved([rack])],
        solve=lambda cook: cook.operate(rack, rack.position_at(outward), slid),
    )
