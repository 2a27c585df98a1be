import json
import math

import mujoco
import pytest

from trivet.fallow.physics.estimates import AMBIENT_C
from trivet.fallow.physics.oven import BUTTON_JOINT, DIAL_JOINT, SETTINGS_C, Oven, dial_angle_rad


class Panel:
    def __init__(self):
        spec = mujoco.MjSpec()
        spec.compiler.degree = False
        spec.option.timestep, spec.option.gravity = 1 / 240, (0, 0, 0)
        for name, joint in {"dial": DIAL_JOINT, "button": BUTTON_JOINT, "door": {}}.items():
            body = spec.worldbody.add_body()
            body.add_joint(name=name, **joint)
            body.add_geom(size=(0.01, 0, 0), mass=0.02, contype=0, conaffinity=0)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)
        self.data.joint("dial").qpos = dial_angle_rad(200)
        self.oven = Oven(self.model, self.data, "dial", "button", "door")

    def move(self, **positions):
        for name, position in positions.items():
            self.data.joint(name).qpos = position
        return self.oven.step(0.05)


def test_the_dial_spans_270_degrees():
    assert [math.degrees(limit) for limit in Panel().model.joint("dial").range] == pytest.approx([-135, 135])
    assert [math.degrees(dial_angle_rad(SETTINGS_C[end])) for end in (0, -1)] == pytest.approx([-135, 135])


@pytest.mark.parametrize(("offset_deg", "setting_c"), [(-16, 125), (-14, 150), (14, 150), (16, 175)])
def test_a_released_dial_falls_into_the_nearest_detent(offset_deg, setting_c):
    panel = Panel()
    panel.move(dial=dial_angle_rad(150) + math.radians(offset_deg))
    for _ in range(30):
        mujoco.mj_step(panel.model, panel.data, 12)
        panel.oven.step(0.05)
    assert panel.oven.setting_c == setting_c
    assert panel.oven.dial_rad == pytest.approx(dial_angle_rad(setting_c), abs=math.radians(2))


def test_the_button_toggles_at_3_5_mm_and_rearms_below_1_5_mm():
    panel, powered = Panel(), []
    for travel_mm in (3.49, 3.5, 5, 1.5, 5, 1.49, 3.49, 3.5):
        panel.move(button=travel_mm / 1000)
        powered.append(panel.oven.powered)
    assert powered == [False, True, True, True, True, True, True, False]


def test_the_heater_needs_power_a_shut_door_and_a_setting():
    panel = Panel()
    assert panel.move() == []
    assert panel.move(button=0.004, door=math.radians(3.1)) == ["power on"]
    assert panel.move(door=math.radians(2.9)) == ["heater on"]
    assert panel.move(door=math.radians(-3.1)) == ["heater off"]
    assert panel.move(door=0, dial=dial_angle_rad(0)) == ["dial 0"]


def test_the_cavity_follows_its_heating_curve_then_holds_the_setting():
    panel = Panel()
    for _ in range(1200):
        panel.move(button=0.004)
    assert panel.oven.cavity_c == pytest.approx(AMBIENT_C + 1500 / 3.5 * -math.expm1(-3.5 * 60 / 2500), rel=1e-8)
    changes = [change for _ in range(1200) for change in panel.oven.step(0.5)]
    assert changes[:3] == ["heater off", "heater on", "heater off"]
    assert panel.oven.cavity_c == pytest.approx(200, abs=5.5)
    assert panel.oven.state()["energy_j"]["relative_error"] < 1e-9


def test_reset_forgets_the_episode():
    panel = Panel()
    panel.move(button=0.004, dial=0.3)
    panel.data.qpos[:] = Panel().data.qpos
    panel.oven.reset()
    assert json.dumps(panel.oven.state()) == json.dumps(Panel().oven.state())
    assert panel.model.joint("dial").qpos_spring == dial_angle_rad(200)
