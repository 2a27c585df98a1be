"""What a task's author may pass to conditions, the scene and the expert, and what is said of anything else."""

import inspect

import mujoco
import pytest

from examples import errands
from tests.robocasa365.builtin.support import episode_id
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import Outcome, Verdict
from trivet.contract.errors import UsageError
from trivet.robocasa365.authoring import (
    Blender,
    Counter,
    Drawer,
    Fridge,
    Goal,
    Sink,
    Stove,
    Toaster,
    WallCabinet,
    kitchen_benchmark,
    task,
)
from trivet.robocasa365.builtin import conditions
from trivet.robocasa365.builtin.conditions import (
    Away,
    BoxInside,
    In,
    Inside,
    Lit,
    Moved,
    Near,
    On,
    OnBurner,
    Open,
    Running,
    Shut,
    SpoutAt,
    SwitchedOn,
)
from trivet.robocasa365.builtin.episode import sample_episode


class Cast:
    """A lemon on the worktop above a shut drawer."""

    def __init__(self, scene):
        self.scene, self.drawer, self.stove = scene, scene.top_drawer(), scene.fixture(Stove)
        self.lemon = scene.put(scene.shape("lemon"), scene.counter_by(self.drawer, -0.1))
        scene.face(self.drawer)


def sampled(write, index=0):
    """With the last `Cast`, to which `write` has added whatever it likes."""
    casts = []

    @task("done")
    def trial(scene):
        casts.append(cast := Cast(scene))
        return write(cast) or Goal("Open the drawer.", [cast.drawer], [Open(cast.drawer)], [], located=True)

    return sample_episode(trial, episode_id("Trial", index)), casts[-1]


def test_one_thing_or_its_fixture_stands_for_a_list():
    _, cast = sampled(lambda cast: None)
    drawer, lemon, fridge = cast.drawer, cast.lemon, cast.scene.fixture(Fridge)
    assert Open(drawer) == Open(drawer.runner) == Open(iter([drawer])) == Open([drawer.runner])
    assert Shut([drawer, fridge]).mechanisms == [drawer.runner, *fridge.doors]
    assert Inside(lemon, fridge).regions == fridge.shelves
    assert On(lemon, drawer) == On(lemon, [drawer])
    assert Near(lemon, lemon, 0.1).others == [lemon]


def test_what_lies_above_a_drawer_is_not_inside_it_though_robocasa_says_so():
    episode, cast = sampled(lambda cast: None)
    world, inside = episode.world, Inside(cast.lemon, cast.drawer)
    assert BoxInside(cast.lemon, cast.drawer).holds(world)
    assert not inside.holds(world)

    tray, at = cast.drawer.surfaces[0], world.qpos_index(cast.lemon.name)
    half_m = cast.lemon.shape.size_m / 2
    for beyond_m, expected in ((0.015, True), (0.025, False)):
        pose = tray.pose.advanced((tray.size[0] / 2 - half_m[0] + beyond_m, 0, half_m[2]))
        episode.data.qpos[at : at + 7] = *pose.position, *pose.quat_wxyz
        episode.model.opt.enableflags = 0
        mujoco.mj_kinematics(episode.model, episode.data)
        assert inside.holds(world) is expected


def test_a_stove_stands_for_any_of_its_burners():
    def write(cast):
        cast.pan = cast.scene.put_on_burner(cast.scene.shape("pot"), cast.stove)

    episode, cast = sampled(write)
    world = episode.world
    assert OnBurner(cast.pan, cast.stove).holds(world)
    assert not OnBurner(cast.lemon, cast.stove).holds(world)
    assert not Lit(cast.stove).holds(world)
    world.set_joint(cast.stove.burners[-1].knob.name, 1.0)
    assert Lit(cast.stove).holds(world)
    assert not Lit(cast.stove.burners[0]).holds(world)


def test_every_fixture_of_a_kind_makes_a_rule_that_any_of_them_meets():
    episode, cast = sampled(lambda cast: None)
    counters = cast.scene.every(Counter)
    assert sorted(On(cast.lemon, each).holds(episode.world) for each in counters)[-2:] == [False, True]
    assert On(cast.lemon, counters).holds(episode.world)


def test_a_stage_that_doing_nothing_earns_is_warned_of(caplog):
    @task("shut opened done")
    def generous(scene):
        drawer = Cast(scene).drawer
        return Goal("", [drawer], [Open(drawer)], [Shut(drawer), Moved(drawer)], located=True)

    sample_episode(generous, episode_id("Generous"))
    assert "'shut' of Generous holds at the start" in caplog.text
    assert "opened" not in caplog.text


MISTAKES = {
    "a shape, where an item is": (
        lambda c: Inside(c.scene.shape("lemon"), c.drawer),
        r"in Inside\(item, regions\), `item` must be an item .*scene.put.* the shape of a lemon",
    ),
    "the wrong way round": (lambda c: Inside(c.drawer, c.lemon), "`item` must be an item .* given the drawer"),
    "a fixture for a vessel": (lambda c: In(c.lemon, c.drawer), "`receptacle` must be an item .* the drawer. Inside"),
    "a kind of fixture": (lambda c: Running(Sink), "`sink` must be a sink.* the class Sink itself"),
    "a name": (lambda c: Open("drawer"), "`mechanisms` must be a fixture that opens.* given 'drawer'"),
    "a fixture that does not open": (
        lambda c: Shut(c.scene.fixture(Toaster)),
        "a fixture that opens.* given the toaster",
    ),
    "one wrong thing in a list": (lambda c: Open([c.drawer, c.lemon]), "given the lemon"),
    "a surface for a support": (
        lambda c: On(c.lemon, c.scene.counter_by(c.drawer)),
        r"surface. For any .*every\(Counter",
    ),
    "and": (
        lambda c: Shut(c.drawer) and Inside(c.lemon, c.drawer),
        r"arguments.py, line \d+: Python's `and`.* Use All",
    ),
    "not": (lambda c: not conditions.Ever(Open(c.drawer)), "such as Ever"),
    "no switch": (lambda c: SwitchedOn(c.stove), "not the stove. Use Lit"),
    "an argument too few": (lambda c: Near(c.lemon, c.lemon), r"Near\(item, others, within_m\), missing .*within_m"),
    "an unknown keyword": (lambda c: Away(c.lemon, far=1), "unexpected keyword argument 'far'"),
    "text for a number": (lambda c: Away(c.lemon, "0.2"), "`distance_m` must be a number"),
    "no such side": (lambda c: SpoutAt(c.scene.fixture(Sink), "up"), "'left' or .* given 'up'"),
    "a category for a shape": (lambda c: c.scene.put("apple", c.drawer), r"`shape` must be a shape, such as scene"),
    "a kind by name": (lambda c: c.scene.fixture("Sink"), "`kind` must be a kind of fixture"),
    "an item to face": (lambda c: c.scene.face(c.lemon), "`fixture` must be a fixture"),
    "a shape to handle": (lambda c: Goal("", [c.scene.shape("mug")], [], []), "`handled` lists .* shape of a mug"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_wrong_argument_is_explained(name):
    write, explanation = MISTAKES[name]
    with pytest.raises(UsageError, match=explanation):
        sampled(write)


def test_the_explanation_names_the_authors_line():
    line = inspect.currentframe().f_lineno + 2
    with pytest.raises(UsageError, match=f"^test_task_arguments.py, line {line}: in Moved"):
        Moved(None)


@pytest.mark.parametrize("name", sorted(set(conditions.__all__) - {"Condition", "Remembering"}))
def test_no_condition_takes_nonsense(name):
    kind = getattr(conditions, name)
    needed = [each for each in inspect.signature(kind.__init__).parameters.values() if each.default is each.empty]
    with pytest.raises(UsageError):
        kind(*[object()] * (len(needed) - 1))


def played(declared, index=0, steps=900):
    (simulator,) = kitchen_benchmark("trials", "", {declared: steps}).simulators
    environment = simulator.open(declared.name, SimulatorOptions(renderer="raster"))
    environment.reset(episode_id(declared.name, index))
    expert = simulator.expert(environment)
    for _ in range(steps):
        if verdict := (action if isinstance(action := expert(), Verdict) else environment.step(action)):
            return verdict.outcome
    return Outcome.POLICY_FAILURE


@pytest.mark.parametrize(
    ("solve", "explanation"),
    [
        (lambda cook, c: [cook.open(c.drawer)], "must return one motion, and this one returned a list"),
        (lambda cook, c: cook.in_turn([cook.open(c.drawer)]), "`steps` must be a motion"),
        (lambda cook, c: cook.open(c.lemon), r"in open\(doors, fraction=0.93\), `doors` must be a fixture that opens"),
        (lambda cook, c: cook.wait(3, True), "`until` must be a condition"),
        (lambda cook, c: cook.switch_on(c.stove), "given the stove"),
    ],
)
def test_a_wrong_plan_is_explained(solve, explanation):
    def arrange(scene):
        cast = Cast(scene)
        return Goal("", [cast.drawer], [Open(cast.drawer)], [], lambda cook: solve(cook, cast), located=True)

    with pytest.raises(UsageError, match=explanation):
        played(task("done")(arrange))


def stowing(kind):
    def arrange(scene):
        fixture = scene.top_drawer() if kind is Drawer else scene.fixture(kind)
        lemon = scene.put(scene.shape("lemon"), scene.counter_by(fixture, 0.6))
        scene.face(fixture)
        success = [Inside(lemon, fixture), Away(lemon), *[Shut(fixture)] * (kind is not Sink)]
        return Goal(
            "",
            [lemon, fixture],
            success,
            [],
            lambda cook: cook.in_turn(cook.put(lemon, fixture), cook.shut(fixture)),
            located=True,
        )

    return arrange


def switching(kind):
    def arrange(scene):
        appliance = scene.fixture(kind)
        scene.face(appliance)
        return Goal(
            "",
            [appliance],
            [
                SwitchedOn(appliance),
            ],
            [],
            lambda cook: cook.switch_on(appliance),
        )

    return arrange


@pytest.mark.parametrize("arrange", [stowing(Drawer), stowing(WallCabinet), switching(Toaster), switching(Blender)])
def test_the_expert_works_a_fixture_that_it_is_given_whole(arrange):
    assert any(played(task("done")(arrange), index, 1500) is Outcome.SUCCESS for index in range(2))


@pytest.mark.parametrize("example", [errands.lemon_in_drawer, errands.drink_from_fridge, errands.start_frying])
def test_the_expert_solves_the_example_tasks(example):
    assert any(played(example, index, 1800) is Outcome.SUCCESS for index in range(2))


def test_putting_something_in_the_sink_leaves_the_tap_off():
    def arrange(scene):
        sink = scene.fixture(Sink)
        lemon = scene.put(scene.shape("lemon"), scene.counter_by(sink))
        scene.face(sink)
        dry = conditions.Not(conditions.Ever(Moved(sink)))
        return Goal("", [lemon], [Inside(lemon, sink), Away(lemon), dry], [], lambda cook: cook.put(lemon, sink))

    assert played(task("done")(arrange)) is Outcome.SUCCESS


def test_several_things_lie_in_one_bowl():
    def write(cast):
        cast.bowl = cast.scene.put(cast.scene.shape("serving_bowl"), cast.scene.dining_top())
        cast.fruit = cast.scene.put_all_in([cast.scene.shape("apple"), cast.scene.shape("orange")], cast.bowl)

    episode, cast = sampled(write)
    assert all(conditions.Contained(each, cast.bowl).holds(episode.world) for each in cast.fruit)


def test_a_scene_that_never_fits_is_the_authors_to_mend(monkeypatch):
    monkeypatch.setattr("trivet.robocasa365.builtin.episode._ATTEMPTS", 3)
    with pytest.raises(UsageError, match="3 had no room for 9 such objects in the mug"):
        sampled(
            lambda c: c.scene.put_all_in(
                [c.scene.shape("egg")] * 9, c.scene.put(c.scene.shape("mug"), c.scene.dining_top())
            )
        )
