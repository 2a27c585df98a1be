"""The vocabulary of kitchen tasks: the conditions that every suite shares, and those that are about a kitchen."""

from trivet.robocasa365.conditions.appliances import (
    Heated,
    InSlot,
    LidOn,
    Lit,
    OnBurner,
    PulledOut,
    Running,
    SpoutAt,
    SwitchedOn,
    UnderSpout,
    UnderWater,
)
from trivet.robocasa365.conditions.containers import BoxInside, Contained, Inside, Shelved
from trivet.robocasa365.conditions.tools import Grasped, Scrubbed, Stirred
from trivet.tasks.conditions.logic import All, Either, Not
from trivet.tasks.conditions.mechanisms import Moved, Open, Shut
from trivet.tasks.conditions.memory import Ever
from trivet.tasks.conditions.objects import Gathered, HoldsOne, In, Near, On, Upright
from trivet.tasks.conditions.robot import Away, Facing, Pinched, Reached, StandingAt, Touched
from trivet.tasks.conditions.tracking import Condition, Remembering

__all__ = [
    "All",
    "Away",
    "BoxInside",
    "Condition",
    "Contained",
    "Either",
    "Ever",
    "Facing",
    "Gathered",
    "Grasped",
    "Heated",
    "HoldsOne",
    "In",
    "InSlot",
    "Inside",
    "LidOn",
    "Lit",
    "Moved",
    "Near",
    "Not",
    "On",
    "OnBurner",
    "Open",
    "Pinched",
    "PulledOut",
    "Reached",
    "Remembering",
    "Running",
    "Scrubbed",
    "Shelved",
    "Shut",
    "SpoutAt",
    "StandingAt",
    "Stirred",
    "SwitchedOn",
    "Touched",
    "UnderSpout",
    "UnderWater",
    "Upright",
]
