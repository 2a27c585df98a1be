"""The options that every command which plays episodes shares."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from trivet.contract.errors import UsageError
from trivet.policies.arguments import read_value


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
    _option("instructions", Path, "FILE", "Your own templates for what the policy is told, as CSV or JSON."),
    _option(
        "perturb", list[str], "FACTOR:LEVEL,...", "Change one thing in each episode, as in light:2. Levels are 1 to 3."
    ),
    # Policy
    _option(
        "policy",
        str,
        "P",
        "module:factory, path/file.py:factory, lerobot://FOLDER_OR_HUB_ID, expert (the default), zero, random, "
        "or a server: trivet://HOST:PORT, openpi://..., gr00t://..., vla-eval://..., manifold://... "
        "Servers parted by commas share the episodes.",
    ),
    _option("policy_arg", list[str], "K=V", "A keyword for the factory, as JSON or text. The expert takes noise=0.1."),
    _option("policy_id", str, "TEXT", "Your name for the checkpoint. Needed to resume a run against a server."),
    _option("signature", str, "PRESET|file.py:NAME", "Replaces the policy's own signature."),
    _option("execution_steps", int, "N", "How many actions of each chunk run before the next query."),
    _option("policy_timeout", float, "SECONDS", "The longest wait for one answer. Default: 120."),
    _option("retries", int, "N", "Restarts of an episode after a fault. Default: 2, or 0 if the policy raised."),
    _option("latency_ms", float, "N", "Delay every action by this much simulated time."),
    # Simulator
    _option("sim", str, "NAME", "Default: builtin. Only robocasa gives leaderboard scores."),
    _option("renderer", str, "raster|gl|pathtrace", "Default: the simulator's."),
    _option("sensors", bool, None, "Run the cameras for any policy, the expert included.", False),
    _option("extra_sensors", bool, None, "Offer what `trivet list BENCHMARK` shows beyond its contract.", False),
    # Running
    _option("workers", int, "N", "Processes. Default: every core for a built-in policy or a batch, or else 1."),
    _option("batch", int, "N", "Load your policy once, and keep N episodes in flight for it to answer together."),
    _option("devices", str, "0,1", "Load a copy of your policy on each of these GPUs."),
    _option("scheduler", str, "ADDRESS", "Run on the Dask cluster at this address."),
    _option("resume", bool, None, "Finish what is in OUT.", False),
    _option("against", Path, "RUN", "Stop as soon as this policy is shown better or worse than RUN's."),
    _option("videos", str, "none|some|all", "Default: some, each task's first success and first failure."),
    _option("record_images", bool, None, "Keep the cameras' frames.", False),
    _option("watch", bool, None, "Show episodes in Rerun as they are played.", False),
    _option("track", str, "tensorboard|wandb", "Log scores, intervals and a few videos there."),
    _option("track_step", int, "N", "The training step to log at. Default: the number in the checkpoint's name, or 0."),
    _option("track_to", str, "FOLDER|ID", "TensorBoard's folder, or the ID of a W&B run. Default: a new one."),
]
_SETTINGS = "trivet.settings"

BenchmarkArgument = Annotated[str, typer.Argument(metavar="BENCHMARK", help="A name from `trivet list`.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `trivet run` wrote.")]
TaskArgument = Annotated[str, typer.Argument(metavar="TASK")]
IndexArgument = Annotated[int, typer.Argument(metavar="INDEX", help="The episode, from 0.")]
StudyArgument = Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder for the study.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say how many episodes it would play, and stop.")]


def add_command(app: typer.Typer, command: Callable[..., None], *, with_run_options: bool = False) -> None:
    """Adds a command that ends in `**options`, which receives the simulators' own options that the user gave.

    `with_run_options` gives it the shared flags too, as keywords for `make_plan`.
    """
    parameters = inspect.signature(command, eval_str=True).parameters
    own = {name: each for name, each in parameters.items() if each.kind != each.VAR_KEYWORD}
    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    shown = [*own.values(), context, *_SHARED * with_run_options]

    def parsed(context: typer.Context, **given: Any) -> None:
        given |= context.meta[_SETTINGS]
        options = {name: value for name, value in given.items() if name in own or _was_given(value)}
        if "tasks" in options:
            options["tasks"] = ",".join(options["tasks"])
        if "policy_arg" in options:
            options["policy_args"] = parse_policy_arguments(options.pop("policy_arg"))
        command(**options)

    parsed.__name__, parsed.__doc__ = command.__name__, command.__doc__
    app.command(cls=_CommandWithSettings)(_with_parameters(parsed, shown))


def _with_parameters(function: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """Typer makes a command's flags from its function's signature."""
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function


def _was_given(value: Any) -> bool:
    return value is not None and value is not False


class _CommandWithSettings(TyperCommand):
    """Finding the simulators' own options imports every benchmark, so it waits for `--help` or an unknown flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        settings = []
        flags = {flag for parameter in self.params for flag in parameter.opts}
        if any(word.startswith(("--", "-h")) and word.partition("=")[0] not in flags for word in args):
            from trivet.catalog.settings import all_settings

            settings = [
                _option(name, str, "VALUE", f"For --sim {setting.simulator}. {setting.description}")
                for name, setting in all_settings().items()
                if f"--{name.replace('_', '-')}" not in flags
            ]
            carrier = typer.Typer(add_completion=False)
            carrier.command()(_with_parameters(lambda: None, settings))
            self.params += typer.main.get_command(carrier).params
        rest = super().parse_args(ctx, args)
        # Typer passes a command only what its function's signature names.
        ctx.meta[_SETTINGS] = {each.name: ctx.params.pop(each.name, None) for each in settings}
        return rest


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
        arguments[key] = read_value(text)
    return arguments
