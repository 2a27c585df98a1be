"""Gathers the commands, and turns errors into messages and exit statuses."""

from __future__ import annotations

import importlib
import logging
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import trivet
from trivet.about import VERSION
from trivet.cli import commands
from trivet.cli.output import say
from trivet.contract.errors import TrivetError, UsageError, install_command


def build_app() -> typer.Typer:
    app = typer.Typer(
        help=trivet.__doc__,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # Plain help appears in half the time.
        # A policy's exception is shown as Python shows it, and its local variables are not printed.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def top_level(
        version: Annotated[
            bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
        ] = False,
    ) -> None:
        pass

    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in `SystemExit`, unless the user's own code raised."""
    notices = _Notices()
    logger = logging.getLogger("trivet")
    logger.addHandler(notices)
    try:
        build_app()(args=arguments, prog_name="trivet")
    except TrivetError as error:
        _exit_with(error)
    except ValueError as error:
        from trivet.contract.spec import invalid_declaration  # Loads pydantic.

        if explained := invalid_declaration(error):
            _exit_with(explained)
        raise
    except ImportError as error:
        importer, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        if not importer.f_globals.get("__name__", "").startswith("trivet."):
            raise
        if sys.version_info < (3, 11):
            _exit_with(UsageError("On Python 3.10, Trivet can only serve. Run this command on Python 3.11 or later."))
        if not isinstance(error, ModuleNotFoundError):
            raise
        _exit_with(
            UsageError(
                f"this command needs {error.name}, which is not installed. An install for serving can only serve. "
                f"For the whole of Trivet, run: {install_command('trivet')}"
            )
        )
    finally:
        logger.removeHandler(notices)


def _exit_with(error: TrivetError) -> NoReturn:
    for text in (*getattr(error, "__notes__", ()), f"Error: {error}"):
        say(text, file=sys.stderr)
    sys.exit(error.exit_status)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # A progress bar replaces sys.stderr while it is drawn, so the stream is looked up each time.
        say(record.getMessage(), file=sys.stderr)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"trivet {VERSION}")
        raise typer.Exit
