"""Input values typed on the command line, as rows for a model."""

import dataclasses
import math
import re
import sys
from typing import Any

import numpy as np

from neuronet.core.arrays import counted
from neuronet.data.tables.names import listed, name_finder
from neuronet.errors import DataError, shown
from neuronet.modeling.columns import CategoryColumn, Classes, NumberColumn
from neuronet.modeling.encoding import Encoding
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Rows
from neuronet.network import Network


def as_model(opened: Network | Model, *, name_classes: bool = False) -> Model:
    """A bare network as a model that scales nothing, so that both take their inputs alike.

    With `name_classes`, a network that gives class probabilities answers with the number of the class.
    """
    if isinstance(opened, Model):
        return opened
    inputs, outputs = (
        [
            NumberColumn(opened.labels.get(n.name, n.name), 0.0, 1.0, -sys.float_info.max, sys.float_info.max)
            for n in layer
        ]
        for layer in (opened.layers[0], opened.layers[-1])
    )
    is_classifier = name_classes and opened.loss.name.startswith("cross_entropy")
    targets: list[NumberColumn | Classes] = [Classes("class", [*range(len(outputs))])] if is_classifier else [*outputs]
    return Model(opened, Encoding([*inputs], targets), title=f"Network {opened.shape}")


def as_classifier_if_one_hot(model: Model) -> Model:
    """A bare network need not end in softmax to be a classifier: its data shows it, and its largest output counts."""
    problem, count = model.problem, len(model.encoding.targets)
    if problem is None or count < 2 or (np.sort(problem.train.targets) != [0] * (count - 1) + [1]).any():
        return model
    encoding = Encoding(model.encoding.inputs, [Classes("class", [*range(count)])])
    train, test = _with_class_numbers(problem.train), problem.test and _with_class_numbers(problem.test)
    problem = dataclasses.replace(problem, encoding=encoding, train=train, test=test)
    return dataclasses.replace(model, encoding=encoding, problem=problem)


def _with_class_numbers(rows: Rows) -> Rows:
    return Rows(rows.inputs, rows.targets.argmax(axis=1))


def read_rows(words: list[str], encoding: Encoding, decimal: str | None = None) -> list[list[Any]]:
    """Rows from `1 2 3 4`, from `1,2 3,4` or from `a=1 b=2`, each in the order of the model's inputs."""
    columns = encoding.inputs
    names = [column.name for column in columns]
    if len(columns) == 1 and decimal is None and (unclear := next(filter(_has_one_comma, words), None)):
        raise DataError(
            f"{shown(unclear)} may be one number or two. Write a decimal point, or a space between two values."
        )
    separator = ";" if decimal == "," else "[,;]"
    rows = [re.split(separator, word.strip("[]() ,;")) for word in words]
    rows = [row[0].split() if len(row) == 1 and _are_numbers(row[0].split()) else row for row in rows]
    cells = [cell.strip() for row in rows for cell in row]
    if all("=" in cell for cell in cells) and name_finder(names)(cells[0].partition("=")[0]) is not None:
        cells = _by_name(cells, names)
    lengths = [len(row) for row in rows]
    is_grouped = min(len(columns), len(rows), *lengths) > 1  # As in `1,2 3,4`, where each word is a row.
    if len(cells) % len(columns) or (is_grouped and set(lengths) != {len(columns)}):
        raise DataError(
            f"The model takes {counted(len(columns), 'value')} for each row ({listed(names)}), but got "
            f"{listed(words)}. Give them in that order, as NAME=VALUE, or in a table file."
        )
    values = [_value(cell, columns[place % len(columns)], decimal) for place, cell in enumerate(cells)]
    return [values[start : start + len(columns)] for start in range(0, len(values), len(columns))]


def read_number(text: str, what: str) -> float:
    try:
        if math.isfinite(number := float(text.replace("−", "-"))):
            return number
    except ValueError:
        pass
    raise DataError(f"{what} must be a finite number, but it is {shown(text)}.")


def _by_name(cells: list[str], names: list[str]) -> list[str]:
    find, pairs = name_finder(names), [cell.partition("=") for cell in cells]
    given: dict[str | None, list[str]] = {name: [] for name in names}
    for name, _, value in pairs:
        if find(name) is None:
            raise DataError(f"The model has no input called {shown(name)}. Its inputs are {listed(names, 30)}.")
        given[find(name)].append(value)
    if short := [name for name in names if len(given[name]) < max(map(len, given.values()))]:
        raise DataError(f"There is no value for {listed(short)}. Add it, as in {short[0]}=1.")
    return [value for row in zip(*given.values(), strict=True) for value in row]


def _value(cell: str, column: NumberColumn | CategoryColumn, decimal: str | None) -> str | float:
    if isinstance(column, CategoryColumn) or column.first_date:
        return cell
    return read_number(cell.replace(",", ".") if decimal == "," else cell, f"The input {shown(column.name)}")


def _has_one_comma(word: str) -> bool:
    return bool(re.fullmatch(r"(\w+=)?[-+−]?\d+,\d+", word))


def _are_numbers(parts: list[str]) -> bool:
    return bool(parts) and all(re.fullmatch(r"[-+−]?[\d.,]+(e[-+]?\d+)?", part) for part in parts)
