"""neuronet check: test someone's own backpropagation, or a saved network's gradients."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import visualize
from neuronet.cli.opening import is_model, open_model
from neuronet.cli.options import AsJson, Overwrite, read_activations, read_sizes
from neuronet.cli.output import check_destination, note, print_json, save_picture, say
from neuronet.debugging.checking import BackpropReport, Program, check_backprop, check_gradients
from neuronet.debugging.checking.sources import load_function, starter
from neuronet.errors import SettingError, finite_number, shown

LOADING_TIMEOUTS = 5  # A file may import large libraries, so loading it may take this many timeouts.
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def _about_the_code(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="What the code computes")


def command(
    target: Annotated[
        str | None, typer.Argument(metavar="FILE.py:FUNCTION|MODEL", help="A training step, or a saved network.")
    ] = None,
    program: Annotated[
        str | None, typer.Option("--exec", metavar="COMMAND", help="Check a program in any language instead.")
    ] = None,
    template: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Print a starter: python, cpp or javascript.")
    ] = None,
    activation: Annotated[str, _about_the_code("NAME", "Of the hidden layers.")] = "sigmoid",
    output_activation: Annotated[
        str | None, _about_the_code("NAME", "Default: sigmoid, or what the loss needs.")
    ] = None,
    loss: Annotated[str | None, _about_the_code("NAME", "Default: squared_error, in any usual scaling.")] = None,
    sizes: Annotated[str | None, _about_the_code("SIZES", "Its fixed layer sizes, such as 2,4,1.")] = None,
    batch: Annotated[bool, _about_the_code(None, "Whether it takes several samples.", "--batch/--no-batch")] = True,
    layout: Annotated[str, _about_the_code("NAME", "in_out for (inputs, neurons) matrices.")] = "out_in",
    returns: Annotated[str, _about_the_code("WHAT", "New weights, or gradients.")] = "weights",
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="When a call counts as a hang.")] = 3.0,
    out: Annotated[
        Path | None, typer.Option("--out", "--picture", metavar="FILE", help="Draw the first wrong neuron here.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Check your own backpropagation, and name the mistake.

    The function is step(weights, biases, X, Y, learning_rate). The exit
    status is 0 if it is right, and 1 if it is not.

    Examples:
      neuronet check --template python > step.py
      neuronet check step.py:step --activation tanh --out wrong.png
      neuronet check --exec "./step" --sizes 2,4,1 --no-batch
      neuronet check model.json
    """
    if [target, program, template].count(None) != 2:
        raise SettingError(
            'Give one thing to check: FILE.py:FUNCTION, --exec "./program" or a model file. '
            "To begin with a starter, run: neuronet check --template python"
        )
    if template is not None:
        return say(starter(template).rstrip())
    if target is not None and is_model(target):
        return _check_model(target, as_json)
    if out is not None and out.suffix.lower() not in PICTURE_SUFFIXES:
        raise SettingError(f"Cannot draw into {shown(str(out), 200)}. End the name with .png, .svg or .pdf.")
    out = out and check_destination(out, overwrite)
    finite_number("timeout", timeout, least=0.001, below=1e6)
    with redirect_stdout(sys.stderr):  # What the user's code prints must not spoil the result.
        report = check_backprop(
            Program(program or "") if target is None else load_function(target, LOADING_TIMEOUTS * timeout),
            activation=read_activations(activation),
            output_activation=output_activation,
            loss=loss,
            sizes=None if sizes is None else _read_sizes(sizes),
            batch=batch,
            layout=layout,
            returns=returns,
            timeout=timeout,
        )
    _show(report, out, as_json)
    raise typer.Exit(0 if report.ok else 1)


def _read_sizes(text: str) -> tuple[int, ...]:
    try:
        return read_sizes(text)
    except SettingError:
        raise SettingError(f"Cannot read --sizes {shown(text)}. Give every layer's size, such as 2,4,1.") from None


def _show(report: BackpropReport, out: Path | None, as_json: bool) -> None:
    if as_json:
        failures = [{"kind": each.kind, "probe": str(each.probe), "detail": each.detail} for each in report.failures]
        facts = {name: getattr(report, name) for name in ("ok", "mistakes", "first_difference", "conventions")}
        print_json({**facts, "failures": failures, "report": str(report)})
    else:
        say(report)
    if out and report.network:
        save_picture(lambda: _draw(report), out)
        note(f"Drew {report.first_difference} in {out}")
    elif out:
        note("No neuron's update is wrong, so there is no picture.")
    elif report.network and not as_json:
        note(f"\nTo see {report.first_difference} in the network, add --out wrong.png")


def _draw(report: BackpropReport) -> Any:
    assert report.network
    title = f"The first wrong neuron is {report.first_difference}"
    return visualize.draw_network(
        report.network,
        view="weights",
        marks=report.marks,
        focus=report.first_difference,
        focus_edges="in",
        title=f"{title}: {', '.join(report.mistakes)}" if report.mistakes else title,
    )


def _check_model(word: str, as_json: bool) -> None:
    report = check_gradients(open_model(word))
    if as_json:
        places = {name: [each._asdict() for each in getattr(report, name)] for name in ("errors", "kinks")}
        print_json({"ok": report.ok, "largest_difference": report.largest_difference, **places})
    else:
        say(report)
    raise typer.Exit(0 if report.ok else 1)
