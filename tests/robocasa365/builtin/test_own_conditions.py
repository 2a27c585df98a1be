"""However a task's own code wraps or counts, its verdict is right, or it is refused."""

import dataclasses
import functools
import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest

from tests.robocasa365.builtin.support import SIMULATOR, episode_id, play
from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.errors import UsageError
from trivet.contract.values import Action
from trivet.kitchen.fixtures.sink import Sink
from trivet.robocasa365.authoring import Goal, task
from trivet.robocasa365.builtin.conditions import All, Either, Ever, Not, Remembering
from trivet.robocasa365.builtin.environment import KitchenEnvironment

RAISE_TORSO = Action(np.eye(12)[10])


@dataclasses.dataclass
class Asking:
    """It is unhashable, and equal to any other that has the same question."""

    question: object

    def holds(self, world):
        return self.question(world)


BEGUN = Asking(lambda world: world.joint("torso") > 0.01)
"""From the first step on."""
NEVER, ALWAYS = Asking(lambda world: False), Asking(lambda world: True)


def started(rule, stages="done", **goal):
    """`rule` is called in the task's function, and returns the success conditions or all the goal's fields."""

    @task(stages)
    def chore(scene):
        scene.face(scene.fixture(Sink))
        made = rule()
        fields = {"instruction": "Do it.", "handled": [], "located": True, "stages": [], "solve": None} | goal
        return Goal(**fields | (made if isinstance(made, dict) else {"success": made}))

    environment = KitchenEnvironment(chore, SimulatorOptions(renderer="raster"))
    environment.reset(episode_id("Chore"))
    return environment


def solved_at(environment):
    verdict, actions = play(environment, lambda: RAISE_TORSO, 45)
    return len(actions) if verdict else None


class InAttribute:
    def __init__(self, inner):
        self.inner = inner

    def holds(self, world):
        return self.inner.holds(world)


class InProperty:
    def __init__(self, inner):
        self._parts = {"all": [inner]}

    @property
    def holds(self):
        return self._parts["all"][0].holds


class UpdatingToo(InAttribute, Remembering):
    def update(self, world):
        self.inner.update(world)


class UpdatingWhenAsked(InAttribute):
    def holds(self, world):
        self.inner.update(world)
        return self.inner.holds(world)


WRAPPERS = {
    "attribute": InAttribute,
    "property": InProperty,
    "closure": lambda inner: Asking(lambda world: inner.holds(world)),
    "bound method": lambda inner: SimpleNamespace(holds=inner.holds),
    "forwarded update": UpdatingToo,
    "update in holds": UpdatingWhenAsked,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_hidden_memory_is_updated_once_a_step(wrapper):
    assert solved_at(started(lambda: [WRAPPERS[wrapper](Ever(BEGUN, steps=5))])) == 5


def test_a_hidden_memory_spoils_a_task_for_good():
    assert solved_at(started(lambda: [Ever(BEGUN, steps=5), Not(InAttribute(Ever(BEGUN)))])) is None


def test_a_memory_is_updated_after_one_that_it_depends_on_though_it_was_made_first():
    def rule():
        outer = Ever(Asking(lambda world: inner.holds(world)), steps=3)
        inner = Ever(BEGUN, steps=5)
        return [outer]

    environment = started(rule)
    assert solved_at(environment) == 7
    memory = environment.evidence().final_state["memory"]
    assert (memory["task_0"], memory["task_1"]) == ({"steps": 3}, {"steps": 5})


def test_the_steps_in_which_objects_settle_are_not_remembered():
    assert solved_at(started(lambda: [Ever(ALWAYS, steps=42)])) == 42


def test_a_subclass_may_extend_update_and_declare_its_memory_on_the_class():
    class Counting(Remembering):
        memory = {"steps": 0}  # noqa: RUF012 (the mistake under test)

        def update(self, world):
            self.memory["steps"] += 1

        def holds(self, world):
            return self.memory["steps"] >= 84

    class Doubling(Counting):
        def update(self, world):
            super().update(world)
            self.memory["steps"] += 1

    assert solved_at(started(lambda: [Doubling()])) == 42


class Counter:
    def __init__(self, most):
        self.calls, self.most = 0, most

    def holds(self, world):
        self.calls += 1
        return self.calls > self.most


@pytest.mark.parametrize("actor", ["policy", "expert"])
def test_a_condition_that_counts_its_calls_is_asked_at_the_start_and_once_a_step(actor):
    def rule():
        counter = Counter(42)
        return {
            "success": [Either(All(NEVER, counter), counter), counter],
            "stages": [counter],
            "strict": [counter],
            "solve": lambda cook: cook.wait(100, counter),
        }

    environment = started(rule, "counted done")
    environment.evidence()
    act = SIMULATOR.expert(environment) if actor == "expert" else lambda: RAISE_TORSO
    assert len(play(environment, act, 50)[1]) == 42


def test_conditions_may_come_from_a_generator():
    environment = started(lambda: {"success": iter([BEGUN]), "strict": iter([NEVER])})
    assert solved_at(environment) == 1
    assert [environment.evidence().measurements["strict"] for _ in range(2)] == [False, False]


class Lazy:
    @functools.cached_property
    def inner(self):
        return Ever(BEGUN)

    def holds(self, world):
        return BEGUN.holds(world) and self.inner.holds(world)


class UpdatingSometimes(UpdatingToo):
    def update(self, world):
        if BEGUN.holds(world):
            self.memory["steps"] = self.memory.get("steps", 0) + 1
            if self.memory["steps"] > 2:
                self.inner.update(world)


SHARED_MEMORY, SHARED_COUNTER, CALLS = Ever(BEGUN), Counter(1000), itertools.count()
ELSEWHERE = "not made for this episode. Make it in the task's function"
MISTAKES = {
    "a memory of the module": (lambda: [SHARED_MEMORY], ELSEWHERE),
    "the same, hidden": (lambda: [InAttribute(SHARED_MEMORY)], ELSEWHERE),
    "a memory kept from the last call": (functools.cache(lambda: [Ever(BEGUN)]), ELSEWHERE),
    "a memory made on first use": (lambda: [Lazy()], ELSEWHERE),
    "a memory made at each use": (lambda: [Asking(lambda world: Ever(BEGUN).holds(world))], ELSEWHERE),
    "a counter of the module": (lambda: [SHARED_COUNTER], ELSEWHERE),
    "an update on some steps": (lambda: [UpdatingSometimes(Ever(BEGUN, steps=9))], "on only some steps"),
    "an update without the base class": (lambda: [SimpleNamespace(holds=bool, update=print)], "from Remembering"),
    "no answer": (lambda: [Asking(lambda world: None)], "True or False, not None"),
    "a distance": (lambda: [BEGUN, Not(Asking(lambda world: np.float64(0.3)))], "True or False, not .*0.3"),
    "several answers": (lambda: [Asking(lambda world: np.zeros(3, bool))], "True or False, not array"),
    "a condition as the answer": (lambda: [BEGUN, Asking(lambda world: NEVER)], "True or False, not Asking"),
    "a list in All": (lambda: [All([BEGUN, NEVER])], "is not a condition"),
    "Python's not": (lambda: [not BEGUN], "False is not a condition"),
    "no brackets": (lambda: BEGUN, "`success` is a list"),
    "no success": (list, "no condition in `success`"),
    "no steps": (lambda: [BEGUN, Ever(NEVER, steps=0)], "steps of 1 or more"),
    "nothing to see": (lambda: {"success": [BEGUN], "located": False}, "nothing in `handled`"),
    "another generator": (lambda: {"success": [BEGUN], "instruction": f"{random.random()}"}, r"from scene\.rng"),
    "a count of calls": (lambda: {"success": [BEGUN], "instruction": f"{next(CALLS)}"}, r"from scene\.rng"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_rule_that_cannot_be_scored_is_refused(mistake):
    rule, message = MISTAKES[mistake]
    with pytest.raises(UsageError, match=message):
        solved_at(started(rule))


@pytest.mark.parametrize(
    ("stages", "message"),
    [("placed placed done", "named 'placed'"), ("", "names of the stages"), (print, "one string")],
)
def test_stages_need_names_that_differ(stages, message):
    with pytest.raises(UsageError, match=message):
        task(stages)
