"""Where a run's time went, in words."""

from __future__ import annotations

from trivet.reports.wording import counted
from trivet.runs.storage.records import Timing


def timing_in_words(timing: Timing | None) -> dict[str, str]:
    """Text by label, without what the run has nothing to say of."""
    if timing is None:
        return {}
    found = {
        "Time": f"{timing.elapsed_seconds:,.1f} s for {counted(timing.episodes, 'episode')}: "
        f"policy {timing.policy_seconds:,.1f} s (busy {timing.policy_busy:.0%}), "
        f"simulation {timing.simulation_seconds:,.1f} s (busy {timing.workers_busy:.0%}), "
        f"waiting {timing.waiting_seconds:,.1f} s over {timing.episodes_in_flight} in flight"
    }
    if not timing.queries:
        return {"Time": f"{timing.elapsed_seconds:,.1f} s for {counted(timing.episodes, 'episode')}"}
    latency = ", ".join(f"{name} {milliseconds:g} ms" for name, milliseconds in timing.latency_ms.items())
    smallest, largest = min(timing.batch_sizes, default=1), max(timing.batch_sizes, default=1)
    sizes = f"of {smallest} to {largest}, {timing.mean_batch:.1f} on average" if largest > 1 else "of 1"
    found["Queries"] = f"{timing.queries:,}, in batches {sizes}; latency {latency}"
    return found | ({"To go faster": timing.advice} if timing.advice else {})
