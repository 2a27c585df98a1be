"""Times one checkpoint under `trivet run` and under `lerobot-eval`: `python -m benchmarks.lerobot_eval CHECKPOINT`.

It needs `make lerobot-test-env` and a checkpoint for the two tasks, so `make bench` leaves it out. Each time is that of
the whole command. Both play Trivet's own kitchens, on every core, and make their default videos.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trivet.runs.storage.folder import RunFolder

COMMANDS = Path(__file__).parents[1] / ".venv-lerobot" / "bin"
TASKS, COUNT, BATCH, SEED = "TurnOnElectricKettle,TurnOnSinkFaucet", 16, 8, 4000


def seconds(command: str, *arguments: object) -> float:
    start = time.monotonic()
    subprocess.run([COMMANDS / command, *map(str, arguments)], check=True, capture_output=True)
    return time.monotonic() - start


def under_trivet(checkpoint: str, out: Path, *more: object) -> tuple[float, int]:
    options = ["--tasks", TASKS, "--count", COUNT, "--seed", SEED, "--batch", BATCH, *more]
    took = seconds("trivet", "run", "robocasa365", out, "--policy", f"lerobot://{checkpoint}", *options)
    return took, RunFolder(out).receipt.successes


def under_lerobot(checkpoint: str, out: Path) -> tuple[float, int]:
    took = seconds(
        "lerobot-eval",
        *(f"--policy.path={checkpoint}", f"--output_dir={out}", f"--seed={SEED}"),
        *(
            "--env.discover_packages_path=trivet.integrations.lerobot.plugin",
            "--env.type=trivet",
            f"--env.task={TASKS}",
        ),
        *(f"--eval.n_episodes={COUNT}", f"--eval.batch_size={BATCH}", "--eval.use_async_envs=true"),
    )
    return took, json.loads((out / "eval_info.json").read_text())["overall"]["n_success"]


def main(checkpoint: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        under_trivet(checkpoint, Path(folder, "warm"), "--count", 1, "--max-steps", 2)  # Fills the caches.
        ours, our_successes = under_trivet(checkpoint, Path(folder, "trivet"))
        theirs, their_successes = under_lerobot(checkpoint, Path(folder, "lerobot"))
    print(f"trivet run: {ours:.0f} s, {our_successes} of {2 * COUNT} succeeded")
    print(f"lerobot-eval: {theirs:.0f} s, {their_successes} of {2 * COUNT} succeeded")
    print(f"{theirs / ours:.2f} x as fast (the aim is 3)")


if __name__ == "__main__":
    main(*sys.argv[1:])
