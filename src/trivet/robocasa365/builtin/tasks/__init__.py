"""The built-in tasks, by name."""

from trivet.robocasa365.builtin.task import KitchenTask
from trivet.robocasa365.builtin.tasks import (
    carrying,
    controls,
    cooking,
    doors,
    drinks,
    driving,
    heating,
    preparing,
    serving,
    storing,
    tidying,
    washing,
)

_ATOMIC = carrying, controls, doors, driving
_COMPOSITE = cooking, drinks, heating, preparing, serving, storing, tidying, washing

TASKS = dict(
    sorted(
        (found.name, found)
        for module in _ATOMIC + _COMPOSITE
        for found in vars(module).values()
        if isinstance(found, KitchenTask)
    )
)
