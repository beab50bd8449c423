"""Fitting a table: choose its columns, hold out rows, and learn an encoding from the rest."""

import datetime
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from neuronet.core.arrays import Array, counted
from neuronet.data.tables import ReadOptions, find_column, tidy_frame
from neuronet.data.tables.dates import holds_dates, read_dates
from neuronet.data.tables.names import listed
from neuronet.errors import DataError, SettingError, choose, shown
from neuronet.modeling import roles, splitting
from neuronet.modeling.column_learning import learn_input, learn_target
from neuronet.modeling.columns import Classes, NumberColumn, days_since, distinct_labels, label_indices
from neuronet.modeling.encoding import Encoding, neuron_rows
from neuronet.modeling.fitting import fit_problem
from neuronet.modeling.matching import as_frame
from neuronet.modeling.model import Model
from neuronet.modeling.problem import Problem, Rows
from neuronet.modeling.settings import Settings

TASKS = ("regression", "classification")

Columns = str | int | Sequence[str | int] | None


def fit_table(
    table: Any,
    *,
    target: Columns = None,
    task: str | None = None,
    inputs: Columns = None,
    ignore: Columns = None,
    test_share: float | None = None,
    **options: Any,
) -> Model:
    """Fit a network to a table: a path, a DataFrame or a dict of columns.

    target: the column or columns to predict, by name or by number from 1; the last column by default.
    task: "regression" or "classification"; by default it follows from the target.
    inputs: the columns to predict from; by default all others but identifiers, free text and dates.
        Dates count as days if they are named here, or if there is nothing else to predict from.
    ignore: more columns to leave out.
    test_share: the share of rows held out for the score; 0.2 by default, and 0 trains on every row.

    The other options are those of `Settings` and of `read_table`. `model.notes` says what was done.
    """
    reading = {name: options.pop(name) for name in ReadOptions.__annotations__ if name in options}
    settings = Settings.of(options)
    problem = table_problem(
        table,
        target=target,
        task=task,
        inputs=inputs,
        ignore=ignore,
        test_share=test_share,
        seed=settings.seed,
        **reading,
    )
    return fit_problem(problem, settings)


def table_problem(
    table: Any,
    *,
    target: Columns = None,
    task: str | None = None,
    inputs: Columns = None,
    ignore: Columns = None,
    test_share: float | None = None,
    seed: int = 0,
    title: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Problem:
    """The table, split and encoded. The options are those of `fit_table`."""
    frame = _load(table, ignore, reading)
    table_columns, notes = list(frame.columns), list(frame.attrs["notes"])
    targets = _find(table_columns, target) or [roles.default_target(frame)]
    frame = _rows_with(frame, targets, notes)
    sources = _choose_inputs(frame, targets, _find(table_columns, inputs), _find(table_columns, ignore), notes)
    frame, first_dates = _with_days(frame, sources, notes)

    is_single = len(sources) == len(targets) == 1 and roles.holds_numbers(frame[sources[0]])
    classes = [name for name in targets if _is_classes(frame[name], task, is_single or len(targets) > 1)]
    is_curve = is_single and not classes
    if is_single:
        frame = _rows_with(frame, sources, notes)
    held_out = _hold_out(frame, sources[0] if is_curve else None, classes, test_share, seed)

    learned_targets = [learn_target(frame[name], ~held_out, name in classes, notes) for name in targets]
    learned_inputs = [learned for name in sources if (learned := learn_input(frame[name], ~held_out, notes))]
    if not learned_inputs:
        raise DataError(f"No column is left to predict {listed(targets)} from. {' '.join(notes)}")
    for column, _ in learned_inputs:
        if isinstance(column, NumberColumn):
            column.first_date = first_dates.get(column.name)
    encoding = Encoding([c for c, _ in learned_inputs], [c for c, _ in learned_targets], table_columns)
    values = [v for _, v in learned_inputs], [v for _, v in learned_targets]
    return Problem(
        title=title or (Path(table).name if isinstance(table, str | os.PathLike) else "table"),
        source="table",
        encoding=encoding,
        train=_encoded_rows(encoding, *values, ~held_out),
        test=_encoded_rows(encoding, *values, held_out) if held_out.any() else None,
        notes=[
            _task_note(frame, encoding, target is None, task is None),
            *notes,
            splitting.describe(held_out, is_stratified=bool(classes)),
        ],
    )


def _encoded_rows(encoding: Encoding, inputs: list[Array], targets: list[Array], rows: Array | slice) -> Rows:
    wanted = targets[0][rows] if encoding.classes else neuron_rows(encoding.targets, targets, rows)
    return Rows(neuron_rows(encoding.inputs, inputs, rows), wanted)


def _load(table: Any, ignore: Columns, reading: ReadOptions) -> Any:
    """The table with typed columns. Those that the user rules out may hold anything."""
    as_text = [*_as_list(reading.get("text_columns")), *_as_list(ignore)]
    frame = as_frame(table, **(reading | {"text_columns": as_text}))
    if len(frame) < 2 or frame.shape[1] < 2:
        raise DataError(
            f"The table has {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}, but a fit needs at "
            "least two of each. If its cells were split wrongly, give --separator (separator=)."
        )
    return tidy_frame(frame, text_columns=_find(frame.columns, as_text))


def _as_list(columns: Any) -> list[Any]:
    return [] if columns is None else [columns] if np.isscalar(columns) else list(columns)


def _find(names: Any, wanted: Columns) -> list[str]:
    """Real names for the wanted columns. "a,b" means two, unless a column has that very name."""
    found: list[str] = []
    for name in _as_list(wanted):
        try:
            found.append(find_column(names, name))
        except DataError as error:
            try:
                found += [find_column(names, part) for part in str(name).split(",")]
            except DataError:
                raise error from None
    return list(dict.fromkeys(found))


def _rows_with(frame: Any, names: list[str], notes: list[str]) -> Any:
    """Without the rows that lack a value in one of these columns."""
    complete = frame[names].notna().all(axis=1)
    if complete.all():
        return frame
    if complete.sum() < 2:
        raise DataError(
            f"{listed(names)} has a value in {counted(int(complete.sum()), 'row')}; a fit needs at least 2."
        )
    notes.append(f"Left out {counted(int((~complete).sum()), 'row')} with no value for {listed(names)}.")
    return frame[complete]


def _choose_inputs(frame: Any, targets: list[str], given: list[str], ignored: list[str], notes: list[str]) -> list[str]:
    if both := [name for name in targets if name in given or name in ignored]:
        raise SettingError(f"{listed(both)} is a target, so it cannot also be an input or be ignored.")
    candidates = [name for name in given or frame.columns if name not in targets and name not in ignored]
    # A lone column of numbers is the x of a curve, even if it only counts the rows.
    if given or (len(candidates) == 1 and roles.holds_numbers(frame[candidates[0]])):
        return candidates
    by_reason = defaultdict(list)
    for name in candidates:
        by_reason[roles.reason_to_leave_out(frame[name])].append(name)
    chosen = by_reason.pop(None, None) or by_reason.pop(roles.DATES, [])  # Dates alone make a curve over time.
    notes += [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items()]
    return chosen


def _with_days(frame: Any, names: list[str], notes: list[str]) -> tuple[Any, dict[str, datetime.date]]:
    """The table with the dates among these columns counted in days, and the date that each counts from."""
    frame, first_dates = frame.copy(deep=False), {}
    for name in names:
        if holds_dates(frame[name]) and frame[name].notna().any():
            dates = read_dates(frame[name])
            first_dates[name] = first = dates.min().date()
            frame[name] = days_since(first, dates)
            notes.append(f"Read {shown(name)} as dates, {first} to {dates.max().date()}, and counted them in days.")
    return frame, first_dates


def _is_classes(cells: Any, task: str | None, only_if_two: bool) -> bool:
    if task is None:
        return roles.holds_classes(cells, only_if_two=only_if_two)
    if choose("task", task, TASKS) == "regression" and not roles.holds_numbers(cells) and cells.dtype.kind != "b":
        raise DataError(
            f"Regression needs numbers, but {shown(cells.name)} holds {listed(cells.unique(), 3)}. "
            "Choose another target, or leave out the task."
        )
    return choose("task", task, TASKS) == "classification"


def _hold_out(frame: Any, curve_x: str | None, classes: list[str], share: float | None, seed: int) -> Array:
    share = splitting.share_to_hold_out(share, len(frame), is_curve=bool(curve_x))
    if curve_x:
        return splitting.along_curve(frame[curve_x].to_numpy(float), share, seed)
    if not classes:
        return splitting.stratified(np.zeros(len(frame), dtype=int), share, seed)
    cells = frame[classes[0]]
    return splitting.stratified(label_indices(distinct_labels(cells), cells), share, seed)


def _task_note(frame: Any, encoding: Encoding, target_was_guessed: bool, task_was_guessed: bool) -> str:
    targets = [
        f"{shown(target.name, 80)} ({len(target.labels):,} classes)"
        if isinstance(target, Classes)
        else shown(target.name, 80)
        for target in encoding.targets
    ]
    note = (
        f"{encoding.task.capitalize()}: predicting {', '.join(targets)} from {counted(len(encoding.inputs), 'column')}."
    )
    if target_was_guessed and frame.shape[1] > 2:
        note += " Choose another column with --target."
    cells = frame[encoding.targets[0].name]
    if task_was_guessed and cells.dtype.kind in "iu" and not encoding.is_curve and 2 < cells.nunique() <= 50:
        other = "regression for amounts" if encoding.classes else "classification for classes"
        note += f" Whole numbers can be either; give --task {other}."
    return note
