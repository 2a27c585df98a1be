"""RoboCasa365's benchmarks, by name. Importing this starts no simulator."""

from trivet.contract.benchmark import Benchmark, Task
from trivet.robocasa365.builtin.simulator import BuiltinSimulator
from trivet.robocasa365.contract import CONTRACT
from trivet.robocasa365.official.simulator import OfficialSimulator
from trivet.robocasa365.task_sets import HORIZONS, TASK_SETS


def _benchmark(name: str, summary: str, tasks: tuple[Task, ...], episodes_per_task: int = 50) -> Benchmark:
    return Benchmark(
        name=name,
        summary=summary,
        contract=CONTRACT,
        tasks=tasks,
        episodes_per_task=episodes_per_task,
        splits=("pretrain", "target"),
        horizons=HORIZONS,
        simulators=(BuiltinSimulator(), OfficialSimulator()),
    )


_ALL_TASKS = tuple(task for tasks in TASK_SETS.values() for task in tasks)
_SUMMARIES = {
    "atomic-seen": "Single skills: doors, drawers, knobs, buttons, carrying and driving",
    "composite-seen": "Chores of several steps that the training data shows",
    "composite-unseen": "Chores of several steps that the training data leaves out",
}

BENCHMARKS = (
    _benchmark("robocasa365", "All three sets, weighted by their numbers of tasks", _ALL_TASKS),
    *(_benchmark(f"robocasa365-{name}", summary, TASK_SETS[name]) for name, summary in _SUMMARIES.items()),
    _benchmark("debug-robocasa365", "A quick check: put the lid on a blender", _ALL_TASKS[:1], episodes_per_task=2),
)
