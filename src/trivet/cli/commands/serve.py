"""`trivet serve`."""

from typing import Annotated

import typer

import trivet
from trivet.cli.options import parse_policy_arguments


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    policy: Annotated[
        str, typer.Argument(metavar="P", help="module:factory, path/file.py:factory or lerobot://FOLDER.")
    ],
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8000,
    policy_arg: Annotated[
        list[str] | None,
        typer.Option(metavar="K=V", help="A keyword for the factory, read as JSON if it is JSON. Repeatable."),
    ] = None,
    policy_id: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Your name for the checkpoint, which runs record.")
    ] = None,
    signature: Annotated[
        str | None, typer.Option(metavar="PRESET|file.py:NAME", help="Replaces the policy's own signature.")
    ] = None,
    shared: Annotated[bool, typer.Option("--shared", help="One instance for all clients, not one each.")] = False,
    batch: Annotated[
        int, typer.Option(metavar="N", help="Share one instance, and give its predict_batch up to N observations.")
    ] = 1,
) -> None:
    """Serve a policy from its own environment, for --policy trivet://HOST:PORT.

    If TRIVET_TOKEN is set, clients need the same one. GET /healthz answers once the policy has loaded.
    """
    trivet.serve(
        policy,
        signature,
        policy_args=parse_policy_arguments(policy_arg or ()),
        policy_id=policy_id,
        host=host,
        port=port,
        shared=shared,
        batch=batch,
    )
