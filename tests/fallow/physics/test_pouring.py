import json
import math

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from trivet.fallow.physics import vessel
from trivet.fallow.physics.estimates import AMBIENT_C
from trivet.fallow.physics.ledger import LEDGER_TOLERANCE
from trivet.fallow.physics.mass_properties import MassProperties, write_mass_properties
from trivet.fallow.physics.momentum_audit import MOMENTUM_TOLERANCE
from trivet.fallow.physics.pouring import Pouring
from trivet.fallow.physics.vessel import Packet, Vessel
from trivet.kitchen.objects.cavity import Cavity

JUG, RECEIVER = Cavity(0.04, 0.004, 0.124), Cavity(0.06, 0.005, 0.08)
SCENE = """
<mujoco><option timestep="0.00416666666666667"><flag sleep="enable"/></option><statistic extent="3"/><worldbody>
  <geom type="plane" size="1 1 1"/>
  <body name="jug" pos="0.3 0 0" simple="false"><freejoint name="jug"/>
    <geom type="cylinder" size="0.042 0.062" pos="0 0 0.062" mass="0.2"/>
    <geom type="box" size="0.02 0.005 0.03" pos="-0.06 0 0.07" mass="0.05"/></body>
  <body name="receiver" simple="false"><freejoint name="receiver"/>
    <geom type="cylinder" size="0.064 0.04" pos="0 0 0.04" mass="0.35"/></body>
</worldbody></mujoco>"""


def worst_momentum_error(water):
    return max(water.momentum_audit.worst_linear_n_s, water.momentum_audit.worst_angular_n_m_s)


class Bench:
    def __init__(self, fill_kg=0.35, water_c=60, receiver=RECEIVER, **dry_kg):
        self.model = mujoco.MjModel.from_xml_string(SCENE)
        self.data = mujoco.MjData(self.model)
        self.water = Pouring(self.model, self.data, "jug", JUG, "receiver", receiver)
        self.water.reset(fill_kg, water_c, **dry_kg)

    def hold(self, tilt_deg, seconds, lip=(-0.01, 0, 0.15), velocity=0):
        rotation = Rotation.from_euler("y", tilt_deg, degrees=True)
        for _ in range(round(seconds / 0.05)):
            self.data.joint("jug").qpos = [*(lip - rotation.apply([0.04, 0, 0.124])), *np.roll(rotation.as_quat(), 1)]
            self.data.joint("jug").qvel = velocity
            self.water.step(0.05)
        return self.water

    def drop(self, position, velocity=(0, 0, 0), mass_kg=0.01, celsius=20):
        packet = Packet(mass_kg, mass_kg * 4182 * celsius, np.array(position, float), np.array(velocity, float))
        self.water.packets.append(packet)
        for _ in range(10):
            self.water.step(0.05)
        return self.water

    def tilt_receiver(self, degrees):
        self.data.joint("receiver").qpos[3:] = np.roll(Rotation.from_euler("x", degrees, degrees=True).as_quat(), 1)
        self.water.step(0.05)
        return self.water.unsupported


def test_a_tilted_jug_keeps_the_volume_under_its_lip_and_delivers_the_rest():
    bench = Bench(fill_kg=0.5)
    water = bench.hold(45, 30)
    assert water.jug.water_kg == pytest.approx(998 * math.pi * 0.04**2 * (0.12 - 0.04), abs=5e-5)
    assert (water.in_flight_kg, water.spilled_kg) == (0, 0)
    assert water.delivered_kg == pytest.approx(0.5 - water.jug.water_kg)
    assert bench.model.body("jug").mass == pytest.approx(0.25 + water.jug.water_kg)
    assert bench.model.body("receiver").mass == pytest.approx(0.35 + water.delivered_kg)
    assert bench.model.stat.extent == 3


def test_an_upturned_jug_beside_the_receiver_spills_everything():
    water = Bench().hold(170, 4, lip=(0.3, 0, 0.2))
    assert (water.jug.water_kg, water.delivered_kg, water.spilled_kg) == (0, 0, pytest.approx(0.35))
    assert water.jug.water_c is None


def test_a_lip_below_the_rim_pours_in_only_from_inside_the_wall():
    assert Bench().hold(65, 1, lip=(0, 0, 0.06)).spilled_kg == 0
    assert Bench().hold(65, 1, lip=(-0.062, 0, 0.075)).delivered_kg == 0


@pytest.mark.parametrize(("x_at_rim", "caught"), [(0.0599, True), (0.0601, False), (-0.0599, True), (-0.0601, False)])
def test_a_packet_is_caught_where_its_parabola_crosses_the_aperture(x_at_rim, caught):
    fall_seconds = math.sqrt(2 * (0.3 - 0.08) / 9.81)
    water = Bench().drop((x_at_rim - 0.4 * fall_seconds, 0, 0.3), (0.4, 0, 0))
    assert (water.delivered_kg, water.spilled_kg) == ((0.01, 0) if caught else (0, 0.01))


def test_a_full_receiver_overflows():
    small = Cavity(0.06, 0.07, 0.08)
    water = Bench(receiver=small).hold(100, 4)
    assert water.delivered_kg == pytest.approx(998 * small.volume_m3)
    assert water.spilled_kg == pytest.approx(0.35 - water.delivered_kg)


def test_capture_is_an_inelastic_collision():
    bench = Bench()
    bench.drop((0, 0, 0.3), mass_kg=0.05)
    speed = math.sqrt(2 * 9.81 * (0.3 - 0.08))
    np.testing.assert_allclose(bench.data.joint("receiver").qvel, [0, 0, -speed * 0.05 / 0.4, 0, 0, 0], atol=1e-12)


@pytest.mark.parametrize("dry_kg", [0.225, 0.275])
def test_water_and_steel_reach_their_mixing_temperature(dry_kg, monkeypatch):
    monkeypatch.setattr(vessel, "AIR_TRANSFER", 0.0)
    water = Bench(jug_dry_kg=dry_kg).water
    water.step(1000)
    expected = (0.35 * 4182 * 60 + dry_kg * 500 * AMBIENT_C) / (0.35 * 4182 + dry_kg * 500)
    assert (water.jug.water_c, water.jug.wall_c) == pytest.approx((expected, expected), rel=1e-12)


def test_two_waters_mix_by_mass(monkeypatch):
    monkeypatch.setattr(vessel, "WETTED_TRANSFER", 0.0)
    bench = Bench()
    bench.drop((0, 0, 0.2), mass_kg=0.03, celsius=80)
    assert bench.drop((0, 0, 0.2), mass_kg=0.01, celsius=20).receiver.water_c == pytest.approx(65)


def wave_the_jug(bench):
    generator = np.random.default_rng(0)
    for tilt in np.linspace(30, 95, 100):
        bench.hold(tilt, 0.05, (*generator.normal(0, 0.04, 2), 0.2), generator.normal(0, 0.1, 6))
    return bench.water.state()


def test_ledgers_close_and_notice_a_leak():
    bench = Bench()
    state = wave_the_jug(bench)
    assert min(bench.water.delivered_kg, bench.water.spilled_kg, bench.water.in_flight_kg) > 0
    assert max(state[name]["relative_error"] for name in ("mass_kg", "enthalpy_j")) < LEDGER_TOLERANCE
    assert state["momentum"]["transfers"] == 100
    assert worst_momentum_error(bench.water) < MOMENTUM_TOLERANCE
    bench.water.packets.pop()
    assert min(bench.water.state()[name]["relative_error"] for name in ("mass_kg", "enthalpy_j")) > LEDGER_TOLERANCE


def test_the_momentum_audit_notices_vessels_that_keep_their_velocity(monkeypatch):
    monkeypatch.setattr(Vessel, "set_momentum", lambda self, momentum: None)
    momentum = wave_the_jug(Bench())["momentum"]
    assert min(momentum["worst_linear_n_s"], momentum["worst_angular_n_m_s"]) > 1e-5


def test_a_receiver_with_water_may_tilt_by_5_degrees():
    bench = Bench()
    assert bench.tilt_receiver(40) is None
    bench.tilt_receiver(0)
    bench.drop((0, 0, 0.2))
    assert bench.tilt_receiver(4.9) is None
    assert "5.1 degrees" in bench.tilt_receiver(5.1)
    assert "5.1 degrees" in bench.tilt_receiver(0)


def test_resting_vessels_are_left_to_sleep_and_wake_to_catch_water():
    bench = Bench()
    for _ in range(20):
        mujoco.mj_step(bench.model, bench.data, 12)
        bench.water.step(0.05)
    assert (bench.water.momentum_audit.transfers, bench.data.ntree_awake) == (0, 0)
    assert worst_momentum_error(bench.drop((0.02, 0, 0.2))) < MOMENTUM_TOLERANCE
    mujoco.mj_step(bench.model, bench.data)
    assert bench.data.ntree_awake == 1


def test_reset_forgets_the_episode():
    used, fresh = Bench(0.4, 30, jug_dry_kg=0.27), Bench()
    wave_the_jug(used)
    mujoco.mj_resetData(used.model, used.data)
    used.water.reset(0.35, 60)
    assert json.dumps(used.water.state()) == json.dumps(fresh.water.state())
    for field in ("body_mass", "body_ipos", "body_iquat", "body_inertia", "body_invweight0"):
        np.testing.assert_array_equal(getattr(used.model, field), getattr(fresh.model, field))


def test_mass_properties_add_and_are_written_as_the_compiler_would():
    spec = mujoco.MjSpec.from_string(SCENE)
    model = spec.compile()
    spec.body("jug").add_geom(size=(0.02, 0, 0), pos=(0.01, 0.02, 0.03), mass=0.3)
    compiled = spec.compile()
    ball = MassProperties(0.3, np.array([0.01, 0.02, 0.03]), 0.4 * 0.3 * 0.02**2 * np.eye(3))
    write_mass_properties(model, mujoco.MjData(model), {1: MassProperties.of_body(model, 1) + ball})
    poses = []
    for each in (model, compiled):
        data = mujoco.MjData(each)
        data.qpos[2], data.qvel[3:6] = 1, (3, -2, 5)
        mujoco.mj_step(each, data, 60)
        poses.append(data.qpos)
    np.testing.assert_allclose(*poses, atol=1e-5)
