"""The five tasks."""

from trivet.contract.errors import unknown_name
from trivet.fallow.tasks.drawer import DrawerTask
from trivet.fallow.tasks.lid import LidTask
from trivet.fallow.tasks.oven import OvenTask
from trivet.fallow.tasks.pan import PanTask
from trivet.fallow.tasks.pour import PourTask
from trivet.fallow.tasks.task import FallowTask

TASKS: dict[str, type[FallowTask]] = {task.name: task for task in (LidTask, PanTask, DrawerTask, PourTask, OvenTask)}


def find_task(name: str) -> type[FallowTask]:
    """By its own name, or its benchmark's: `lid` or `fallow-lid`."""
    short = str(name).removeprefix("fallow-")
    if short not in TASKS:
        raise unknown_name("Fallow task", short, TASKS)
    return TASKS[short]
