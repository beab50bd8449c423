"""`neuronet predict`: a model's answers for typed values or for a table."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from neuronet.cli.opening import open_model
from neuronet.cli.options import AsJson, ModelFile, Overwrite, TableOptions
from neuronet.cli.output import check_destination, note, print_json, say
from neuronet.cli.values import as_model, read_rows
from neuronet.core.arrays import counted
from neuronet.data.tables import TABLE_SUFFIXES, csv_text, read_table, write_csv
from neuronet.errors import SettingError, shown


def command(
    model_file: ModelFile,
    values: Annotated[list[str], typer.Argument(metavar="VALUES|TABLE", help="Input values, or one table file.")],
    table: TableOptions,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write the CSV here instead of printing it.")
    ] = None,
    overwrite: Overwrite = False,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add each class's probability.")] = False,
    with_inputs: Annotated[bool, typer.Option("--with-inputs", help="Repeat the table's own columns first.")] = False,
    allow_unseen: Annotated[
        bool, typer.Option("--allow-unseen", help="Predict rows with an unknown category from their other columns.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Predict with a saved model, one row of CSV for each row of input.

    A table's columns are matched by name, in any order.

    Examples:
      neuronet predict runs/001-x2/model.json -0.5 0.25 2
      neuronet predict flowers/model.json 5.1,3.5,1.4,0.2 --probabilities
      neuronet predict houses/model.json area=120 town=Leeds
      neuronet predict flowers/model.json new.csv --out species.csv
    """
    if out is not None:
        if out.suffix.lower() not in ("", ".csv", ".txt"):
            raise SettingError(f"Predictions are written as CSV, so {shown(str(out), 200)} should end in .csv.")
        out = check_destination(out, overwrite)
    model = as_model(open_model(model_file), name_classes=probabilities)
    is_table = len(values) == 1 and _names_a_file(values[0])
    data: Any = values[0] if is_table else read_rows(values, model.encoding, table.decimal)
    reading = table.given() if is_table else {}
    predictions = model.predict_table(data, probabilities=probabilities, allow_unseen=allow_unseen, **reading)
    notes = predictions.attrs["notes"]
    for text in notes:
        note(f"Note: {text}")

    result = predictions
    if not is_table:
        result = _beside(
            dict(zip((c.name for c in model.encoding.inputs), zip(*data, strict=True), strict=True)), result
        )
    elif with_inputs:
        reading["text_columns"] = lambda _: True  # Repeat every cell as it was written.
        result = _beside(read_table(data, **reading), result)
    if out is not None:
        write_csv(result, out)
    if as_json:
        print_json(_record(predictions, len(model.encoding.targets)) | {"notes": notes})
    else:
        say(csv_text(result).removesuffix("\n") if out is None else f"Wrote {counted(len(result), 'row')} to {out}")


def _names_a_file(word: str) -> bool:
    return word.lower().endswith(tuple(TABLE_SUFFIXES)) or os.path.exists(word)  # noqa: PTH110 (Path raises on a long word)


def _beside(inputs: Any, predictions: Any) -> Any:
    """The inputs' columns, and then the predictions. One that has an input's name is marked as predicted."""
    import pandas as pd

    inputs = pd.DataFrame(inputs).set_axis(predictions.index)
    renamed = predictions.rename(columns=lambda name: f"predicted {name}" if name in inputs else name)
    return pd.concat([inputs, renamed], axis=1)


def _record(predictions: Any, targets: int) -> dict[str, Any]:
    answers, chances = predictions.iloc[:, :targets], predictions.iloc[:, targets:]
    record = {
        "targets": list(answers.columns),
        "predictions": answers.iloc[:, 0].tolist() if targets == 1 else answers.to_numpy(object).tolist(),
    }
    return record if chances.empty else record | {"probabilities": chances.to_dict("records")}
