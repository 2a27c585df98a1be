"""The numbers that tell events apart, for this robot in either simulator."""

from trivet.tasks.events import EventThresholds

EVENT_THRESHOLDS = EventThresholds(
    grip_force_n=0.0,
    lost_after_steps=3,
    rattle_m=0.01,
    fall_m=0.15,
    fall_steps=12,
    shut_half_opening_m=0.001,
    near_m=0.07,
    knock_n=40.0,
    quiet_steps=20,
)
