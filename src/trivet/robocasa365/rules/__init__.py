"""What counts as success, and as each stage on the way, in RoboCasa365's 50 tasks.

A rule is a function of the things that play a part in its task, so one rule serves both simulators.
"""

from trivet.robocasa365.rules import atomic, cooking, serving, storing, washing
from trivet.robocasa365.rules.rule import TaskRule

RULES = {
    found.name: found
    for module in (atomic, cooking, serving, storing, washing)
    for found in vars(module).values()
    if isinstance(found, TaskRule)
}
