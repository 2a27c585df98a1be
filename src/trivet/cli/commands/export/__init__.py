"""`trivet export`. Each module here is one format, and has `register(app)` like any command."""

import importlib
import pkgutil

import typer


def register(app: typer.Typer) -> None:
    formats = typer.Typer(help="Turn runs into another tool's format.", no_args_is_help=True)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}").register(formats)
    app.add_typer(formats, name="export")
