"""How numbers and codes read, the same in every table, page and terminal."""

from __future__ import annotations

import re

from trivet.runs.storage.records import Manifest

NOT_MEASURED = "n/a"


def percent(share: float | None) -> str:
    if share is None:
        return NOT_MEASURED
    # 2,499 successes in 2,500 must not read as 100%.
    return f"{100 * share if share in (0, 1) else min(max(100 * share, 0.1), 99.9):.1f}%"


def percent_range(interval: tuple[float, float] | None) -> str:
    return NOT_MEASURED if interval is None else f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}%"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}" if difference else "0.0"


def points_range(interval: tuple[float, float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def p_text(p_value: float, relation: bool = False) -> str:
    return "< 0.0001" if p_value < 0.0001 else f"{'= ' if relation else ''}{p_value:.3g}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def words(code: str) -> str:
    """`missed_grasp` as `Missed grasp`."""
    text = code.replace("_", " ")
    return text[:1].upper() + text[1:]


def name_parts(name: str) -> list[str]:
    """`OpenDrawer` as `Open` and `Drawer`, and likewise `open_drawer`: where a narrow page may break the line."""
    return re.split(r"(?<=[a-z])(?=[A-Z])|(?<=_)", name)


def clipped(name: str, longest: int) -> str:
    """Without its middle, since names that begin alike often differ at their ends."""
    return name if len(name) <= longest else f"{name[: (longest - 1) // 2]}…{name[-(longest // 2) :]}"


def result_keys(count: int) -> list[str]:
    """What results are called where their labels are too long."""
    return [chr(ord("A") + number) if number < 26 else str(number + 1) for number in range(count)]


def time_limit_in_words(*manifests: Manifest) -> str:
    """Of runs that have the same horizon."""
    steps, first = [task.max_steps for each in manifests for task in each.tasks], manifests[0]
    span = f"{min(steps):,} to {max(steps):,} steps by task" if len(set(steps)) > 1 else counted(steps[0], "step")
    return f"{span} ({'--max-steps' if first.max_steps else f'--horizon {first.horizon}'})"


def origin_in_words(manifest: Manifest) -> str:
    """Empty unless the run is a branch."""
    origin = manifest.origin
    return f"{manifest.tasks[0].name} {origin.index} of {origin.run} up to step {origin.step}" if origin else ""
