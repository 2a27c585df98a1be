"""Names the option that would make a run faster, from where its time went."""

from __future__ import annotations

from trivet.policies.addresses import addresses_in
from trivet.runs.planning.plan import Plan
from trivet.runs.storage.records import Timing

_BUSY = 0.75
_FIRST_BATCH = 16


def advice(timing: Timing, plan: Plan) -> str | None:
    if plan.policy_is_built_in or not timing.queries:
        return None
    servers = addresses_in(plan.options.policy or "")
    # Over a cluster, neither the workers nor their cores are this machine's.
    if plan.options.scheduler:
        return _for_a_cluster(timing, is_served=bool(servers))
    if plan.options.batch == 1:
        return _for_one_at_a_time(timing, servers)
    cores_busy = timing.simulation_seconds / max(timing.elapsed_seconds * min(timing.workers, timing.cores), 1e-9)
    if cores_busy > max(_BUSY, timing.policy_busy):
        if timing.workers < min(timing.cores, timing.episodes_in_flight):
            return f"Simulation is the limit, and cores are idle: try --workers {timing.cores}."
        if timing.episodes_in_flight >= timing.cores:
            return "Simulation is the limit. More cores would help, or `trivet serve --batch` with --scheduler."
    if timing.policy_busy > _BUSY and max(timing.batch_sizes) == 1:
        fix = "start the server with --batch" if servers else "give it `predict_batch(observations)`, or raise --batch"
        return f"The policy is the limit, and answers one episode at a time: {fix}."
    if timing.episodes < 2 * timing.episodes_in_flight:
        return "There were too few episodes to keep --batch full for long."
    larger = f"--batch {2 * plan.options.batch}"
    if timing.policy_busy > _BUSY:
        return f"The policy is the limit: try {larger}, or more GPUs with {'--policy A,B' if servers else '--devices'}."
    return f"Neither the policy nor the simulators were kept busy: try {larger}."


def _for_one_at_a_time(timing: Timing, servers: list[str]) -> str:
    batch = f"--batch {max(_FIRST_BATCH, 2 * timing.cores)}"
    if not servers:
        return f"{batch} would load the policy once, ask it about many episodes together, and simulate on every core."
    if servers[0].startswith("trivet"):
        return f"{batch}, both here and for `trivet serve`, would ask about many episodes together."
    return "If the server keeps its clients apart, --workers N would simulate while it computes."


def _for_a_cluster(timing: Timing, *, is_served: bool) -> str | None:
    if timing.policy_seconds + timing.waiting_seconds < timing.simulation_seconds:
        return "Simulation is the limit. More of Dask's workers would help."
    if is_served and timing.mean_batch > 1:
        return "The policy is the limit: try a larger `trivet serve --batch`, or more servers with --policy A,B."
    return "The policy is the limit: `trivet serve --batch N` on a GPU would answer the whole cluster in batches."
