"""What another package needs to run tasks of its own in the built-in kitchens."""

from collections.abc import Mapping

from trivet.contract.benchmark import Benchmark, Task
from trivet.contract.errors import UsageError
from trivet.kitchen.fixtures.cabinets import Cabinet, Drawer, OpenShelves, WallCabinet
from trivet.kitchen.fixtures.counters import Counter, DiningCounter
from trivet.kitchen.fixtures.dishwasher import Dishwasher
from trivet.kitchen.fixtures.fridge import Fridge
from trivet.kitchen.fixtures.hot_drinks import CoffeeMachine, ElectricKettle
from trivet.kitchen.fixtures.mixers import Blender, StandMixer
from trivet.kitchen.fixtures.ovens import Microwave, ToasterOven
from trivet.kitchen.fixtures.sink import Sink
from trivet.kitchen.fixtures.stove import Stove
from trivet.kitchen.fixtures.toaster import Toaster
from trivet.kitchen.sampling.layout import NUMBERS
from trivet.robocasa365.builtin.scene.staging import Staging
from trivet.robocasa365.builtin.simulator import BuiltinSimulator
from trivet.robocasa365.builtin.task import KitchenTask, task
from trivet.robocasa365.contract import CONTRACT
from trivet.tasks.goal import Goal

__all__ = [
    "Blender",
    "Cabinet",
    "CoffeeMachine",
    "Counter",
    "DiningCounter",
    "Dishwasher",
    "Drawer",
    "ElectricKettle",
    "Fridge",
    "Goal",
    "Microwave",
    "OpenShelves",
    "Sink",
    "Staging",
    "StandMixer",
    "Stove",
    "Toaster",
    "ToasterOven",
    "WallCabinet",
    "kitchen_benchmark",
    "task",
]


def kitchen_benchmark(
    name: str, summary: str, horizons: Mapping[KitchenTask, int], episodes_per_task: int = 50
) -> Benchmark:
    """A benchmark of your own tasks, with RoboCasa365's robot and cameras, to offer through an entry point.

    Args:
        name: What `trivet run` is given.
        summary: Its line in `trivet list`.
        horizons: Each function that was declared with `@task`, with the most steps that it may take.
        episodes_per_task: For a published result.

    Example:
        CHORES = kitchen_benchmark("chores", "Jobs at the sink", {rinse_fruit: 1200})
    """
    if not horizons or not all(isinstance(each, KitchenTask) for each in horizons):
        raise UsageError(
            f"The benchmark {name} needs a dict from functions declared with @task(...) to their horizons."
        )
    return Benchmark(
        name=name,
        summary=summary,
        contract=CONTRACT,
        tasks=tuple(
            Task(name=each.name, task_set=name, horizons={"default": steps}) for each, steps in horizons.items()
        ),
        episodes_per_task=episodes_per_task,
        splits=tuple(NUMBERS),
        horizons=("default",),
        simulators=(BuiltinSimulator(own_tasks=tuple(horizons)),),
    )
