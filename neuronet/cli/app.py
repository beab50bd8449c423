"""The `neuronet` program: gathers the commands, and turns errors into messages and exit statuses."""

import io
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from neuronet.cli.commands import check, debug, export, fit, predict, show, sweep, workbench
from neuronet.cli.groups import expand_groups
from neuronet.cli.output import note, say
from neuronet.cli.words import Program, TolerantCommand
from neuronet.errors import NeuronetError, TrainingDiverged


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=Program,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich",
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_program)
    for module in (fit, predict, show, debug, check, workbench, sweep, export):  # In the order of --help.
        app.command(module.__name__.rpartition(".")[2], cls=TolerantCommand)(expand_groups(module.command))
    return app


def main(args: list[str] | None = None) -> None:
    """Always ends in SystemExit: 0 for success, 1 for a failed check or a diverged run, 2 for bad input."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # Not every terminal can show δ or ².
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
            build_app()(args, prog_name="neuronet", windows_expand_args=False)
    except NeuronetError as error:
        note(f"Error: {error}")
        sys.exit(1 if isinstance(error, TrainingDiverged) else 2)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"neuronet {metadata.version('neuronet')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """See, edit and step through every neuron of a small neural network.

    Examples:
      neuronet fit "y = x^2"
      neuronet fit flowers.csv --target species
      neuronet debug
      neuronet workbench
    """
