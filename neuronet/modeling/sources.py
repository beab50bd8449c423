"""From what a user names (a formula, a table or a data set) to a problem."""

import dataclasses
import difflib
import os
import re
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from neuronet.core.arrays import Array, counted
from neuronet.data.formula import parse_formula, parse_range
from neuronet.data.tables import ReadOptions, find_column, tidy_frame
from neuronet.data.tables.names import listed
from neuronet.errors import DataError, SettingError, shown
from neuronet.modeling.columns import UNSEEN, Classes, NumberColumn, label_indices
from neuronet.modeling.curves import formula_problem
from neuronet.modeling.encoding import Encoding
from neuronet.modeling.matching import as_frame, named_like, not_numbers
from neuronet.modeling.model import Model
from neuronet.modeling.named_sets import DOWNLOADED_SETS, SET_NAMES, toy_problem
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.roles import holds_numbers
from neuronet.modeling.tables import encoded_rows, table_problem

_OPTIONS = {
    "formula": {"domain", "points", "noise"},
    "toy set": {"points", "noise", "test_share"},
    "data set": set(),
    "table": {"target", "task", "inputs", "ignore", "test_share", *ReadOptions.__annotations__},
}


def source_kind(source: str | os.PathLike[str]) -> str:
    """ "table" for a file or what looks like one, "toy set" or "data set" for a name, or else "formula"."""
    text = os.fspath(source)
    is_file = os.path.exists(text) and not os.path.isdir(text)  # noqa: PTH110, PTH112 (Path raises on a long formula)
    if is_file or not isinstance(source, str) or re.search(r"\.[A-Za-z][A-Za-z0-9]{1,7}$|^(?:~|\.{0,2})/|\\", text):
        is_constant = not is_file and re.search(r"\b(?:np|numpy|math)\.pi$|\d\.e\d+$", text)
        return "formula" if is_constant else "table"
    name = text.strip().lower()
    return "data set" if name in DOWNLOADED_SETS else "toy set" if name in SET_NAMES else "formula"


def load_problem(source: str | os.PathLike[str], *, seed: int = 0, **options: Any) -> Problem:
    """A formula, the path of a table, or one of SET_NAMES, as a problem.

    An option that is None or empty counts as not given; one that does not suit the source is an error.
    """
    kind, name = source_kind(source), os.fspath(source).strip()
    given = {key: value for key, value in options.items() if not (value is None or value in ([], ()))}
    if unsuited := [key for key in given if key not in _OPTIONS[kind]]:
        flags = ", ".join("--" + {"domain": "range"}.get(key, key).replace("_", "-") for key in unsuited)
        raise SettingError(f"{shown(name)} is a {kind}, to which {flags} does not apply. Leave that out.")
    if kind == "table":
        return table_problem(source, seed=seed, **given)
    if kind == "data set":
        return DOWNLOADED_SETS[name.lower()]()
    if kind == "toy set":
        return toy_problem(name.lower(), seed=seed, **given)
    _check_formula(name)
    if isinstance(given.get("domain"), str):
        given["domain"] = parse_range(given["domain"])
    return formula_problem(name, seed=seed, **given)


def problem_for(model: Model, data: Any = None, **reading: Unpack[ReadOptions]) -> Problem | None:
    """Data in a model's own encoding, or None if there is none to be had.

    `data` is a table (a path or a DataFrame) with the model's inputs and targets, or a data set's name. Without
    it, the result is what the model was fitted to, if that is still at hand or can be made again.
    """
    if isinstance(data, str) and source_kind(data) in ("toy set", "data set"):
        return _in_encoding(load_problem(data), model.encoding)
    if data is not None:
        return _table_for(model, data, reading)
    if model.problem is not None:
        return model.problem
    sampling: dict[str, Any] = dict(model.sampling)
    if model.source == "dataset" and model.title.lower() in SET_NAMES:
        name = model.title.lower()
        make: Callable[[], Problem] = DOWNLOADED_SETS.get(name) or (lambda: toy_problem(name, **sampling))
        return _in_encoding(make(), model.encoding)
    if model.source == "formula" and model.encoding.is_curve:
        (x,) = model.encoding.input_neurons
        return _in_encoding(formula_problem(model.title, domain=(x.low, x.high), **sampling), model.encoding)
    return None


def _check_formula(text: str) -> None:
    """A mistyped file or set name ends up here, so the error has to speak of those too."""
    try:
        parse_formula(text)
    except DataError:
        if not re.fullmatch(r"[\w-]{3,}", text) or re.search(r"\d|-x|x-", text):
            raise
        close = difflib.get_close_matches(text.lower(), SET_NAMES, n=1)
        raise DataError(
            f"{shown(text)} is not a file, a data set or a formula.{f' Did you mean {close[0]}?' if close else ''} "
            f"Give the path of a table, a formula such as 'y = x^2', or one of: {', '.join(SET_NAMES)}."
        ) from None


def _in_encoding(problem: Problem, encoding: Encoding) -> Problem:
    """The problem's rows, scaled as `encoding` scales them."""
    old = problem.encoding
    sizes = [(len(e.input_names), len(e.output_names)) for e in (old, encoding)]
    if sizes[0] != sizes[1] or old.task != encoding.task:
        raise DataError(
            f"{shown(problem.title)} is for {old.task} with (inputs, outputs) = {sizes[0]}, but the model is for "
            f"{encoding.task} with {sizes[1]}. Give the data that the model was fitted to."
        )

    def convert(rows: Rows) -> Rows:
        return Rows(
            _rescaled(rows.inputs, old.input_neurons, encoding.input_neurons),
            rows.targets if old.classes else _rescaled(rows.targets, old.output_neurons, encoding.output_neurons),
        )

    test = problem.test and convert(problem.test)
    return dataclasses.replace(problem, encoding=encoding, train=convert(problem.train), test=test)


def _rescaled(values: Array, old: list[NumberColumn], new: list[NumberColumn]) -> Array:
    (old_mean, old_scale), (mean, scale) = (np.array([(c.mean, c.scale) for c in side]).T for side in (old, new))
    is_same = (old_mean == mean).all() and (old_scale == scale).all()
    return values if is_same else values * (old_scale / scale) + (old_mean - mean) / scale


def _table_for(model: Model, data: Any, reading: ReadOptions) -> Problem:
    encoding = model.encoding
    inputs, targets = [c.name for c in encoding.inputs], [c.name for c in encoding.targets]
    as_text = reading.get("text_columns") or not_numbers(encoding.inputs, targets, encoding.table_columns)
    table = as_frame(data, **(reading | {"text_columns": as_text}))
    table = table.set_axis(named_like(table, inputs, targets, encoding.table_columns), axis=1)
    wanted = tidy_frame(table[[find_column(table, name) for name in targets]])
    given = encoding.input_values(table)
    complete = wanted.notna().all(axis=1).to_numpy() & ~(encoding.is_curve & np.isnan(given[0]))
    if not complete.any():
        raise DataError(f"No row has a value for {listed(targets)}. Give a table with the model's targets in it.")
    values = [_target_values(target, wanted.iloc[:, place]) for place, target in enumerate(encoding.targets)]
    gaps = int((~complete).sum())
    return Problem(
        title=os.path.basename(data) if isinstance(data, str | os.PathLike) else model.title,  # noqa: PTH119
        source="table",
        encoding=encoding,
        train=encoded_rows(encoding, given, values, complete),
        notes=[f"Left out {counted(gaps, 'row')} with missing values."] if gaps else [],
        image_shape=model.image_shape,
    )


def _target_values(target: NumberColumn | Classes, cells: Any) -> Array:
    if isinstance(target, NumberColumn):
        if holds_numbers(cells):
            return cells.to_numpy(float)
        raise DataError(f"The model predicts numbers for {shown(target.name)}, but that column holds text.")
    indices = label_indices(target.labels, cells)
    if (indices == UNSEEN).any():
        raise DataError(
            f"The column {shown(target.name)} holds {listed(cells[indices == UNSEEN].unique())}, but the model's "
            f"classes are {listed(target.labels)}. Correct or remove those rows."
        )
    return indices
