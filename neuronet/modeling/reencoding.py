"""Data for a model that exists already, in that model's own encoding."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.core.arrays import Array, counted
from neuronet.data.tables import ReadOptions, find_column, tidy_frame
from neuronet.data.tables.names import listed
from neuronet.errors import DataError, shown
from neuronet.modeling.columns import NumberColumn, distinct_labels, label_indices
from neuronet.modeling.encoding import Encoding, neuron_rows
from neuronet.modeling.matching import named_like
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.roles import holds_numbers


def in_encoding(problem: Problem, encoding: Encoding) -> Problem:
    """The problem's rows, scaled as `encoding` scales them."""
    old = problem.encoding
    sizes = [(len(e.input_names), len(e.output_names)) for e in (old, encoding)]
    is_yes_or_no = bool(old.classes) and not encoding.classes and (sizes[0][1], sizes[1][1]) == (2, 1)
    if sizes[0][0] != sizes[1][0] or (sizes[0][1] != sizes[1][1] and not is_yes_or_no):
        raise DataError(
            f"{shown(problem.title)} has (inputs, outputs) = {sizes[0]}, but the model has {sizes[1]}. "
            "Give the data that the model was fitted to."
        )

    def convert(rows: Rows) -> Rows:
        if not old.classes:
            targets = _rescaled(rows.targets, old.output_neurons, encoding.output_neurons)
        else:
            targets = rows.targets if encoding.classes else _as_amounts(rows.targets, encoding)
        return Rows(_rescaled(rows.inputs, old.input_neurons, encoding.input_neurons), targets)

    test = convert(problem.test) if problem.test else None
    return dataclasses.replace(problem, encoding=encoding, train=convert(problem.train), test=test)


def table_in_encoding(data: Any, model: Model, reading: ReadOptions) -> Problem:
    """Every complete row of a table that has the model's inputs and targets, as training rows."""
    encoding = model.encoding
    inputs, targets = [c.name for c in encoding.inputs], [c.name for c in encoding.targets]
    table = encoding.read(data, **reading)
    # A network from elsewhere knows only its outputs, for which a table may have one column of classes.
    is_bare = not encoding.table_columns and encoding.task == "regression"
    if is_bare and table.shape[1] == len(inputs) + 1 and len(targets) > 1:
        targets = [str(table.columns[-1])]
    table = table.set_axis(named_like(table, inputs, targets, encoding.table_columns), axis=1)
    wanted, given = tidy_frame(table[[find_column(table, name) for name in targets]]), encoding.input_values(table)
    complete = wanted.notna().all(axis=1).to_numpy() & ~(encoding.is_curve & np.isnan(given[0]))
    if not complete.any():
        raise DataError(f"No row has a value for {listed(targets)}. Give a table with the model's targets in it.")
    wanted, first = wanted[complete], wanted.iloc[complete, 0]
    if is_bare and len(targets) == 1 and (len(encoding.targets) > 1 or not holds_numbers(first)):
        outputs = _as_amounts(_class_numbers(first, max(len(encoding.targets), 2)), encoding)
    else:
        outputs = encoding.encode_targets(wanted.to_numpy(None if encoding.task == "regression" else object))
    gaps = int((~complete).sum())
    return Problem(
        title=Path(data).name if isinstance(data, str | os.PathLike) else model.title,
        source="table",
        encoding=encoding,
        train=Rows(neuron_rows(encoding.inputs, given, complete), outputs),
        notes=[f"Left out {counted(gaps, 'row')} with missing values."] if gaps else [],
        image_shape=model.image_shape,
    )


def _class_numbers(cells: Any, count: int) -> Array:
    """The numbers 0, 1, … as they are, and other labels in their sorted order, as most tools number them."""
    labels = list(range(count)) if cells.isin(range(count)).all() else distinct_labels(cells)
    if len(labels) != count:
        raise DataError(
            f"The column {shown(cells.name)} holds {listed(labels, 5)}, but the network tells {count} classes apart. "
            f"Number them from 0 to {count - 1}, or give one column for each output."
        )
    return label_indices(labels, cells)


def _as_amounts(classes: Array, encoding: Encoding) -> Array:
    """Classes for outputs that have no labels: one-hot rows, or 0 and 1 for a single output."""
    outputs = encoding.output_neurons
    marks = classes[:, None] == (np.arange(len(outputs)) if len(outputs) > 1 else 1)
    return np.column_stack([output.encode(column) for output, column in zip(outputs, marks.T, strict=True)])


def _rescaled(values: Array, old: list[NumberColumn], new: list[NumberColumn]) -> Array:
    (old_mean, old_scale), (mean, scale) = (np.array([(c.mean, c.scale) for c in side]).T for side in (old, new))
    is_same = (old_mean == mean).all() and (old_scale == scale).all()
    return values if is_same else values * (old_scale / scale) + (old_mean - mean) / scale
