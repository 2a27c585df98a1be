"""Importing this registers every task with Gymnasium, as `trivet/<task>-v0`."""

from __future__ import annotations

import gymnasium

from trivet.catalog.registry import all_benchmarks


def register_tasks() -> None:
    """Call it again after installing a benchmark in a running interpreter. A name stays with its first task."""
    for benchmark in all_benchmarks().values():
        for task in benchmark.tasks:
            # A benchmark of one task, such as `fallow-lid`, is how people know that task.
            for name in [task.name, benchmark.name] if len(benchmark.tasks) == 1 else [task.name]:
                if (environment_id := f"trivet/{name.replace('+', '-')}-v0") not in gymnasium.registry:
                    gymnasium.register(
                        environment_id,
                        entry_point="trivet.gym.environment:TaskEnv",
                        vector_entry_point="trivet.gym.vector:TaskVectorEnv",
                        kwargs={"benchmark": benchmark.name, "task": task.name},
                        max_episode_steps=task.horizons[benchmark.horizons[0]],
                    )


register_tasks()
