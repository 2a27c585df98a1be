"""The built-in tasks, by name."""

from trivet.robocasa365.builtin.task import KitchenTask
from trivet.robocasa365.builtin.tasks import carrying, controls, doors, driving

TASKS = dict(
    sorted(
        (found.name, found)
        for module in (carrying, controls, doors, driving)
        for found in vars(module).values()
        if isinstance(found, KitchenTask)
    )
)
