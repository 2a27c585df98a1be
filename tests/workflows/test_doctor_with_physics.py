"""One fault in each suite. `python -m benchmarks.doctor` plants all of them, in both suites."""

import numpy as np

from tests.workflows.misdeclared import Demonstrations, Imitator, MisdeclaredLid
from trivet.fallow.contract import CONTRACT
from trivet.robocasa365.contract import CONTRACT as ROBOCASA
from trivet.runs.planning.plan import make_plan
from trivet.workflows.doctor.changes import changes_for
from trivet.workflows.doctor.examination import diagnose


def test_the_channel_order_is_named():
    # By this step the lid is in the air.
    diagnosis = diagnose("fallow-lid", policy=MisdeclaredLid("bgr"), count=1, budget=70, max_steps=125)
    assert diagnosis.cure.name == "images in BGR"


def test_an_inverted_gripper_leads_in_a_kitchen():
    options = {"tasks": ["PickPlaceToasterToCounter"], "max_steps": 190}
    policy = Imitator(Demonstrations(make_plan("robocasa365", count=4, **options)), "inverted")
    blind = ROBOCASA.signature.replace(cameras=())
    diagnosis = diagnose("robocasa365", policy=policy, signature=blind, count=1, budget=15, **options)
    assert diagnosis.trials[0].change.name == "gripper inverted"
    assert diagnosis.trials[0].screening.mean > diagnosis.screening.mean
    assert diagnosis.trials[0].screening.nearest_m < 0.02 < diagnosis.trials[-1].screening.nearest_m


def test_the_camera_policy_is_accused_of_nothing():
    diagnosis = diagnose("fallow-lid", policy=MisdeclaredLid(), count=1)
    assert (diagnosis.healthy, diagnosis.symptoms) == (True, [])
    assert {'sensors["fixed"]', 'sensors["fixed_depth"]'} <= set(diagnosis.ignored_inputs)
    assert not {'sensors["wrist"]', 'sensors["wrist_depth"]', 'state["ee_pose"]'} & set(diagnosis.ignored_inputs)


def test_depth_is_flipped_and_swapped_with_its_colour_and_a_signed_gripper_is_tried():
    actions = np.array([[0, 0, 0, 1, 0, 0, 0, -1.0]])
    changes = {change.name: change.signature for change in changes_for(CONTRACT.signature, CONTRACT, actions, ())}
    sources = [camera.source for camera in changes["fixed and wrist swapped"].cameras]
    assert sources == ["wrist", "wrist_depth", "fixed", "fixed_depth"]
    flipped = [camera.name for camera in changes["wrist flipped vertically"].cameras if camera.orientation != "upright"]
    assert flipped == ["wrist", "wrist_depth"]
    assert changes["gripper from -1 to 1"].action_space.gripper == "signed"
    assert changes["gripper inverted"].action_space.gripper == "signed_open_low"
