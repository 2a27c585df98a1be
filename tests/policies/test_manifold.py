import struct
from contextlib import closing
from dataclasses import replace

import msgpack
import numpy as np
import pytest

import trivet
from tests.adapters.support import driving, only, robocasa_observation
from tests.fuzzing import damaged, generators
from tests.policies import manifold_server as sdk
from tests.policies.manifold_server import ManifoldServer, manifold_server, page_signature
from tests.policies.servers import port_of, refusing_port, scripted_server
from tests.workflows.tabletop import PIXELS, Mover
from trivet import Camera, CameraCalibration, CameraIntrinsics, JointObservationSpec, Modality
from trivet.catalog import registry
from trivet.cli import main
from trivet.contract.errors import IncompatiblePolicyError, PolicyConnectionError, TrivetError, UsageError
from trivet.policies.errors import PolicyChangedError, ServedPolicyError
from trivet.policies.loading import load_policy
from trivet.policies.policy import BenchmarkForm
from trivet.robocasa365.contract import CONTRACT
from trivet.runs.planning.plan import make_plan
from trivet.signatures import ROBOCASA365, ROBOCASA365_ARM
from trivet.workflows.doctor.examination import diagnose

OBSERVATION = robocasa_observation(np.random.default_rng(0))
SHORT = {"count": 1, "max_steps": 6, "videos": "none", "progress": False}


def still(observation):
    return np.zeros(12)


def connected(address, benchmark="robocasa365", **options):
    return closing(load_policy(make_plan(benchmark, policy=address, **options).policy_source))


def chunked(observation):
    """Depends on every input, and on which way up the wrist's image is."""
    seen = [image[:100].mean() for _, image in sorted(observation.sensors.items())]
    total = sum(seen) + sum(values.sum(dtype=float) for values in observation.state.values())
    return np.float32(np.sin(total + len(observation.instruction) + np.arange(96).reshape(8, 12)))


def test_a_script_ends_its_episode_as_the_same_policy_does_in_process(tmp_path):
    declared = page_signature(chunk_size=8, execution_steps=4)
    declared.cameras[2].orientation = "rotated_180"
    server = ManifoldServer(chunked, declared)
    with manifold_server(server) as address:
        remote = trivet.evaluate("debug-robocasa365", tmp_path / "served", policy=address, **SHORT)
    cameras = (*ROBOCASA365.cameras[:2], ROBOCASA365.cameras[2].replace(orientation="rotated_180"))
    signature = ROBOCASA365.replace(cameras=cameras, chunk_size=8, execution_steps=4)
    local = trivet.evaluate("debug-robocasa365", tmp_path / "local", policy=chunked, signature=signature, **SHORT)
    assert [each.final_hash for each in remote.episodes()] == [each.final_hash for each in local.episodes()]
    assert (len(server.observations), server.resets) == (6, 1)
    recorded = remote.manifest.policy
    assert (list(recorded.files), recorded.libraries) == (["server/serve.py"], {"manifold": "0123abc"})


def test_check_needs_no_signature(capsys):
    with manifold_server(ManifoldServer(still)) as address, pytest.raises(SystemExit, match="0"):
        main(["check", "debug-robocasa365", "--policy", address])
    assert "fits debug-robocasa365" in capsys.readouterr().out


def test_the_doctor_finds_a_scripts_inverted_gripper_and_the_edit_at_both_ends_cures_it(monkeypatch):
    monkeypatch.setattr(registry, "SUITES", ("tests.workflows.tabletop",))
    cameras = [camera.model_copy(update={"shape": (PIXELS, PIXELS, 3)}) for camera in page_signature().cameras]
    (mover := Mover(["inverted"])).reset(0)
    with manifold_server(ManifoldServer(mover.predict, page_signature(cameras=cameras))) as address:
        diagnosis = diagnose("tabletop", policy=address, count=8)
    assert "Verdict: gripper inverted." in diagnosis.text()
    with manifold_server(ManifoldServer(mover.predict, page_signature("signed", cameras=cameras))) as address:
        assert diagnose("tabletop", policy=address, signature=diagnosis.cure.signature, count=3).healthy


@pytest.mark.parametrize("script", ["serve()", None], ids=["newer", "older"])
def test_the_server_is_told_of_the_pages_contract_and_sent_just_that(script):
    server, page = ManifoldServer(still, script=script), page_signature()
    with manifold_server(server) as address, connected(address) as policy:
        policy.predict(OBSERVATION)
    (told,), (seen,) = server.benchmarks, server.observations
    assert (told.embodiment.action, told.embodiment.proprioception) == (page.action_space, page.proprioception)
    assert (told.sensors, seen.instruction, seen.extrinsics) == (page.cameras, OBSERVATION.instruction, {})
    np.testing.assert_equal((seen.state, seen.sensors), (OBSERVATION.state, OBSERVATION.sensors))


def test_a_contract_with_joints_depth_and_calibration_is_sent_in_manifolds_form():
    lens = CameraIntrinsics.from_fov(75, height=2, width=2)
    depth = Camera(name="wrist_depth", shape=(2, 2), dtype="float32", modality=Modality.DEPTH, missing_depth="zero")
    joints = JointObservationSpec(dof=7)
    state = ROBOCASA365.proprioception.replace(joint_pos=joints, joint_vel=joints)
    contract = replace(
        CONTRACT,
        embodiments=(CONTRACT.embodiments[0].replace(proprioception=state),),
        cameras=(depth.replace(calibration=CameraCalibration(intrinsics=lens)),),
    )
    pose = np.arange(16.0).reshape(4, 4)
    observation = replace(
        OBSERVATION,
        state={**OBSERVATION.state, "joint_pos": np.arange(7.0), "joint_vel": np.ones(7)},
        sensors={"wrist_depth": np.float32([[0, 1], [2, 3]])},
        cameras={"wrist": {"intrinsics": [lens.fx, lens.fy, lens.cx, lens.cy], "world_from_camera": pose}},
    )
    wanted = sdk.Camera(
        name="wrist_depth", shape=(2, 2, 1), dtype="float32", modality="depth", calibration={"intrinsics": dict(lens)}
    )
    server = ManifoldServer(still, page_signature(cameras=[wanted], proprioception={"joint_pos": {"dof": 7}}))
    form = BenchmarkForm(name="kitchen", embodiment="panda_omron_whole_body", signature=contract.signature)
    with manifold_server(server) as address:
        source = make_plan("robocasa365", policy=address).policy_source.replace(benchmark=form)
        with closing(load_policy(source)) as policy:
            driving(policy, contract).act(only(observation))
    (seen,) = server.observations
    assert (sorted(seen.state), seen.state["joint_pos"].tolist()) == (
        ["base_pose", "ee_pose", "joint_pos"],
        [*range(7)],
    )
    assert seen.sensors["wrist_depth"].tolist() == [[[np.inf], [1]], [[2], [3]]]
    np.testing.assert_array_equal(seen.extrinsics["wrist_depth"], pose)


def test_a_refusal_says_where_to_look_and_names_each_difference():
    declared = page_signature("signed", cameras=[sdk.Camera(name="agentview", shape=(8, 8, 3))])
    declared.proprioception.joint_pos = sdk.Joints(dof=7)
    with manifold_server(ManifoldServer(still, declared)) as address, pytest.raises(IncompatiblePolicyError) as raised:
        connected(address)
    first, _lead, *differences, _fix = str(raised.value).split("\n  ")
    assert "read the output of the process that calls manifold.serve" in first
    assert differences == [
        "action_space.groups[0].gripper: the policy has 'signed', and this run 'signed_open_low'.",
        "state joint_pos: the policy needs it, and this run has none.",
        "camera agentview: the policy needs it, and this run has none.",
    ]


@pytest.mark.parametrize(
    ("benchmark", "script", "why"),
    [("robocasa365", None, "SDK may be too old"), ("fallow", "serve()", "no embodiment named 'ee_pose'")],
)
def test_a_refusal_with_no_signature_to_compare(benchmark, script, why):
    server = ManifoldServer(still, page_signature("signed"), script)
    with manifold_server(server) as address, pytest.raises(IncompatiblePolicyError, match=why):
        connected(address, benchmark)


def test_with_a_signature_trivet_makes_a_conversion_that_the_server_lacks():
    space = ROBOCASA365.action_space
    inverted = space.replace(groups=(ROBOCASA365_ARM.replace(gripper="signed"), *space.groups[1:]))
    server = ManifoldServer(lambda observation: np.full(12, -1), page_signature("signed"))
    with (
        manifold_server(server) as address,
        connected(address, signature=ROBOCASA365.replace(action_space=inverted)) as policy,
    ):
        assert driving(policy).act(only(OBSERVATION)).values.tolist() == [-1] * 6 + [1] + [-1] * 5


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"signature": ROBOCASA365.replace(chunk_size=8)}, "chunk_size=8: the server keeps each chunk"),
        ({"signature": "robocasa365-dataset"}, "(?s)state_vectors.*mode_position"),
        ({"signature": "openpi-robocasa365"}, "Leave out --signature"),
        ({"execution_steps": 4}, "Set execution_steps in its script"),
    ],
)
def test_what_cannot_reach_the_server_is_refused_before_connecting(options, why):
    with refusing_port() as place, pytest.raises(UsageError, match=why):
        connected(f"manifold://{place}", **options)


def test_an_address_needs_a_port():
    with pytest.raises(UsageError, match="names no port"):
        connected("manifold://127.0.0.1")


@pytest.mark.parametrize("script", ["serve()", None], ids=["newer", "older"])
def test_an_exception_is_told_from_a_death_and_the_next_episode_connects_again(script):
    replies = [np.zeros(12)]
    with manifold_server(ManifoldServer(lambda observation: replies.pop(), script=script)) as address:
        policy = connected(address).thing
        policy.predict(OBSERVATION)
        with pytest.raises(ServedPolicyError, match="read the output of the process"):
            policy.predict(OBSERVATION)
        replies.append(np.ones(12))
        policy.reset(0)
        assert policy.predict(OBSERVATION).tolist() == [1] * 12
    with pytest.raises(PolicyConnectionError, match="the server is gone"):
        policy.predict(OBSERVATION)


@pytest.mark.parametrize(
    ("script", "policy_id", "why"),
    [("first", "v1", None), ("first", None, "say so with --policy-id"), ("edited", "v1", "differs in server/serve.py")],
)
def test_a_server_that_comes_back(script, policy_id, why):
    with manifold_server(ManifoldServer(still, script="first")) as address:
        policy = connected(address, policy_id=policy_id).thing
    with manifold_server(ManifoldServer(still, script=script), port_of(address)), closing(policy):
        if why:
            with pytest.raises(PolicyChangedError, match=why):
                policy.reset(0)
        else:
            policy.reset(0)
            assert policy.predict(OBSERVATION).shape == (12,)


def framed(kind, **payload):
    frame = msgpack.packb({"type": kind, "payload": payload})
    return struct.pack(">I", len(frame)) + frame


@pytest.mark.parametrize(
    ("replies", "why"),
    [
        ([], "timed out"),
        ([b"HTTP/1.1 400 Bad Request\r\n\r\n"], "limit of 64 MiB.*speaks the manifold protocol"),
        ([framed("action")], "'action', not 'signature'"),
    ],
)
def test_another_kind_of_server(replies, why):
    with scripted_server(*replies) as place, pytest.raises(PolicyConnectionError, match=why):
        connected(f"manifold://{place}", policy_timeout=10 if replies else 0.2)


def test_fuzz_a_damaged_account_of_itself_gives_a_plain_error():
    class Refusing(ManifoldServer):
        def converse(self, receive, send):
            if receive()[0] == "get_signature":
                send("signature", **about)

    whole = {"signature": page_signature().model_dump(mode="json"), "script": {"path": "a.py", "text": ""}}
    with manifold_server(Refusing(still)) as address:
        source = make_plan("robocasa365", policy=address).policy_source
        for generator in generators(50):
            about = damaged(whole, generator)
            with pytest.raises(TrivetError, match="hung up when it was offered"):
                load_policy(source)
