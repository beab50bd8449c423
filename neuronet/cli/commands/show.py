"""`neuronet show`: what a saved model is, in words and in a picture."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

import visualize
from neuronet.cli.opening import network_of, open_model
from neuronet.cli.options import AsJson, ModelFile, Overwrite, TableOptions
from neuronet.cli.output import check_destination, note, print_json, run_folder, save_picture, say
from neuronet.cli.records import finding_records, model_record
from neuronet.cli.values import as_classifier_if_one_hot, as_model, read_number, read_rows
from neuronet.debugging.diagnosis import Finding, diagnose
from neuronet.errors import DataError, FileError, SettingError, choose, shown
from neuronet.modeling.metrics import measure
from neuronet.modeling.model import Model
from neuronet.modeling.sources import problem_for
from neuronet.network import Network
from visualize.figures.subject import Drawable, Subject, subject_of
from visualize.terminal.summary import findings_summary, model_summary, scores_line

VIEWS = ("report", "weights", "activations", "gradients", "matrices", "none")


def command(
    model_file: ModelFile,
    table: TableOptions,
    view: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"What to draw: {', '.join(VIEWS)}. Default: what suits.")
    ] = None,
    focus: Annotated[str | None, typer.Option(metavar="NEURON", help="Light up one neuron, such as h1.2.")] = None,
    sample: Annotated[
        str | None, typer.Option("--input", metavar="VALUES", help="Draw the activations for these, such as 0.5,1.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="VALUES", help="The right answer for --input, to draw the gradients.")
    ] = None,
    data: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Rows to draw and diagnose with; a model file holds none.")
    ] = None,
    details: Annotated[bool, typer.Option("--details", help="Print every neuron's weights.")] = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FILE", help="A .png, .svg or .pdf. Default: a new folder in runs/."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Describe a saved model and draw it.

    Examples:
      neuronet show runs/001-x2/model.json
      neuronet show model.onnx --out network.svg
      neuronet show model.json --input 0.5 --target 0.25 --focus h1.2
      neuronet show flowers/model.json --data flowers.csv
      neuronet show model.json --details --view none
    """
    opened = open_model(model_file)
    picked = _sample(opened, sample, target)
    view = _choose_view(view, opened, picked, focus, data)
    path = None if out is None or view == "none" else _picture_path(out, view, overwrite)
    subject = _with_data(opened, data, table) if view == "report" or data else opened
    findings = diagnose(subject) if isinstance(subject, Model) and subject.problem else []
    if view != "none":
        title = opened.title if isinstance(opened, Model) else Path(model_file).name
        with run_folder(None if path is None else path.parent, title, [], overwrite) as folder:
            path = path or folder / f"{view}.png"
            drawn = _on_given_rows(subject) if data else subject
            save_picture(lambda: _draw(drawn, view, focus, picked, findings), path)
    scores = _scores_on_data(subject) if data else {}
    if as_json:
        more = {"data_metrics": scores, "findings": finding_records(findings), "files": {view: path} if path else {}}
        print_json(model_record(opened) | more)
        return
    parts = [
        model_summary(opened) if isinstance(opened, Model) else "",
        _details(opened, picked) if details else str(network_of(opened)),
        f"On {data}: {scores_line(scores)}" if scores else "",
        findings_summary(findings) if findings else "",
        f"Wrote {path}" if path else "",
    ]
    say("\n\n".join(filter(None, parts)))


def _sample(opened: Network | Model, sample: str | None, target: str | None) -> dict[str, Any]:
    """The `x` and `target` of `draw_network`."""
    if sample is None:
        if target is not None:
            raise SettingError("--target is the right answer for one sample. Give that sample too, with --input.")
        return {}
    encoding = as_model(opened).encoding
    rows = read_rows([sample], encoding)
    if len(rows) > 1:
        raise DataError(f"--input takes one sample, but {shown(sample)} holds {len(rows):,}. Give just one.")
    if target is None:
        return {"x": rows[0]}
    amounts = [] if encoding.classes else [read_number(part, "--target") for part in target.replace(",", " ").split()]
    return {"x": rows[0], "target": target if encoding.classes else amounts}


def _choose_view(
    view: str | None, opened: Network | Model, picked: dict[str, Any], focus: str | None, data: str | None
) -> str:
    if view is None and picked:
        return "gradients" if "target" in picked else "activations"
    if view is None:
        has_record = isinstance(opened, Model) and opened.history.epochs > 0
        return "report" if (has_record or data) and focus is None else "weights"
    view = choose("view", view, VIEWS)
    if view == "activations" and not picked:
        raise SettingError("Activations belong to one sample. Give its values with --input.")
    if view == "gradients" and "target" not in picked:
        raise SettingError(
            "Gradients belong to one sample. Give its values with --input, and its answer with --target."
        )
    return view


def _picture_path(out: Path, view: str, overwrite: bool) -> Path:
    """`out` is the picture or, as for the other commands, a folder."""
    if out.is_dir() or not out.suffix:
        out = out / f"{view}.png"
    choose("picture format", out.suffix.removeprefix("."), ("png", "svg", "pdf"))
    return check_destination(out, overwrite)


def _with_data(opened: Network | Model, data: str | None, table: TableOptions) -> Network | Model:
    """With the rows that the user names or, for a formula or a named set, those that it was trained on."""
    if data is None and isinstance(opened, Network):
        return opened
    model = as_model(opened, name_classes=True)
    try:
        model.problem = problem_for(model, data, **table.given())
    except FileError as error:
        if data is not None:
            raise
        note(f"Note: Drawing the model without its data. {error}")
    if model.problem is not None:
        model.image_shape = model.problem.image_shape or model.image_shape
    elif model.source == "table":
        note("Note: A model file holds no rows. To see the fit too, add --data TABLE.")
    return as_classifier_if_one_hot(model) if isinstance(opened, Network) else model


def _scores_on_data(subject: Network | Model) -> dict[str, float]:
    """Over every row of a table, or the test rows of a named set."""
    assert isinstance(subject, Model) and subject.problem is not None
    part = "test_" if subject.problem.test else "train_"
    metrics = measure(subject.network, subject.problem)
    return {name.removeprefix(part): value for name, value in metrics.items() if name.startswith(part)}


def _on_given_rows(opened: Network | Model) -> Subject:
    """The rows that are scored, which the picture must not take for those that the model was trained on."""
    subject = subject_of(opened)
    return dataclasses.replace(subject, train=subject.test or subject.train, test=None, is_given=True)


def _draw(subject: Drawable, view: str, focus: str | None, picked: dict[str, Any], findings: list[Finding]) -> Any:
    if view == "report":
        return visualize.report(subject, findings=findings)
    if view == "matrices":
        return visualize.plot_weights(subject)
    return visualize.draw_network(subject, view=view, focus=focus, findings=findings, **picked)


def _details(opened: Network | Model, picked: dict[str, Any]) -> str:
    """Every neuron; with a sample, also its z, activation and delta."""
    network, encoding = network_of(opened), as_model(opened).encoding
    if picked:
        network.forward(encoding.encode_inputs([picked["x"]]))
    if "target" in picked:
        network.backward(encoding.encode_targets(picked["target"]) if isinstance(opened, Model) else picked["target"])
    return network.details()
