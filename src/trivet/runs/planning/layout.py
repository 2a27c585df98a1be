"""How a run is spread over processes: the episodes in flight, the copies of the policy, and the simulators."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass

from trivet.contract.benchmark import Simulator
from trivet.contract.errors import UsageError
from trivet.policies.addresses import addresses_in
from trivet.runs.planning.options import BUILT_IN_POLICIES, RunOptions


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shares_a_process(simulator: Simulator, renderer: str) -> bool:
    return renderer in getattr(simulator, "renderers_that_share_a_process", ())


@dataclass(frozen=True)
class RunLayout:
    slots: int
    """Episodes in flight."""
    workers: int
    """Processes that simulate. Each takes its share of the slots."""
    copies: int
    """Of the policy, or its servers. Each takes its share of the slots too."""
    is_hosted: bool
    """Whether the run keeps its copies of the policy apart from the workers, which then ask them as clients."""

    @classmethod
    def of(cls, options: RunOptions, simulator: Simulator, renderer: str, episodes: int) -> RunLayout:
        """Raises `UsageError`."""
        _refuse_contradictions(options)
        servers = addresses_in(options.policy or "")
        places = len(servers or options.devices or ()) or 1
        is_hosted = not servers and (options.batch > 1 or options.devices is not None)
        if options.batch == 1:
            if options.workers and options.workers < places:
                raise UsageError(f"--workers {options.workers} would leave some of the {places} idle. Leave it out.")
            usual = count_cores() if options.policy in BUILT_IN_POLICIES else places
            workers = min(options.workers or usual, episodes)
            return cls(workers, workers, min(len(servers) or workers, workers), is_hosted)

        slots = workers = min(options.batch * places, episodes)
        if shares_a_process(simulator, renderer):
            workers = min(options.workers or count_cores(), slots)
        elif options.workers:
            raise UsageError(
                f"With --batch, each episode of the {simulator.name} simulator and the {renderer} renderer has a "
                "process of its own. Leave out --workers."
            )
        return cls(slots, workers, min(places, slots), is_hosted)

    @property
    def batch(self) -> int:
        """The most episodes that one copy of the policy can be asked about at once."""
        return math.ceil(self.slots / self.copies)


def visible_device(options: RunOptions, copy: int) -> dict[str, str]:
    """The environment for this copy of the policy. `--devices` counts among the GPUs that this process can see."""
    if options.devices is None:
        return {}
    number, visible = options.devices[copy % len(options.devices)], os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return {"CUDA_VISIBLE_DEVICES": str(number)}
    names = visible.replace(",", " ").split()
    if number >= len(names):
        raise UsageError(
            f"--devices counts from 0 among the {len(names)} in CUDA_VISIBLE_DEVICES={visible}, "
            f"so there is no device {number}."
        )
    return {"CUDA_VISIBLE_DEVICES": names[number]}


def _refuse_contradictions(options: RunOptions) -> None:
    used = "--batch" if options.batch > 1 else "--devices" if options.devices else None
    if used and options.policy in BUILT_IN_POLICIES:
        raise UsageError(f"{used} does not apply to the {options.policy} policy, which uses every core. Give --policy.")
    if used and options.scheduler:
        raise UsageError(
            f"{used} is for one machine. To batch a cluster's queries, start `trivet serve --batch N` once for each "
            "GPU, and give the addresses as --policy."
        )
    if options.devices and (options.policy is None or addresses_in(options.policy)):
        raise UsageError(
            "--devices loads a copy of the policy on each GPU, so it needs a factory or a checkpoint. "
            "A live policy or a server is already on its device."
        )
