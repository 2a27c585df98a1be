"""The numbers that decide success, which each episode records, and those that only name events."""

from trivet.contract.spec import Spec
from trivet.tasks.events import EventThresholds


class Thresholds(Spec):
    pad_force_n: float = 0.1
    """Both pads must press on the carried object with more than this at once."""
    lift_m: float = 0.03
    """Its lowest point must rise this far from where it was last borne, while it is held and touches nothing else."""
    rest_seconds: float = 1.0
    rest_speed_m_s: float = 0.01
    rest_spin_rad_s: float = 0.1
    upright_deg: float = 5.0
    """The most tilt of the lid, the pan, the jug or the dish, once put down."""
    lid_offset_m: float = 0.01
    lid_gap_m: float = 0.008
    """Between the middle of the lid's underside and the plane of the rim. A tilt of 5 degrees leaves 7 mm."""
    pan_offset_m: float = 0.03
    drawer_open_m: float = 0.15
    drawer_shut_m: float = 0.01
    least_water_g: float = 150.0
    most_water_g: float = 250.0
    most_spilled_g: float = 5.0
    door_shut_deg: float = 3.0
    dial_error_deg: float = 10.0


THRESHOLDS = Thresholds()
EVENT_THRESHOLDS = EventThresholds(
    grip_force_n=THRESHOLDS.pad_force_n,
    lost_after_steps=1,
    rattle_m=0.0,
    fall_m=0.03,
    fall_steps=12,
    shut_half_opening_m=0.0012,
    near_m=0.08,
    knock_n=20.0,
    quiet_steps=20,
)
