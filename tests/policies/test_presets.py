"""From RoboCasa365's observation, through the adapters and a server, to its action."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from tests.adapters.support import Scripted, driving, only, robocasa_observation
from tests.policies.gr00t_server import Gr00tServer, RldxServer, zeromq_server
from tests.policies.openpi_server import CHUNK, OpenPiServer
from tests.policies.servers import connected, observation_for, websocket_server
from trivet import CameraCalibration, CompositeActionSpace, ModeCut, StateHistory
from trivet.policies.loading import load_policy
from trivet.policies.policy import PolicySource
from trivet.robocasa365.contract import CONTRACT
from trivet.signatures import ROBOCASA365, ROBOCASA365_ARM, ROBOCASA365_BASE, ROBOCASA365_DATASET

OBSERVATION = observation_for(CONTRACT.signature)
HAND, BASE = OBSERVATION.state["ee_pose"], OBSERVATION.state["base_pose"]


@contextmanager
def acting(address, preset):
    with connected(address, preset) as policy:
        driver = driving(policy, CONTRACT)
        yield lambda steps: np.array([driver.act(lambda cameras: OBSERVATION).values for _ in range(steps)])


def test_openpi_gets_its_evaluation_scripts_inputs_every_five_steps():
    server = OpenPiServer()
    with websocket_server(server) as place, acting(f"openpi://{place}", "openpi-robocasa365") as act:
        np.testing.assert_array_equal(act(10), np.vstack([CHUNK[:5]] * 2))
    query, _second = server.queries
    np.testing.assert_allclose(query["observation/state"], np.r_[HAND[:7], BASE, HAND[7:]], rtol=1e-6)
    for key, camera in {"image": "agentview_left", "right_image": "agentview_right", "wrist_image": "wrist"}.items():
        resized = Image.fromarray(OBSERVATION.sensors[camera]).resize((224, 224), Image.Resampling.BILINEAR)
        np.testing.assert_array_equal(query[f"observation/{key}"], resized)


def test_gr00t_gets_its_named_keys_every_sixteen_steps():
    server = Gr00tServer("1.5")
    with zeromq_server(server) as address, acting(address, "gr00t-robocasa365") as act:
        assert act(32).tolist() == [list(range(12))] * 32
    query, _second = server.queries
    expected = {
        "end_effector_position_relative": HAND[:3],
        "end_effector_rotation_relative": HAND[3:7],
        "gripper_qpos": HAND[7:],
        "base_position": BASE[:3],
        "base_rotation": BASE[3:],
        "robot0_agentview_left": OBSERVATION.sensors["agentview_left"],
        "robot0_agentview_right": OBSERVATION.sensors["agentview_right"],
        "robot0_eye_in_hand": OBSERVATION.sensors["wrist"],
    }
    for key, values in expected.items():
        np.testing.assert_allclose(query[key][0, 0], values, rtol=1e-6)


def play(policy, steps, contract=CONTRACT, **fields):
    """The observation of each step, all different, and the actions."""
    generator, driver = np.random.default_rng(0), driving(policy, contract)
    observations = [replace(robocasa_observation(generator), **fields) for _ in range(steps)]
    return observations, np.array([driver.act(only(each)).values for each in observations])


def test_rldx_gets_four_frames_two_steps_apart_every_eight_steps():
    server = RldxServer()
    with zeromq_server(server) as address, connected(address, "rldx-robocasa365") as policy:
        observations, actions = play(policy, 9)
    assert actions.tolist() == [list(range(12))] * 9
    for query, steps in zip(server.queries, [(0, 0, 0, 0), (2, 4, 6, 8)], strict=True):
        frames = [observations[step].sensors["wrist"] for step in steps]
        np.testing.assert_array_equal(query["robot0_eye_in_hand"][0], frames)


def test_prts_gets_the_datasets_names_and_orders_runs_all_32_actions_and_says_what_it_assumes():
    server = OpenPiServer(chunk=np.random.default_rng(0).uniform(-1, 1, (32, 12)))
    with websocket_server(server) as place, connected(f"openpi://{place}", "prts-robocasa365") as policy:
        (first, *_), actions = play(policy, 32)
    (query,) = server.queries
    cameras = {"eye_in_hand": "wrist", "agentview_left": "agentview_left", "agentview_right": "agentview_right"}
    expected = {f"observation/robot0_{key}": first.sensors[name] for key, name in cameras.items()}
    expected |= {
        "observation/state": np.r_[first.state["base_pose"], first.state["ee_pose"]],
        "prompt": "Close the lid.",
    }
    np.testing.assert_equal(list(query.items()), list(expected.items()))
    np.testing.assert_array_equal(actions, np.roll(server.chunk, -5, axis=1))
    assert "not checked against its authors'" in policy.warnings[0]


CALLS = []


def load_model():
    return lambda *inputs: CALLS.append(inputs) or np.linspace(-1, 1, 30 * 60).reshape(1, 30, 60)


def test_the_example_with_history_a_crop_and_a_padded_axis_angle_state():
    example = Path(__file__).parents[2] / "examples/history_and_crop.py"
    assert len([line for line in example.read_text().split('"""')[-1].splitlines() if line]) < 30
    policy = load_policy(PolicySource(reference=f"{example}:Policy", arguments={"model": f"{__name__}:load_model"}))
    observations, actions = play(policy, 17)
    videos, states, instruction = CALLS[-1]
    assert (states.shape, instruction) == ((1, 4, 60), "Close the lid.")
    for place, each in enumerate(observations[10::2]):
        for video, name in zip(videos, ("agentview_left", "agentview_right", "wrist"), strict=True):
            cropped = Image.fromarray(each.sensors[name]).crop((6, 6, 249, 249))
            np.testing.assert_array_equal(video[place], cropped.resize((256, 256), Image.Resampling.BILINEAR))
        hand, base = each.state["ee_pose"], each.state["base_pose"]
        turns = Rotation.from_quat([hand[3:7], base[3:]]).as_rotvec()
        expected = np.r_[hand[:3], turns[0], hand[7:], base[:3], turns[1], np.zeros(46)]
        np.testing.assert_allclose(states[0, place], expected, atol=1e-5)
    np.testing.assert_array_equal(actions[:16], load_model()()[0, :16, :12])


def test_awomos_frames_since_the_last_query_can_be_declared():
    cameras = [each.replace(shape=(4, *each.shape), history_stride=4) for each in ROBOCASA365_DATASET.cameras]
    signature = ROBOCASA365.replace(
        cameras=cameras, state_vectors=ROBOCASA365_DATASET.state_vectors, chunk_size=16, execution_steps=16
    )
    observations, _ = play(policy := Scripted(signature, np.zeros((16, 12))), 17)
    frames = [each.sensors["wrist"] for each in observations[4::4]]
    np.testing.assert_array_equal(policy.seen[1].sensors["robot0_eye_in_hand"], frames)
    np.testing.assert_array_equal(policy.seen[1].state["state"][:7], observations[16].state["base_pose"])


def test_worlddreamers_calibration_and_four_states_can_be_declared_where_a_contract_has_calibration():
    cameras = (ROBOCASA365.cameras[2].replace(calibration=CameraCalibration()),)
    published = {"wrist": {"intrinsics": [200.0, 200.0, 128.0, 128.0], "world_from_camera": np.eye(4)}}
    policy = Scripted(ROBOCASA365.replace(cameras=cameras, state_history=StateHistory(steps=4)), np.zeros(12))
    observations, _ = play(policy, 4, replace(CONTRACT, cameras=cameras), cameras=published)
    np.testing.assert_equal(policy.seen[3].cameras, published)
    np.testing.assert_array_equal(policy.seen[3].state["ee_pose"], [each.state["ee_pose"] for each in observations])


def test_loopwams_eleven_values_can_be_declared():
    groups = (ROBOCASA365_BASE, ROBOCASA365_ARM.replace(gripper_threshold=0))
    space = CompositeActionSpace(groups=groups, mode_slot=ModeCut.BINARY_0, mode_position=1)
    row = [0.1, 0.2, 0.3, 0.25, -0.1, -0.2, -0.3, -0.4, -0.5, -0.6, 0.25]
    policy = Scripted(ROBOCASA365.replace(action_space=space, chunk_size=64, execution_steps=48), [row] * 64)
    _, actions = play(policy, 48)
    np.testing.assert_allclose(actions[-1, [0, 1, 2, 3, 4, 5, 7, 8, 9, 10]], [*row[4:10], *row[:3], 0])
    assert (actions[-1, [6, 11]] >= 0.5).all()
    assert len(policy.seen) == 1
