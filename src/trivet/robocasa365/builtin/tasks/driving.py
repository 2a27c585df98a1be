"""The atomic task in which nothing is touched."""

from scipy.spatial.distance import cdist

from trivet.kitchen.fixtures.cabinets import OpenShelves, WallCabinet
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fixture import Appliance, Fixture
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.mixers import Blender
from trivet.kitchen.fixtures.ovens import Microwave
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Hood, Stove
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.task import KitchenGoal, goal_of, task
from trivet.robocasa365.rules import atomic

_LANDMARKS = Appliance | Microwave | Stove | Hood | Sink | Fridge | Dishwasher | OpenShelves


@task(atomic.navigate_kitchen.stages)
def navigate_kitchen(scene: Staging) -> KitchenGoal:
    scene.furnishing.fill(scene.streams.clutter)

    def can_be_named(fixture: Fixture) -> bool:
        is_unique = len(scene.kitchen.all(type(fixture))) == 1
        return is_unique and isinstance(fixture, _LANDMARKS) and not isinstance(fixture, Blender)

    def is_far(fixture: Fixture) -> bool:
        gap_m = float(cdist(fixture.box.corners[:, :2], corners).min())
        return isinstance(fixture, _LANDMARKS | WallCabinet) and gap_m > 1

    target = scene.fixture(Fixture, can_be_named)
    corners, stance = target.box.corners[:, :2], scene.stance_before(target)
    scene.face(scene.fixture(Fixture, is_far))
    rule = atomic.navigate_kitchen(stance)
    return goal_of(rule, solve=lambda cook: cook.manipulator.drive_to(stance, tolerance_m=0.18), target=target.label)
