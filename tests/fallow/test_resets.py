import copy
import itertools

import mujoco
import numpy as np
import pytest

from tests.fallow.support import TASKS, episode, play, solved, started
from trivet.contract.errors import SimulatorError
from trivet.fallow import environment as environment_module
from trivet.fallow import variation
from trivet.fallow.physics.oven import Oven
from trivet.fallow.tasks import task as task_module
from trivet.fallow.tasks.drawer import DrawerTask
from trivet.fallow.tasks.pan import PanTask
from trivet.fallow.tasks.pour import PourTask
from trivet.robots.fixed_panda.robot import FixedPanda


def start_hash(environment, *arguments, **keywords):
    environment.reset(episode(environment.task.name, *arguments, **keywords))
    return environment.evidence().start_hash


def test_variations_fill_their_ranges_and_reach_the_simulator():
    environment, found = started("pour"), []
    model, compiled = environment.world.model, environment.compiled
    base = model.body("jug").geomadr[0]
    for seed in range(60):
        environment.reset(episode("pour", seed))
        drawn = environment.evidence().configuration
        offset_m = environment.world.pose("jug").position[:2] - compiled.body("jug").pos[:2]
        dry_kg = model.body("jug").mass[0] - drawn["fill_kg"]
        factors = (
            dry_kg / compiled.body("jug").mass[0],
            model.geom_friction[base, 0] / compiled.geom_friction[base, 0],
            model.light_diffuse[0, 0] / compiled.light_diffuse[0, 0],
        )
        jug = drawn["objects"]["jug"]
        assert offset_m == pytest.approx(jug["offset_m"], abs=1e-4)
        assert factors == pytest.approx((jug["mass_factor"], drawn["friction_factors"]["jug"], drawn["light_factor"]))
        found.append([*jug["offset_m"], *factors, drawn["fill_kg"], drawn["water_c"]])
    low, high = np.array([(-0.008, 0.008)] * 2 + [(0.9, 1.1)] * 3 + [(0.3, 0.4), (15, 85)]).T
    shares = (np.array(found) - low) / (high - low)
    assert ((shares.min(axis=0) >= 0) & (shares.min(axis=0) < 0.1)).all()
    assert ((shares.max(axis=0) <= 1) & (shares.max(axis=0) > 0.9)).all()
    for fixed in ("geom_size", "geom_pos", "body_pos", "mesh_vert", "actuator_gainprm"):
        assert np.array_equal(getattr(model, fixed), getattr(compiled, fixed))


def test_the_splits_have_separate_seed_streams():
    environment = started("lid")
    hashes = [start_hash(environment, seed, split) for split in ("development", "heldout") for seed in range(5)]
    assert len(set(hashes)) == 10


@pytest.mark.parametrize("task", ["lid", "pour"])
def test_two_seeds_share_no_start_and_no_camera_noise(task):
    environment, hashes, noise_seeds = started(task), set(), set()
    for seed, index in itertools.product(range(3), range(4)):
        hashes.add(start_hash(environment, seed, index=index))
        noise_seeds |= {stream.state()["seed"] for stream in environment.cameras.values()}
    assert (len(hashes), len(noise_seeds)) == (12, 24)


def test_the_oven_is_asked_for_several_settings():
    environment, asked = started("oven"), set()
    for seed in range(16):
        environment.reset(episode("oven", seed))
        asked.add(setting := environment.evidence().configuration["setting_c"])
        assert f"dial to {setting} degrees" in environment.observe(()).instruction
    assert asked == {150, 175, 200, 225}


@pytest.mark.parametrize("task", TASKS)
def test_an_episode_starts_settled_and_an_audit_does_not_change_it(task):
    plain, audited = started(task).evidence(), started(task, audit_reset=True).evidence()
    assert np.abs(plain.initial_state["qvel"]).max() < 0.01
    assert plain.progress == 0
    assert audited.measurements["reset_audit"]["passed"]
    np.testing.assert_equal(dict(audited.series), dict(plain.series))


def test_an_episode_does_not_depend_on_the_one_before():
    first, verdict, actions = solved("pour")
    environment = started("pour", seed=7)
    play(environment, actions[:250])
    assert environment.task.pouring.delivered_kg > 0
    environment.reset(episode("pour"))
    assert play(environment, actions) == verdict
    assert environment.evidence().final_hash == first.evidence().final_hash


def keeping(*attributes):
    """Wraps a `reset` so that it leaves these attributes as it found them."""

    def wrap(reset):
        def leaky(self, *arguments):
            kept = {name: copy.copy(getattr(self, name)) for name in attributes if hasattr(self, name)}
            drawn = reset(self, *arguments)
            vars(self).update(kept)
            return drawn

        return leaky

    return wrap


def without(name):
    return lambda names: tuple(each for each in names if each != name)


def keeping_data(name):
    def wrap(reset_data):
        def leaky(model, data):
            kept = getattr(data, name).copy()
            reset_data(model, data)
            getattr(data, name)[:] = kept / 1000  # Little enough that things still settle.

        return leaky

    return wrap


def keeping_water(reset):
    def leaky(self, rng):
        left_kg = getattr(self.pouring.receiver, "water_kg", None)
        drawn = reset(self, rng)
        self.pouring.receiver.water_kg = 0.0 if left_kg is None else 0.01
        return drawn

    return leaky


def keeping_joints(reset):
    def leaky(self, arm_rad):
        used = self.targets.joints_rad.any()
        reset(self, arm_rad)
        self.targets.joints_rad[0] += 1e-9 * used

    return leaky


def keeping_memory(condition_class):
    memories = {}

    def leaky(item, *arguments):
        condition = condition_class(item, *arguments)
        if item in memories:
            condition.memory = memories[item].memory
        memories[item] = condition
        return condition

    return leaky


def keeping_streams(stream_class):
    streams = {}
    return lambda name, instance, renderer: streams.setdefault((name, renderer), stream_class(name, instance, renderer))


@pytest.mark.parametrize(
    ("task", "owner", "name", "spoil", "leak"),
    [
        ("lid", variation, "EPISODE_ARRAYS", without("body_mass"), "mass, centre of mass and inertia"),
        ("lid", variation, "EPISODE_ARRAYS", without("body_inertia"), "mass, centre of mass and inertia"),
        ("lid", variation, "EPISODE_ARRAYS", without("geom_friction"), "friction"),
        ("lid", variation, "EPISODE_ARRAYS", without("dof_frictionloss"), "friction"),
        ("oven", variation, "EPISODE_ARRAYS", without("qpos_spring"), "passive controls"),
        ("lid", variation, "copy_lights", lambda copy_lights: lambda *arguments: None, "lights"),
        ("lid", mujoco, "mj_resetData", keeping_data("qvel"), "joints, poses and velocities"),
        ("lid", mujoco, "mj_resetData", keeping_data("xfrc_applied"), "applied forces"),
        ("lid", FixedPanda, "reset", keeping_joints, "drive targets"),
        ("lid", task_module, "Lifted", keeping_memory, "scoring"),
        ("pan", PanTask, "reset", keeping("heat"), "thermal"),
        ("pour", PourTask, "reset", keeping_water, "liquid"),
        ("oven", Oven, "reset", keeping("powered"), "control state"),
        ("drawer", DrawerTask, "reset", keeping("widest_m"), "control state"),
        ("lid", environment_module, "CameraStream", keeping_streams, "camera queues"),
    ],
)
def test_the_audit_names_a_planted_leak(monkeypatch, task, owner, name, spoil, leak):
    monkeypatch.setattr(owner, name, spoil(getattr(owner, name)))
    with pytest.raises(SimulatorError, match=f"did not restore: .*{leak}"):
        started(task, audit_reset=True)
