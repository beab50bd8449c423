"""The `neuronet` program: gathers the commands, and turns errors into messages and exit statuses."""

import importlib
import pkgutil
import sys

import typer

from neuronet.cli import commands
from neuronet.errors import NeuronetError, TrainingDiverged


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback(help="See, edit and step through every neuron of a small neural network.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main() -> None:
    try:
        build_app()(prog_name="neuronet")
    except NeuronetError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, TrainingDiverged) else 2)
