"""Copies the expert, on a CPU and in a few minutes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from trivet import Action, Observation, PolicySignature, Verdict
from trivet.adapters.plan import plan as plan_conversions
from trivet.runs.planning.plan import make_plan
from trivet.runs.rollout.actors import make_actor
from trivet.runs.rollout.episode import Rollout, play

DEMONSTRATION_SEED = 1
BATCH = 32


@dataclass(frozen=True)
class Frame:
    observation: Observation
    """As the signature declares it."""
    actions: np.ndarray
    """The next chunk, as the benchmark takes it."""
    target_m: np.ndarray
    """From the hand to what it must touch, in the base's frame."""


def demonstrations(benchmark: str, signature: PolicySignature, stride: int, **options: Any) -> Iterator[Frame]:
    """Every `stride`th frame of the expert's successes."""
    plan = make_plan(benchmark, seed=DEMONSTRATION_SEED, **options)
    environment, conversions = plan.open(plan.tasks[0].name), plan_conversions(signature, plan.benchmark.contract)
    convert, step = conversions.observations, environment.step

    def watched_step(action: Action) -> Verdict | None:
        number = len(rollout.actions)
        if (number + episode.index) % stride == 0 and not convert.must_wait(
            now := environment.observe(convert.cameras)
        ):
            scene = getattr(environment, "episode", environment)
            world = scene.world
            offset_m = scene.goal.handled[0].position(world) - world.robot.world_from_grip.position
            seen[number] = convert(now, number), offset_m @ world.pose(world.robot.root).rotation
        return step(action)

    environment.step = watched_step
    for episode in plan.episodes():
        rollout, seen = Rollout(environment, episode, plan.max_steps(episode.task)), {}
        conversions.robot.begin(environment.observe(()).state)
        if play(rollout, make_actor(plan, None)).succeeded:
            actions = np.array([each.values for each in rollout.actions] + [rollout.actions[-1].values] * 64)
            for number, (observation, target_m) in seen.items():
                yield Frame(observation, actions[number : number + signature.chunk_size], target_m)


def fit(modules: torch.nn.Module, loss_of: Callable[[torch.Tensor], torch.Tensor], frames: int, steps: int) -> None:
    """`loss_of` takes the numbers of a batch's frames."""
    optimizer = torch.optim.AdamW(modules.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps, pct_start=0.15)
    losses = []
    for step in range(1, steps + 1):
        loss = loss_of(torch.randint(frames, (BATCH,)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % (steps // 10) == 0:
            print(f"Step {step}: loss {np.mean(losses[-(steps // 10) :]):.4f}", flush=True)


def tensor(arrays: list[Any]) -> torch.Tensor:
    stacked = torch.from_numpy(np.array(arrays))
    return stacked.float() if stacked.is_floating_point() else stacked


def weights_of(network: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: values.numpy() for name, values in network.state_dict().items()}
