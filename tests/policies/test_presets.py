"""From RoboCasa365's observation, through the adapters and a server, to its action."""

from contextlib import contextmanager

import numpy as np
from PIL import Image

from tests.adapters.support import driving
from tests.policies.gr00t_server import Gr00tServer, zeromq_server
from tests.policies.openpi_server import CHUNK, OpenPiServer
from tests.policies.servers import connected, observation_for, websocket_server
from trivet.robocasa365.contract import CONTRACT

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
