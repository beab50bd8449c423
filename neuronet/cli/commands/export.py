"""neuronet export: a model for other tools."""

from pathlib import Path
from typing import Annotated, Any

import typer

from neuronet.cli.opening import network_of, open_model
from neuronet.cli.options import AsJson, Overwrite, TableOptions
from neuronet.cli.output import check_destination, print_json, say
from neuronet.cli.values import as_model
from neuronet.errors import SettingError, shown
from neuronet.formats.blueprint import describe_inputs
from neuronet.formats.graphml import to_graphml
from neuronet.formats.onnx_export import onnx_proto
from neuronet.modeling.model import Model
from neuronet.modeling.sources import problem_for
from neuronet.network import Network
from neuronet.storage.files import write_atomically

FORMATS = ("onnx", "graphml", "html", "json")
MOST_COLUMNS = 30


def _file(text: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=text, show_default=False)


def command(
    table: TableOptions,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, an ONNX file or a run's folder.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Files that end in .onnx, .graphml, .html or .json."),
    ] = None,
    out: Annotated[Path | None, _file("The same as a FILE argument.", "--out", "-o")] = None,
    onnx: Annotated[Path | None, _file("ONNX, with the model's scaling included.")] = None,
    graphml: Annotated[Path | None, _file("The graph of neurons and weights.")] = None,
    html: Annotated[Path | None, _file("One page that opens in a browser, with no server.")] = None,
    data: Annotated[str | None, typer.Option(metavar="SOURCE", help="A table or data set for the page.")] = None,
    dtype: Annotated[str | None, typer.Option(metavar="NAME", help="Fix ONNX's type: float32 or float64.")] = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Write a model as ONNX, GraphML, a web page or a neuronet model file.

    Examples:
      neuronet export model.json --onnx model.onnx
      neuronet export model.json graph.graphml page.html
      neuronet export theirs.onnx --out theirs.json
    """
    named = [(kind, path) for kind, path in (("onnx", onnx), ("graphml", graphml), ("html", html)) if path]
    wanted = named + [(_format_of(path), path) for path in [*(files or []), out] if path]
    _check_request(wanted, {"onnx": ("--dtype", dtype), "html": ("--data", data)})
    wanted = [(kind, check_destination(path, overwrite)) for kind, path in wanted]
    subject = open_model(model)
    problem = _page_data(subject, data, table)

    written: list[dict[str, Any]] = []
    for kind, path in wanted:
        written.append({"format": kind, "path": str(path)})
        if kind == "onnx":
            written[-1] |= _write_onnx(subject, path, dtype)
        elif kind == "graphml":
            to_graphml(subject, path)
        elif kind == "json":
            subject.save(path)
        else:
            from visualize.workbench.replay import export_html

            export_html(subject, path, problem=problem)
        if not as_json:
            _report(written[-1])
    if as_json:
        print_json({"network": network_of(subject).sizes, "files": written})


def _format_of(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise SettingError(
            f"Cannot tell the format from the name {shown(str(path), 200)}. End it in .onnx, .graphml, .html or .json. "
            "For PyTorch, call neuronet.to_torch in Python."
        )
    return kind


def _check_request(wanted: list[tuple[str, Path]], options: dict[str, tuple[str, str | None]]) -> None:
    if not wanted:
        raise SettingError("Say what to write: --onnx FILE, --graphml FILE or --html FILE.")
    if len({path.resolve() for _, path in wanted}) < len(wanted):
        raise SettingError("Two of the files to write are the same. Give each its own name.")
    for kind, (option, value) in options.items():
        if value is not None and kind not in dict(wanted):
            raise SettingError(f"{option} applies to --{kind} only. Add --{kind} FILE, or leave {option} out.")


def _page_data(subject: Network | Model, data: str | None, table: TableOptions) -> Any:
    if data is None:
        return None
    return problem_for(as_model(subject), data, **table.given())


def _write_onnx(subject: Network | Model, path: Path, dtype: str | None) -> dict[str, Any]:
    """Writes the file, and gives what a program that runs it needs to know."""
    proto = onnx_proto(subject, dtype=dtype)
    write_atomically(path, proto.SerializeToString())
    tensor = proto.graph.input[0].type.tensor_type
    return {
        "dtype": "float32" if tensor.elem_type == proto.graph.initializer[0].FLOAT else "float64",
        "width": tensor.shape.dim[1].dim_value,
        "columns": describe_inputs(subject.encoding) if isinstance(subject, Model) else [],
        "outputs": [output.name for output in proto.graph.output],
    }


def _report(file: dict[str, Any]) -> None:
    say(f"Wrote {file['path']}")
    if file["format"] == "onnx":
        say(f"  takes  input: {file['dtype']}, (samples, {file['width']})")
        columns = file["columns"]
        for line in columns if len(columns) <= MOST_COLUMNS else [*columns[:3], "…", *columns[-2:]]:
            say(f"           {line}")
        say(f"  gives  {', '.join(file['outputs'])}")
