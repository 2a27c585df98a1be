import subprocess
import sys

import numpy as np
import pytest

from tests.adapters.support import (
    ARM,
    BASE,
    FALLOW,
    METRES,
    ROBOCASA,
    TORSO,
    WHOLE_BODY,
    Scripted,
    arm,
    driving,
    fallow_observation,
    manual_examples,
    only,
    robocasa_observation,
    signature,
)
from trivet import (
    Adapter,
    Camera,
    CameraCalibration,
    EEObservationSpec,
    Frame,
    JointActionSpace,
    JointObservationSpec,
    Modality,
    Observation,
    PolicySignature,
    Proprioception,
    UnifiedActionSpace,
)
from trivet.adapters.plan import plan
from trivet.contract.errors import IncompatiblePolicyError, PolicyOutputError

MOBILE = robocasa_observation(np.random.default_rng(0))
WRIST = Camera(name="wrist", shape=(256, 256, 3))


def test_one_refusal_names_every_difference_with_its_fix():
    with pytest.raises(IncompatiblePolicyError) as refusal:
        driving(Scripted(ROBOCASA.signature), FALLOW)
    lines = str(refusal.value).splitlines()[1:]
    subjects = {line.split(":")[0].removeprefix("- ") for line in lines[::2]}
    assert subjects == {
        "action.scale",
        "action.mobile_base",
        "action.torso",
        "camera.agentview_left",
        "camera.agentview_right",
    }
    assert all(line.startswith("  Fix: ") for line in lines[1::2])
    assert "'fixed', 'wrist'" in str(refusal.value)


@pytest.mark.parametrize(
    ("declared", "subject"),
    [
        (signature(JointActionSpace(dof=7)), "action.arm"),
        (signature(arm(arm_count=2)), "action"),
        (signature(WHOLE_BODY.replace(groups=(ARM, ARM))), "action"),
        (signature(UnifiedActionSpace(width=12)), "action"),
        (signature(arm(frame=Frame.WIDOWX_BRIDGE_EE)), "action.frame"),
        (signature(arm(frame=Frame.TOOL, delta=False)), "action.frame"),
        (signature(WHOLE_BODY.replace(groups=(ARM, BASE.replace(dof=2)))), "action.mobile_base"),
        (signature(WHOLE_BODY.replace(groups=(ARM, TORSO.replace(command="absolute")))), "action.torso"),
        (signature(proprioception=Proprioception(joint_pos=JointObservationSpec(dof=7))), "state.joint_pos"),
        (
            signature(proprioception=Proprioception(ee_pose=EEObservationSpec(rotation="quaternion", frame="tool"))),
            "state.ee_pose",
        ),
        (signature(cameras=[WRIST.replace(calibration=CameraCalibration())]), "camera.wrist"),
        (signature(cameras=[WRIST.replace(shape=(256, 256), modality=Modality.DEPTH)]), "camera.wrist"),
        (signature(cameras=[WRIST.replace(dtype="int8")]), "camera.wrist"),
        (signature(adapters=["os.system"]), "adapter.os.system"),
    ],
)
def test_what_cannot_be_converted_is_refused(declared, subject):
    assert [each.subject for each in plan(declared, ROBOCASA).findings.mismatches] == [subject]


def test_only_conversions_that_lose_something_are_marked_lossy():
    declared = signature(
        arm(rotation="euler_xyz", scale=METRES),
        cameras=[WRIST.replace(shape=(224, 224, 3), channel_order="bgr")],
    )
    conversions = driving(Scripted(declared)).conversions
    assert [each["description"] for each in conversions if each["lossy"]] == [
        "resized from 256 x 256 to 224 x 224 (bilinear)"
    ]
    assert {"action.rotation", "action.scale", "action.mobile_base"} < {each["subject"] for each in conversions}


class Millimetres(Adapter):
    """The policy reads millimetres, and adds no gripper value.

    This line is left out.
    """

    lossy = True

    def signature(self, declared):
        return declared.replace(action_space=ARM)

    def reset(self):
        self.queries = 0

    def observation(self, observation):
        self.queries += 1
        return Observation({"ee_pose": 1000 * observation.state["ee_pose"]})

    def actions(self, chunk, observation):
        return np.append(chunk, [[observation.state["ee_pose"][7] + self.queries]], axis=1)


class Halves(Adapter):
    def actions(self, chunk, observation):
        return chunk / 2


def test_users_adapters_run_in_order_inside_the_planned_conversions():
    declared = signature(
        arm(gripper=None), proprioception=ROBOCASA.signature.proprioception, adapters=[Millimetres, Halves]
    )
    policy = Scripted(PolicySignature.model_validate_json(declared.model_dump_json()), np.ones(6))
    driver = driving(policy)
    assert driver.act(only(MOBILE)).values == pytest.approx([0.5] * 6 + [0.515, 0, 0, 0, 0, -1])
    assert policy.seen[0].state["ee_pose"][7] == pytest.approx(30)
    assert driver.conversions[0] == {
        "subject": "adapter.Millimetres",
        "description": "The policy reads millimetres, and adds no gripper value.",
        "lossy": True,
    }


def test_an_adapter_that_returns_the_wrong_shape_is_named():
    class Truncates(Adapter):
        def actions(self, chunk, observation):
            return chunk[:, :3]

    with pytest.raises(PolicyOutputError, match=r"The adapter Truncates returned shape \(1, 3\)"):
        driving(Scripted(signature(adapters=[Truncates]), np.zeros(12))).act(only(MOBILE))


def test_the_driver_needs_no_simulator_or_heavy_library():
    program = "import sys, trivet.policies.driver; print(*{'mujoco', 'numba', 'scipy', 'PIL'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b""


def test_the_manuals_signature_and_adapter_run_on_both_suites():
    for contract, observation in ((ROBOCASA, MOBILE), (FALLOW, fallow_observation(np.random.default_rng(0)))):
        policy = Scripted(manual_examples()[-1]["POLICY_SIGNATURE"], np.full(7, 0.01))
        contract.embodiments[0].action.validate_value(driving(policy, contract).act(only(observation)).values)
        assert policy.seen[0].sensors["scene"].shape == (224, 224, 3)
