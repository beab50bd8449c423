"""`neuronet fit`: from a formula, a table or a data set to a saved model and its report."""

import dataclasses
import itertools
import sys
import threading
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import visualize
from neuronet import engine
from neuronet.cli.opening import RUN_MODEL, open_source
from neuronet.cli.options import AsJson, Overwrite, RunFolder, Source, SourceOptions, TableOptions, TrainingOptions
from neuronet.cli.output import INTERRUPTED, note, print_json, quoted, run_folder, say, say_written
from neuronet.cli.records import finding_records, model_record
from neuronet.debugging.diagnosis import Finding, diagnose
from neuronet.errors import TrainingDiverged, choose
from neuronet.modeling.columns import NumberColumn
from neuronet.modeling.fitting import fit_problem, make_model
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem
from neuronet.modeling.settings import Settings
from neuronet.training.interrupts import deferred_interrupt
from visualize.terminal.progress import progress_bar
from visualize.terminal.summary import findings_summary, model_summary


def command(
    what: Source,
    source: SourceOptions,
    table: TableOptions,
    training: TrainingOptions,
    out: RunFolder = None,
    overwrite: Overwrite = False,
    report: Annotated[str, typer.Option(metavar="FORMAT", help="The report as png, svg or pdf; or none.")] = "png",
    gif: Annotated[bool, typer.Option("--gif", help="Also write an animation of the training.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a network, say how good it is, and write the model and a report.

    Examples:
      neuronet fit "y = x^2"
      neuronet fit "sin(3x)" --range -pi,pi --hidden 8,8 --gif
      neuronet fit "x^2" --optimizer sgd --learning-rate 0.05 --epochs 500
      neuronet fit flowers.csv --target species --out flowers
      neuronet fit spirals
    """
    settings, kind = training.settings(), choose("report format", report, ("png", "svg", "pdf", "none"))
    pictures = ({} if kind == "none" else {"report": f"report.{kind}"}) | ({"gif": "training.gif"} if gif else {})
    problem = open_source(what, source, table, settings.seed)
    with run_folder(out, problem.title, [RUN_MODEL, *pictures.values()], overwrite) as folder:
        _start_engine(settings)
        try:
            model, interrupted = _train_and_save(problem, settings, folder / RUN_MODEL)
        except TrainingDiverged as error:
            _tell_of_divergence(error, problem, folder, as_json)
            raise typer.Exit(1) from None
        # After Ctrl-C the user wants the prompt back; `neuronet show` can draw the model later.
        findings, pictures = ([], {}) if interrupted else (diagnose(model), pictures)
        files = {key: folder / name for key, name in {"model": RUN_MODEL, **pictures}.items()}
        if not as_json:
            say(model_summary(model))
        if "report" in files:
            visualize.report(model, files["report"], findings=findings)
        if "gif" in files:
            visualize.animate_training(model, files["gif"])
    _finish("interrupted" if interrupted else "finished", model, findings, files, as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)


def _start_engine(settings: Settings) -> None:
    """Load the kernels, and explain the wait if they have to be compiled."""
    if settings.engine != "compiled" or settings.dtype not in ("float64", "float32"):
        return
    explanation = threading.Timer(4, note, ["Compiling the engine. This takes some seconds, the first time only."])
    if sys.stderr.isatty():
        explanation.start()
    try:
        engine.kernels().runner(np.dtype(settings.dtype))
    finally:
        explanation.cancel()


def _train_and_save(problem: Problem, settings: Settings, path: Path) -> tuple[Model, bool]:
    """Also says whether Ctrl-C was pressed, which cannot come between training and saving."""
    with deferred_interrupt() as interrupt, progress_bar() as progress:
        model = fit_problem(problem, dataclasses.replace(settings, progress=progress))
        model.save(path)
    return model, interrupt() or model.history.stop_reason == "interrupted"


def _tell_of_divergence(error: TrainingDiverged, problem: Problem, folder: Path, as_json: bool) -> None:
    """The last finite weights are saved under another name, so that no script takes them for a result."""
    note(f"Error: {error}")
    model = dataclasses.replace(make_model(problem, error.network, error.history), metrics={})
    path = next(itertools.filterfalse(Path.exists, (folder / f"diverged-{n}.json" for n in itertools.count(1))))
    model.save(path)
    _finish("diverged", model, diagnose(model), {"model": path}, as_json, error=str(error))


def _finish(
    status: str, model: Model, findings: list[Finding], files: dict[str, Path], as_json: bool, **more: str
) -> None:
    if as_json:
        print_json(
            {"status": status, **more, **model_record(model), "findings": finding_records(findings), "files": files}
        )
        return
    if findings:
        say(f"\n{findings_summary(findings)}")
    say_written(files.values())
    say(f"Next: neuronet {_next_command(status, model, quoted(files['model']))}")


def _next_command(status: str, model: Model, path: str) -> str:
    if status != "finished":
        return f"{'debug' if status == 'diverged' else 'show'} {path}"
    if model.source == "table" and not model.encoding.is_curve:
        return f"predict {path} TABLE"
    columns = model.encoding.input_neurons
    if len(columns) > 2:  # Too many values to type.
        return f"show {path} --view matrices"
    return f"predict {path} {' '.join(map(_example_value, columns))}"


def _example_value(column: NumberColumn) -> str:
    """Within the training range, in few digits."""
    if column.first_date:
        return str(column.first_date)
    value = column.low + 0.75 * (column.high - column.low)
    roundings = (f"{value:.{digits}g}" for digits in range(4, 18))
    return next((text for text in roundings if column.low <= float(text) <= column.high), str(value))
