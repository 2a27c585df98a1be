"""How a rule is declared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, ParamSpec

from trivet.contract.environment import Stage
from trivet.tasks.conditions.tracking import Condition
from trivet.tasks.goal import Goal
from trivet.tasks.things import Thing

Roles = ParamSpec("Roles")


@dataclass(frozen=True)
class Rule:
    """The part of a `Goal` that is the same in every simulator."""

    handled: Sequence[Thing]
    success: Sequence[Condition]
    stages: Sequence[Condition]
    strict: Sequence[Condition] = ()
    task: str = ""

    def goal(self, instruction: str, **others: Any) -> Goal[Any]:
        """`others` are the rest of a `Goal`'s fields."""
        return Goal(instruction, self.handled, self.success, self.stages, strict=self.strict, **others)


@dataclass(frozen=True)
class TaskRule(Generic[Roles]):
    """Call it with one episode's things."""

    name: str
    stages: tuple[Stage, ...]
    make: Callable[Roles, Rule]

    def __call__(self, *arguments: Roles.args, **keywords: Roles.kwargs) -> Rule:
        return replace(self.make(*arguments, **keywords), task=self.name)


def rule(stages: str) -> Callable[[Callable[Roles, Rule]], TaskRule[Roles]]:
    """Declare the rule of the task that the function is named after, with its stages. The last is success."""
    return lambda make: TaskRule(make.__name__.title().replace("_", ""), tuple(map(Stage.of, stages.split())), make)
