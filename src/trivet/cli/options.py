"""The options that `run`, `check` and `doctor` share."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from trivet.contract.errors import UsageError


def _option(name: str, kind: Any, metavar: str | None, text: str, default: Any = None) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
    annotation: Any = Annotated[kind | None if default is None else kind, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_SHARED = [
    # Episodes
    _option("tasks", list[str], "A,B", "Only these tasks."),
    _option("count", int, "N", "Episodes for each task. Default: the benchmark's."),
    _option("seed", int, "S", "Chooses the scenes. Default: 0."),
    _option("split", str, "NAME", "Default: the one that results are published on."),
    _option("max_steps", int, "N", "End each episode after N steps instead of at the horizon."),
    _option("horizon", str, "v1.0|1.0.1", "Which of the benchmark's time limits to use."),
    _option("audit_reset", bool, None, "Dirty the state between episodes, and prove that none leaks.", False),
    # Policy
    _option(
        "policy",
        str,
        "P",
        "module:factory, path/file.py:factory, expert (the default), zero, random, "
        "or a server: trivet://HOST:PORT, openpi://..., gr00t://..., vla-eval://...",
    ),
    _option("policy_arg", list[str], "K=V", "A keyword for the factory, read as JSON if it is JSON. Repeatable."),
    _option("policy_id", str, "TEXT", "Your name for the checkpoint. Needed to resume a run against a server."),
    _option("signature", str, "PRESET|file.py:NAME", "Replaces the policy's own signature."),
    _option("execution_steps", int, "N", "How many actions of each chunk run before the next query."),
    _option("policy_timeout", float, "SECONDS", "The longest wait for one answer. Default: 120."),
    _option("retries", int, "N", "Restarts of an episode after a fault. Default: 2, or 0 if the policy raised."),
    _option("latency_ms", float, "N", "Delay every action by this much simulated time."),
    # Simulator
    _option("sim", str, "builtin|robocasa", "Default: builtin. Only robocasa gives leaderboard scores."),
    _option("robocasa_python", Path, "PATH", "The interpreter in which RoboCasa is installed."),
    _option("renderer", str, "raster|gl|pathtrace", "Default: the simulator's."),
    _option("sensors", bool, None, "Run the cameras for any policy, the expert included.", False),
    # Running
    _option("workers", int, "N", "Processes. Default: every core for a built-in policy, and 1 for yours."),
    _option("scheduler", str, "ADDRESS", "Run on the Dask cluster at this address."),
    _option("resume", bool, None, "Finish the run in OUT.", False),
    _option("against", Path, "RUN", "Stop as soon as this policy is shown better or worse than RUN's."),
    _option("videos", str, "none|some|all", "Default: some, each task's first success and first failure."),
    _option("record_images", bool, None, "Keep the cameras' frames.", False),
]

BenchmarkArgument = Annotated[str, typer.Argument(metavar="BENCHMARK", help="A name from `trivet list`.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `trivet run` wrote.")]
RobocasaPythonOption = Annotated[
    Path | None, typer.Option(metavar="PATH", help="For a run in the official simulator: its interpreter.")
]


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the shared flags to a command that ends in `**options`.

    The command receives those that the user gave, as keywords for `trivet.runs.planning.plan.make_plan`.
    """

    def parsed(**given: Any) -> None:
        for parameter in _SHARED:
            if given[parameter.name] is parameter.default:
                del given[parameter.name]
        if "tasks" in given:
            given["tasks"] = ",".join(given["tasks"])
        if "policy_arg" in given:
            given["policy_args"] = parse_policy_arguments(given.pop("policy_arg"))
        command(**given)

    own = [
        each for each in inspect.signature(command, eval_str=True).parameters.values() if each.kind != each.VAR_KEYWORD
    ]
    parsed.__name__, parsed.__doc__ = command.__name__, command.__doc__
    parsed.__signature__ = inspect.Signature(own + _SHARED)  # type: ignore[attr-defined]
    parsed.__annotations__ = {parameter.name: parameter.annotation for parameter in own + _SHARED}
    return parsed


def parse_policy_arguments(pairs: Iterable[str]) -> dict[str, Any]:
    """Reads `--policy-arg K=V`. A value is JSON where it can be, and otherwise text."""
    arguments: dict[str, Any] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        key = key.strip()
        if not equals or not key.isidentifier():
            # Only its start is shown, since it may be a secret that has lost its keyword.
            start = f"{key}=..." if equals else pair[:8] + "..." * (len(pair) > 8)
            raise UsageError(f"--policy-arg takes a keyword and its value, as in checkpoint=model.pt, not {start!r}.")
        if key in arguments:
            raise UsageError(f"--policy-arg {key} is given twice. Keep one.")
        try:
            # As text, Python's `False` would be true. `int` refuses NaN and Infinity, which are not JSON.
            arguments[key] = json.loads(
                {"True": "true", "False": "false", "None": "null"}.get(text, text), parse_constant=int
            )
        except (ValueError, RecursionError):
            arguments[key] = text
    return arguments
